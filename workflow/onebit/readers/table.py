"""From a sheet's cells to features and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.rows import Rows
from onebit.readers.sheet import Sheet, read_sheet

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?")
_INDEX_NAME = re.compile(r"(row[ _.]?)?(index|idx|id|no\.?|number)|row|level_0|#", re.IGNORECASE)


def _without_blank_rows(sheet: Sheet) -> Sheet:
    blank = pc.is_null(sheet.columns[0])
    for column in sheet.columns[1:]:
        if not pc.any(blank).as_py():
            return sheet
        blank = pc.and_(blank, pc.is_null(column))
    filled = pc.invert(blank)
    columns = [column.filter(filled) for column in sheet.columns]
    return replace(sheet, columns=columns, row_numbers=sheet.row_numbers[filled.to_numpy()])


def _refuse(sheet: Sheet, column: int, bad: NDArray[np.bool_], wanted: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        cell = sheet.columns[column][row].as_py()
        found = "is empty" if cell is None or not str(cell).strip() else f"holds {str(cell)[:50]!r}"
        raise InputError(
            f"{sheet.path}, row {sheet.row_numbers[row]}, column {sheet.names[column]!r}: "
            f"the cell {found}, but must hold {wanted}."
        )


def _numbers(sheet: Sheet, position: int) -> NDArray[np.float64]:
    column = sheet.columns[position]
    kind = column.type
    if pa.types.is_nested(kind) or pa.types.is_binary(kind):
        raise InputError(
            f"{sheet.path}, column {sheet.names[position]!r}: holds {kind}, but each cell must "
            "hold one number. Save embeddings as one column a feature, or as kind npz."
        )
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
        if sheet.decimal_comma:
            text = pc.replace_substring(text, ",", ".")
        column = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None)
    values = column.cast(pa.float64(), safe=False).to_numpy()
    _refuse(sheet, position, ~np.isfinite(values), "a number (list other columns under ignore)")
    return values


def _check_one_decimal_mark(sheet: Sheet, positions: list[int]) -> None:
    """Beside decimal commas, 1.234 may be a thousand and more."""

    def first_with(mark: str) -> str | None:
        for position in positions:
            column = sheet.columns[position]
            if pa.types.is_floating(column.type):
                has_mark = mark == "." and pc.any(pc.not_equal(pc.floor(column), column)).as_py()
            else:
                has_mark = pc.any(pc.match_substring(column.cast(pa.string()), mark)).as_py()
            if has_mark:
                return sheet.names[position]
        return None

    if (comma := first_with(",")) and (point := first_with(".")):
        raise InputError(
            f"{sheet.path} has commas in the numbers of column {comma!r} and points in those of "
            f"{point!r}. Save it with one decimal mark and no thousands separator."
        )


def _labels(sheet: Sheet, position: int) -> NDArray[np.str_]:
    text = pc.utf8_trim_whitespace(sheet.columns[position].cast(pa.string())).fill_null("")
    one_line = pc.match_substring_regex(text, r"^[^\r\n]{1,200}$").to_numpy()
    _refuse(sheet, position, ~one_line, "a label: one line of at most 200 characters")
    return np.array(text.to_pylist(), dtype=str)


def _feature_names(sheet: Sheet, left_out: set[str]) -> list[str]:
    names = []
    for position, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if not _NAMELESS.fullmatch(name):
            names.append(name)
        # Nameless columns that lead are saved row indexes, and empty ones trailing delimiters.
        elif names and column.null_count < len(column) and name not in left_out:
            raise InputError(f"{sheet.path}: column {position + 1} has values but no name.")
    return [name for name in names if name not in left_out]


def _check_no_index(path: Path, X: NDArray[np.float64], features: list[str]) -> None:
    """Rows are often sorted by class, so a row number would predict the label."""
    n = len(X)
    counts = (X[0] <= 1) & (X[0] >= 0) & (X[-1] - X[0] == n - 1) & (n >= 5)
    for name, column, may_count in zip(features, X.T, counts, strict=True):
        numbered = may_count and np.all(np.diff(column) == 1)
        named = _INDEX_NAME.fullmatch(name) and np.all(column % 1 == 0)
        if numbered or (named and len(np.unique(column)) == n):
            raise InputError(
                f"{path}: column {name!r} numbers the rows, so it is no feature. "
                f"Add ignore: [{name!r}] to the data, or delete the column."
            )


def read_table(
    path: Path, label: str | None, ignore: Sequence[str] = (), features: list[str] | None = None
) -> Rows:
    """Read the columns `features` by name or, for a training table, all that are not left out."""
    known = label or (features or [""])[0]
    sheet = _without_blank_rows(read_sheet(path, known, label))
    if not len(sheet.row_numbers):
        raise InputError(f"{path} has no rows below its header.")
    names = features or _feature_names(sheet, {known, *ignore})
    counts = Counter(sheet.names)
    for name in [known, *names, *ignore]:
        if counts[name] != 1:
            raise InputError(f"{path} has {counts[name] or 'no'} columns named {name!r}.")
    if not names:
        raise InputError(f"{path} has no feature columns.")
    where = {name: position for position, name in enumerate(sheet.names)}
    X = np.empty((len(names), len(sheet.row_numbers)))
    for row, name in enumerate(names):
        X[row] = _numbers(sheet, where[name])
    if sheet.decimal_comma:
        _check_one_decimal_mark(sheet, [where[name] for name in names])
    if features is None:
        _check_no_index(path, X.T, names)
    return Rows(X.T, names, _labels(sheet, where[label]) if label else None)
