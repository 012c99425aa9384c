"""Text tables. Arrow parses them; here the header is found, and lost rows are caught."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from onebit.errors import InputError
from onebit.readers.cells import NUMBER, has_commas_in_numbers
from onebit.readers.limits import check_shape
from onebit.readers.sheet import Sheet, tidy

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20  # records
_LONGEST_LINE = 50_000_000
csv.field_size_limit(_LONGEST_LINE)


class Header(NamedTuple):
    """It takes so many `lines` of the file, and so many `rows` of a spreadsheet."""

    delimiter: str
    names: list[str]
    lines: int
    rows: int
    first_record: list[str]


@dataclass(frozen=True)
class Text:
    """`opened` gives the file's bytes, unpacked, from their start."""

    path: Path
    opened: Callable[[], pa.NativeFile]

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.opened(), encoding="utf-8-sig", newline="") as file:
            while line := file.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise InputError(
                        f"{self.path} has a line of over {_LONGEST_LINE:,} characters."
                    )
                yield line

    def with_tabs_for_spaces(self) -> "Text":
        content = "".join("\t".join(line.split()) + "\n" for line in self.lines()).encode()
        return replace(self, opened=lambda: pa.BufferReader(content))


def read_delimited(text: Text, known: str | None, as_text: Collection[str] | None) -> Sheet:
    """`known` is a column that shows where the header is, or None if there is no header.

    The columns `as_text` are not converted to numbers; with None, no column is.
    """
    start = list(islice(text.lines(), 2 * _HEADER_WITHIN))
    spaced = not any(mark in "".join(start) for mark in _DELIMITERS)
    if spaced and (
        known is None or any(known in line.split() and known != line.strip() for line in start)
    ):
        text = text.with_tabs_for_spaces()
        start = list(islice(text.lines(), 2 * _HEADER_WITHIN))
    header = _numbered(text.path, start) if known is None else _header(text.path, start, known)
    with text.opened() as file:
        lines = -header.lines
        for block in iter(lambda: file.read(1 << 22), b""):
            check_shape(text.path, lines := lines + block.count(b"\n"), len(header.names) - 1)
    # Beside semicolons, a point may separate thousands.
    if as_text is not None and header.delimiter != ";":
        cells = zip(header.names, header.first_record, strict=False)
        numeric = {
            n for n, cell in cells if re.fullmatch(NUMBER, cell.strip() or "0") and n not in as_text
        }
        try:
            sheet = _parse(text, header, numeric)
            pairs = zip(sheet.names, sheet.columns, strict=True)
            settled = {*as_text, *numeric}
            if not any(has_commas_in_numbers(c) for name, c in pairs if name not in settled):
                return sheet
        except pa.ArrowInvalid:
            pass  # some cell is not a number, so all are read as text and looked at
    try:
        return _parse(text, header, set())
    except pa.ArrowInvalid:
        _check_quotes(text, header)
        raise


def _headers(start: list[str], wanted: Callable[[list[str]], bool]) -> Iterator[Header]:
    for delimiter in _DELIMITERS:
        records = csv.reader(start, delimiter=delimiter)
        for row, cells in enumerate(islice(records, _HEADER_WITHIN), start=1):
            if wanted(names := list(map(tidy, cells))):
                following = csv.reader(start[records.line_num :], delimiter=delimiter)
                yield Header(
                    delimiter, names, records.line_num, row, next(filter(any, following), [])
                )


