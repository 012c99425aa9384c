"""Text tables. Arrow parses them; here the header is found, and lost rows are caught."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from onebit.errors import InputError
from onebit.readers import quotes
from onebit.readers.cells import NUMBER, has_commas_in_numbers
from onebit.readers.headers import HEADER_WITHIN, NO_HEADER, check_not_numbers
from onebit.readers.sheet import Sheet, numbered, tidy
from onebit.readers.text import LONGEST_LINE, Text, tabs_for_spaces

_DELIMITERS = ",;\t"
csv.field_size_limit(LONGEST_LINE)


class Header(NamedTuple):
    """It takes so many `lines` of the file, and so many `rows` of a spreadsheet."""

    delimiter: str
    names: list[str]
    lines: int
    rows: int
    first_record: list[str]


def read_delimited(path: Path, known: str | None, as_text: Collection[str] | None) -> Sheet:
    """`known` is a column that shows where the header is, or None if there is no header.

    The columns `as_text` are not converted to numbers; with None, no column is.
    """
    text = Text(path)
    start = text.first_lines()
    spaced = _is_split_by_spaces(start, known)
    if spaced:
        start = [tabs_for_spaces(line) for line in start]
    header = _numbered(path, start) if known is None else _header(path, start, known)
    text.check_size(header.lines, len(header.names) - 1)
    if not header.first_record:
        raise InputError(f"{path} has no rows below its header.")
    if spaced:
        text = text.with_tabs_for_spaces()
    # Beside semicolons, a point may separate thousands.
    if as_text is not None and header.delimiter != ";":
        sheet = _parse_with_numbers(text, header, as_text)
        if sheet is not None:
            return sheet
    try:
        return _parse(text, header, set())
    except pa.ArrowInvalid:
        _check_closed(text, header)
        raise


def _is_split_by_spaces(start: list[str], known: str | None) -> bool:
    if any(delimiter in line for line in start for delimiter in _DELIMITERS):
        return False
    if known is None:
        return True
    return any(known in line.split() and known != line for line in map(tidy, start))


def _headers(start: list[str], known: str) -> Iterator[Header]:
    """Each of the first rows that names the `known` column, under each delimiter."""
    for delimiter in _DELIMITERS:
        records = csv.reader(start, delimiter=delimiter)
        for row, cells in enumerate(islice(records, HEADER_WITHIN), start=1):
            names = [tidy(cell) for cell in cells]
            if known in names:
                following = csv.reader(start[records.line_num :], delimiter=delimiter)
                first_record: list[str] = next(filter(any, following), [])
                yield Header(delimiter, names, records.line_num, row, first_record)


def _header(path: Path, start: list[str], known: str) -> Header:
    header = min(_headers(start, known), key=_rank, default=None)
    if header is None:
        message = f"{path} has no column {known!r} in a header split by commas, semicolons or tabs."
        first = next((line.strip()[:100] for line in start if line.strip()), "")
        if first:
            raise InputError(f"{message} Its first line is {first!r}. {NO_HEADER}")
        raise InputError(f"{message} It is empty.")
    check_not_numbers(path, header.rows, header.names, known)
    if len(header.first_record) == len(header.names) + 1 and header.first_record[-1]:
        return header._replace(names=["", *header.names])  # R does not name its row names
    return header


def _rank(header: Header) -> tuple[bool, bool, int]:
    """A title may hold a column's name too, so a line as wide as the next one comes first."""
    is_alone = sum(map(bool, header.names)) < 2
    is_narrow = len(header.first_record) > len(header.names) + 1
    return is_alone, is_narrow, header.rows


def _numbered(path: Path, start: list[str]) -> Header:
    """The delimiter is one that splits all the first rows alike. Commas may be decimal marks."""
    for delimiter in reversed(_DELIMITERS):
        records = [record for record in csv.reader(start, delimiter=delimiter) if any(record)]
        if not records:
            raise InputError(f"{path} is empty.")
        whole = records[:-1] or records  # the last may be cut short
        if min(map(len, whole)) > 1:
            break
    return Header(delimiter, numbered(len(records[0])), 0, 0, records[0])


def _parse_with_numbers(text: Text, header: Header, as_text: Collection[str]) -> Sheet | None:
    """The fast way, or None if all cells must be read as text and looked at."""
    numeric = set()
    for name, cell in zip(header.names, header.first_record, strict=False):
        if name not in as_text and re.fullmatch(NUMBER, cell.strip() or "0"):
            numeric.add(name)
    try:
        sheet = _parse(text, header, numeric)
    except pa.ArrowInvalid:
        return None
    for name, column in zip(sheet.names, sheet.columns, strict=True):
        if name not in as_text and name not in numeric and has_commas_in_numbers(column):
            return None
    return sheet


def _parse(text: Text, header: Header, numeric: set[str]) -> Sheet:
    try:
        table, ragged = _read_csv(text, header, numeric, threads=True)
    except pa.ArrowInvalid:
        table, ragged = _read_csv(text, header, numeric, threads=False)
    multiline = quotes.has_line_breaks(table)
    if ragged or multiline:
        _check_closed(text, header)
    if ragged:
        table = _with_blank_rows(text.path, header, table, ragged)
    numbers = header.rows + 1 + np.arange(len(table))
    sheet = Sheet(str(text.path), header.names, table.columns, numbers, header.delimiter)
    if multiline:
        quotes.check_no_rows_in_cells(sheet)
    return sheet


def _read_csv(
    text: Text, header: Header, numeric: set[str], threads: bool
) -> tuple[pa.Table, list[pa.csv.InvalidRow]]:
    """The rows that are as wide as the header, and the others, which `threads` cannot allow.

    A thread of Arrow's that lets go of a Python function while Python exits aborts the process.
    """
    ragged = []

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    positions = numbered(len(header.names))
    types = [pa.float64() if name in numeric else pa.string() for name in header.names]
    table = pa.csv.read_csv(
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
            invalid_row_handler=None if threads else set_aside,
        ),
        pa.csv.ConvertOptions(
            column_types=dict(zip(positions, types, strict=True)),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return table, ragged


def _with_blank_rows(
    path: Path, header: Header, table: pa.Table, ragged: list[pa.csv.InvalidRow]
) -> pa.Table:
    """A ragged row must be blank, and then it keeps its place."""
    kept = np.ones(len(table) + len(ragged), bool)
    for row in ragged:
        place = row.number - header.lines - 1
        if row.text.strip(f' {header.delimiter}\t"'):
            raise InputError(
                f"{path}, row {header.rows + 1 + place}: {row.actual_columns} fields, "
                f"but the header has {row.expected_columns}."
            )
        kept[place] = False
    return table.take(pa.array(np.cumsum(kept) - 1, mask=~kept))


def _check_closed(text: Text, header: Header) -> None:
    lines = islice(text.lines(), header.lines, None)
    quotes.check_closed(str(text.path), lines, header.delimiter, header.rows + 1)
