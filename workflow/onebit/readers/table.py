"""From a sheet's cells to columns: which are features, of what kind, and with what values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.common.notes import Note
from onebit.datasets.encoding import Columns, Encoding
from onebit.datasets.parameters import Reading
from onebit.errors import InputError
from onebit.readers import cells
from onebit.readers.rows import Rows, without_missing
from onebit.readers.sheet import Sheet

_NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|level_0")
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(index|idx|id|no\.?|nr|key)|number|row.*|#)|.*[a-z]I[dD]")
_FEW_CATEGORIES = 10  # so few different texts are categories, however few the rows
_MOST_FAULTS = 10


def training_rows(sheet: Sheet, reading: Reading) -> Rows:
    """Every column but the label, those ignored, and those that only name or number the rows."""
    chosen = {*reading.categorical, *reading.keep}
    _check_names(sheet, [*filter(None, [reading.label]), *reading.ignore, *chosen])
    names, categorical, notes = list[str](), set(), []
    filled = ~(blank := _blank(sheet))
    for position, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if name == reading.label or name in reading.ignore:
            continue
        column = column.filter(filled) if blank.any() else column
        if nameless := _NAMELESS.fullmatch(name):
            if column.null_count == len(column):
                continue  # a delimiter ends each line
            if names and not name.startswith(("_", "l")):
                raise InputError(f"{sheet.source}: column {position + 1} has values but no name.")
        kind = "it numbers or names the rows" if nameless else _kind(name, column, name in chosen)
        if kind == "categories" or name in reading.categorical:
            categorical.add(name)
        elif kind != "numbers":
            notes.append(f"Column {repr(name) if name else position + 1} is left out: {kind}.")
            continue
        names.append(name)
    if not names:
        raise InputError(" ".join([f"{sheet.source} has no feature columns.", *notes]))
    _check_names(sheet, names)
    rows = _rows(sheet, reading, names, categorical, ())
    return replace(rows, notes=[*map(Note, notes), *rows.notes])


def further_rows(sheet: Sheet, reading: Reading, encoding: Encoding, needed: Sequence[str]) -> Rows:
    """The `needed` columns by name, each read as it was in training."""
    _check_names(sheet, [*filter(None, [reading.label]), *needed])
    return _rows(sheet, reading, list(needed), encoding.categories, encoding.whole)


def _check_names(sheet: Sheet, names: Sequence[str]) -> None:
    counts = Counter(sheet.names)
    if faults := [
        f"{counts[n] or 'no'} columns named {n!r}" for n in dict.fromkeys(names) if counts[n] != 1
    ]:
        more = f", and {len(faults) - _MOST_FAULTS} more" if len(faults) > _MOST_FAULTS else ""
        raise InputError(f"{sheet.source} has {', '.join(faults[:_MOST_FAULTS])}{more}.")


def _blank(sheet: Sheet) -> NDArray[np.bool_]:
    blank = np.ones(len(sheet.row_numbers), bool)
    for column in sheet.columns:
        is_text = pa.types.is_string(column.type)
        blank &= np.asarray(pc.equal(cells.as_text(column), "") if is_text else pc.is_null(column))
        if not blank.any():
            break
    return blank


def _kind(name: str, column: pa.ChunkedArray, kept: bool) -> str:
    """`numbers`, `categories`, or the reason to leave the column out."""
    if column.null_count == len(column):
        return "it is empty"
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return "its cells are not single values, or lists of equally many numbers"
    if pa.types.is_temporal(column.type):
        return "it holds dates or times"
    if not cells.is_numeric(column):
        text = cells.as_text(column)
        if pa.types.is_dictionary(column.type) or not cells.holds_numbers(text):
            distinct = len(text.unique())
            free = distinct > max(_FEW_CATEGORIES, np.sum(~cells.gaps(text)) / 2) and not kept
            return "it holds names or free text" if free else "categories"
        column = text
    return "it numbers the rows" if not kept and _is_id(name, column) else "numbers"


def _is_id(name: str, column: pa.ChunkedArray) -> bool:
    """Rows are often sorted by class, so their numbers would give the label away."""
    if len(column) < 5 or np.any(np.modf(cells.numbers(column[:50], ".")[0])[0]):
        return False
    values = cells.numbers(column, ".")[0]
    if np.any(np.modf(values)[0]):
        return False
    steps, distinct = np.diff(values), len(np.unique(values))
    if _ID_NAME.fullmatch(name):
        return distinct > 0.9 * len(values)
    if len(values) < 10:
        return bool(np.all(steps == 1))
    return bool(
        np.all(steps > 0) or np.all(steps < 0) or np.ptp(values) + 1 == distinct == len(values)
    )


def _rows(
    sheet: Sheet,
    reading: Reading,
    names: list[str],
    categorical: Collection[str],
    whole: Collection[str],
) -> Rows:
    """The sheet gives up its columns as they are copied, so that both are never held whole."""
    blank = _blank(sheet)
    count = len(blank) - int(np.argmin(blank[::-1])) if not blank.all() else 0
    if not count:
        raise InputError(f"{sheet.source} has no rows below its header.")
    given = dict(zip(sheet.names, sheet.columns, strict=True))
    sheet.columns.clear()
    labels = _labels(sheet, reading.label, given[reading.label])[:count] if reading.label else None
    for name in names:
        if pa.types.is_nested(given[name].type):
            raise InputError(f"{sheet.source}, column {name!r}: each cell must hold one value.")
        if name in categorical or not cells.is_numeric(given[name]):
            given[name] = cells.as_text(given[name])
    written = {
        n: given[n] for n in names if n not in categorical and not cells.is_numeric(given[n])
    }
    mark = {"point": ".", "comma": ","}.get(reading.decimal or "")
    mark = mark or cells.decimal_mark(sheet.source, written, sheet.delimiter, whole)

    X, levels, faults = np.empty((len(names), count)), {}, []
    for position, name in enumerate(names):
        if position % (len(names) // 8 + 1) == 0:
            pa.default_memory_pool().release_unused()
        column = given.pop(name)[:count]
        if name in categorical:
            text = pc.if_else(cells.gaps(column), "", column)
            found, X[position] = np.unique(cells.composed(text), return_inverse=True)
            levels[name] = found.tolist()
            continue
        X[position], bad = cells.numbers(column, mark)
        if bad.any():
            row, others = int(bad.argmax()), f" (and {bad.sum() - 1} more)" * int(bad.sum() > 1)
            faults.append(
                f"row {sheet.row_numbers[row]}, column {name!r}: {str(column[row])[:50]!r}{others}"
            )
    if faults:
        more = [f"and {len(faults) - _MOST_FAULTS} more columns"] * (len(faults) > _MOST_FAULTS)
        listed = "".join(f"\n  {sheet.source}, {fault}" for fault in faults[:_MOST_FAULTS] + more)
        raise InputError(
            f"These cells must hold a number or be empty:{listed}\n"
            "Mend them, or list their columns under ignore or categorical."
        )
    notes = [Note("Commas are read as decimal marks.")] * (mark == ",")
    return Rows(
        Columns(X.T, names, levels), labels, sheet.row_numbers[:count], blank[:count], notes
    )


def _labels(sheet: Sheet, name: str, column: pa.ChunkedArray) -> NDArray[np.str_]:
    if pa.types.is_nested(column.type):
        raise InputError(
            f"{sheet.source}, column {name!r}: each cell must hold one label, not a list."
        )
    text = cells.as_text(column)
    if (bad := ~np.asarray(pc.match_substring_regex(text, r"^[^\r\n]{0,200}$"))).any():
        raise InputError(
            f"{sheet.source}, row {sheet.row_numbers[bad.argmax()]}, column {name!r}: "
            "a label must be one line of at most 200 characters."
        )
    return without_missing(cells.composed(text).astype(str))