def _header(path: Path, start: list[str], known: str) -> Header:
    headers = sorted(_headers(start, lambda names: known in names), key=lambda h: h.rows)
    if not headers:
        first = next((line.strip()[:100] for line in start if line.strip()), "")
        raise InputError(
            f"{path} has no column {known!r} in a header split by commas, semicolons or tabs. "
            + (f"Its first line is {first!r}. {NO_HEADER}" if first else "It is empty.")
        )
    # A title may hold that word too, so a line with as many fields as the next one comes first.
    header = min(
        headers, key=lambda h: (sum(map(bool, h.names)) < 2, len(h.first_record) > len(h.names) + 1)
    )
    names = [name for name in header.names if name]
    numbers = [name for name in names if re.fullmatch(NUMBER, name)]
    # Columns may be named 0, 1, 2, … beside others, as pandas writes an array and its labels.
    counting = any(numbers == list(map(str, range(i, i + len(numbers)))) for i in (0, 1))
    if known in numbers and 2 * len(numbers) > len(names) and not counting:
        raise InputError(
            f"{path} seems to have no header, since row {header.rows} is of numbers. {NO_HEADER}"
        )
    if len(header.first_record) == len(header.names) + 1 and header.first_record[-1]:
        return header._replace(names=["", *header.names])  # R does not name its row names
    return header


NO_HEADER = (
    "If it has no header, give --no-header or header: false; its columns are then named 0, 1, 2, …"
)


def _numbered(path: Path, start: list[str]) -> Header:
    """The delimiter is one that splits all the first rows alike. Commas may be decimal marks."""
    for delimiter in _DELIMITERS[::-1]:
        records = [record for record in csv.reader(start, delimiter=delimiter) if any(record)]
        if not records:
            raise InputError(f"{path} is empty.")
        if min(map(len, records[:-1] or records)) > 1:
            break
    return Header(delimiter, list(map(str, range(len(records[0])))), 0, 0, records[0])


def _parse(text: Text, header: Header, numeric: set[str]) -> Sheet:
    ragged: list[pa.csv.InvalidRow] = []
    positions = list(map(str, range(len(header.names))))
    types = [pa.float64() if name in numeric else pa.string() for name in header.names]

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    def parse(threads: bool) -> pa.Table:
        ragged.clear()
        return pa.csv.read_csv(
            text.opened(),
            pa.csv.ReadOptions(
                use_threads=threads,
                skip_rows=header.lines,
                column_names=positions,
                block_size=min(max(1 << 22, 1024 * len(positions)), 1 << 30),  # must hold a row
            ),
            pa.csv.ParseOptions(
                delimiter=header.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                column_types=dict(zip(positions, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    if not header.first_record:
        raise InputError(f"{text.path} has no rows below its header.")
    table = parse(threads=True)
    if ragged:
        table = parse(threads=False)  # only then are rows numbered
    words = (column for column in table.columns if pa.types.is_string(column.type))
    if ragged or any(pc.any(pc.match_substring_regex(c, r"[\r\n]")).as_py() for c in words):
        _check_quotes(text, header)
    places = [row.number - header.lines - 1 for row in ragged]
    for place, row in zip(places, ragged, strict=True):
        if row.text.strip(f' {header.delimiter}\t"'):
            raise InputError(
                f"{text.path}, row {header.rows + 1 + place}: {row.actual_columns} fields, "
                f"but the header has {row.expected_columns}."
            )
    if ragged:  # they are blank, and keep their places
        kept = np.ones(len(table) + len(ragged), bool)
        kept[places] = False
        table = table.take(pa.array(np.cumsum(kept) - 1, mask=~kept))
    numbers = header.rows + 1 + np.arange(len(table))
    return Sheet(str(text.path), header.names, table.columns, numbers, header.delimiter)


def _check_quotes(text: Text, header: Header) -> None:
    """A quote that is never closed, or is closed by a stray one, swallows the rows between."""
    records = csv.reader(
        islice(text.lines(), header.lines, None), delimiter=header.delimiter, strict=True
    )
    row, fields, swallowed = header.rows + 1, len(header.names) - 1, False
    try:
        for record in records:
            for cell in record:
                breaks = len(re.findall(r"[\r\n]+", cell))
                swallowed |= breaks > 0 and cell.count(header.delimiter) == breaks * fields > 0
            if swallowed:
                break
            row += 1
    except csv.Error:
        swallowed = True
    if swallowed:
        raise InputError(
            f"{text.path}, row {row}: a quote opens here and does not close at the end of its "
            'cell, so rows would be lost. Remove it, or quote the cell and write that one as "".'
        )
