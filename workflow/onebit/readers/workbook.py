"""From a worksheet's values to a sheet: its header, and a type for each column."""

import re
from collections.abc import Callable, Collection
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from openpyxl.utils import get_column_letter

from onebit.common.notes import Note
from onebit.errors import InputError
from onebit.readers.headers import HEADER_WITHIN, NO_HEADER, check_not_numbers
from onebit.readers.limits import check_shape
from onebit.readers.sheet import Sheet, numbered, tidy
from onebit.readers.xlsx import Cells, Uncalculated, Worksheet, read_worksheet

# Text such as 2,5 or 1.234.567, which may make the comma the file's decimal mark.
_SUGGESTS_COMMA = re.compile(r",\d|\d\.\d{3}\.\d")


def read_workbook(
    path: Path,
    known: str | None,
    as_text: Collection[str],
    is_used: Callable[[str], bool],
    decimal: str | None,
) -> tuple[Sheet, list[Note]]:
    """`known` is a column that shows where the header is, or None if there is no header."""
    worksheet = read_worksheet(path)
    cells = {position: values for position, values in worksheet.cells.items() if values}
    if not cells:
        raise InputError(f"{path}: its first visible sheet, {worksheet.title!r}, is empty.")
    width = max(cells) + 1
    if known is None:
        header_row = 0
        names = numbered(width)
    else:
        header_row = _header_row(path, worksheet, width, known)
        names = _names(cells, header_row, width)
        check_not_numbers(path, header_row, names, known)
    last_row = max(max(values) for values in cells.values())
    rows = range(header_row + 1, last_row + 1)
    if not rows:
        raise InputError(f"{path} has no rows below its header.")
    check_shape(path, len(rows), len(cells) - 1)

    comma_in_play = decimal == "comma" or _suggests_comma(cells, header_row)
    columns = [pa.chunked_array([pa.nulls(len(rows), pa.string())])] * width
    for position, stored in sorted(cells.items()):
        name = names[position]
        if is_used(name):
            _check_calculated(path, position, stored, max(header_row, 1))
        values = [stored.get(row) for row in rows]
        column = _texts(values, str) if name in as_text else _typed(values, comma_in_play)
        columns[position] = pa.chunked_array([column])
    notes = [
        Note(f"Sheet {title!r} is left out: only {worksheet.title!r}, the first visible, is read.")
        for title in worksheet.others
    ]
    return Sheet(str(path), names, columns, np.arange(rows.start, rows.stop)), notes


def _names(cells: Cells, row: int, width: int) -> list[str]:
    return [tidy(cells.get(position, {}).get(row, "")) for position in range(width)]


def _header_row(path: Path, worksheet: Worksheet, width: int, known: str) -> int:
    """A title may be a column's name too, so a row with further names comes first."""
    titles = []
    for row in range(1, HEADER_WITHIN + 1):
        names = _names(worksheet.cells, row, width)
        if known in names:
            if sum(map(bool, names)) > 1:
                return row
            titles.append(row)
    if not titles:
        raise InputError(
            f"{path} has no column {known!r} in {worksheet.title!r}, its first visible sheet. "
            f"{NO_HEADER}"
        )
    return titles[0]


def _check_calculated(path: Path, position: int, stored: dict[int, Any], first_row: int) -> None:
    for row, value in stored.items():
        if isinstance(value, Uncalculated) and row >= first_row:
            raise InputError(
                f"{path}, cell {get_column_letter(position + 1)}{row}: the formula was saved "
                "without its value. Open the file in a spreadsheet program and save it again."
            )


def _suggests_comma(cells: Cells, header_row: int) -> bool:
    for values in cells.values():
        for row, value in values.items():
            if row > header_row and isinstance(value, str) and _SUGGESTS_COMMA.search(value):
                return True
    return False


def _typed(values: list[Any], comma_in_play: bool) -> pa.Array:
    """Numbers stay numbers unless their column holds something else too."""
    filled = [value for value in values if value is not None]
    types = set(map(type, filled))
    if types == {int} and max(map(abs, filled)) < 2**63:
        return pa.array(values, pa.int64())
    if types and types <= {int, float}:
        return pa.array([None if value is None else float(value) for value in values])
    if types == {timedelta}:  # it has no ISO text that would be recognised
        return pa.array(values)
    if comma_in_play:
        return _texts(values, _without_decimal_mark)
    return _texts(values, str)


def _texts(values: list[Any], spell: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def _without_decimal_mark(value: object) -> str:
    """1.583 becomes 1583e-3, which is the same number whichever the decimal mark is."""
    if not isinstance(value, float):
        return str(value)
    sign, digits, exponent = Decimal(repr(value)).as_tuple()
    minus = "-" if sign else ""
    return f"{minus}{''.join(map(str, digits))}e{exponent}"
