"""Stray quotes in a text table, which swallow the rows between them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from onebit.errors import InputError
from onebit.readers.cells import NUMBER
from onebit.readers.sheet import Sheet

_SAMPLE = 1000  # distinct values, which show the forms that a column has


class _Form(NamedTuple):
    """In prose a space follows each comma, and in most tables none does."""

    leading_space: bool
    digits: bool
    letters: bool


class _Profile(NamedTuple):
    """What a column holds. It has `categories` only if its values recur."""

    forms: set[_Form]
    categories: set[str] | None


def check_closed(source: str, lines: Iterable[str], delimiter: str, first_row: int) -> None:
    """Arrow lets a quote close in the middle of a cell, or not at all."""
    row = first_row
    try:
        for _ in csv.reader(lines, delimiter=delimiter, strict=True):
            row += 1
    except csv.Error as error:
        raise _stray_quote(source, row) from error


def has_line_breaks(table: pa.Table) -> bool:
    return any(len(_multiline_rows(column)) for column in table.columns)


def check_no_rows_in_cells(sheet: Sheet) -> None:
    """Two stray quotes make valid CSV, so only the text between them tells them from a cell."""

    @cache
    def profile(position: int) -> _Profile:
        return _profile(sheet.columns[position])

    for row, position, cell in _multiline_cells(sheet):
        cells = _as_records(cell, position, len(sheet.names), sheet.delimiter)
        if _evidence(cells, position, profile) > 0:
            raise _stray_quote(sheet.source, row)


def _stray_quote(source: str, row: int) -> InputError:
    return InputError(
        f"{source}, row {row}: a quote opens here and does not close at the end of its "
        'cell, so rows would be lost. Remove it, or quote the cell and write that one as "".'
    )


def _multiline_rows(column: pa.ChunkedArray) -> list[int]:
    if not pa.types.is_string(column.type):
        return []
    multiline = pc.match_substring_regex(column, r"[\r\n]").fill_null(False)
    return np.flatnonzero(multiline).tolist()


def _multiline_cells(sheet: Sheet) -> Iterator[tuple[int, int, str]]:
    """The row number, the column's position and the text of each."""
    for position, column in enumerate(sheet.columns):
        for index in _multiline_rows(column):
            yield int(sheet.row_numbers[index]), position, column[index].as_py()


def _as_records(cell: str, position: int, width: int, delimiter: str) -> list[tuple[int, str]]:
    """The filled cells that its lines would make, with their columns; none if a line is ragged."""
    first, *middle, last = re.split(r"[\r\n]+", cell)
    lines = [delimiter * position + first]
    lines += [line for line in middle if line.strip(f" \t{delimiter}")]
    lines.append(last + delimiter * (width - 1 - position))
    records = [line.split(delimiter) for line in lines]
    if any(len(record) != width for record in records):
        return []
    return [pair for record in records for pair in enumerate(record) if pair[1].strip()]


def _evidence(cells: list[tuple[int, str]], quoted: int, profile: Callable[[int], _Profile]) -> int:
    """How many of the cells suit their columns, less how many do not."""
    evidence = 0
    for (position, cell), count in Counter(cells).items():
        forms, categories = profile(position)
        form = _form(cell)
        if position == quoted:
            # Any text suits this column either way, so only its spacing tells.
            if form.leading_space and not any(each.leading_space for each in forms):
                evidence -= count
        elif form not in forms:
            evidence -= count
        elif categories is None or cell in categories or count > 1:
            evidence += count
    return evidence


def _profile(column: pa.ChunkedArray) -> _Profile:
    if not pa.types.is_string(column.type):
        return _Profile({_form("0"), _form(" 0")}, None)
    filled = column.drop_null()
    distinct = filled.unique()
    forms = {_form(value.as_py()) for value in islice(distinct, _SAMPLE)}
    if 2 * len(distinct) > len(filled):
        return _Profile(forms, None)
    return _Profile(forms, set(distinct.to_pylist()))


def _form(cell: str) -> _Form:
    is_number = re.fullmatch(NUMBER, cell.strip()) is not None
    return _Form(
        leading_space=cell.startswith(" "),
        digits=any(map(str.isdigit, cell)),
        letters=not is_number and any(map(str.isalpha, cell)),
    )
