"""From a sheet's cells to columns: which are features, and with what values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.common.arrays import Integers
from onebit.common.notes import Note
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.features.spelling import category_of, without_zero_decimals
from onebit.readers import cells, table_notes, units
from onebit.readers.cells import Mask
from onebit.readers.column_kinds import Kind, kind_of
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows, without_missing
from onebit.readers.sheet import Sheet

_SAVED_INDEX = re.compile(r"__index_level_\d+__|level_0")
_NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?")
_MOST_FAULTS = 10
_MARKS = {"point": ".", "comma": ","}
_FOR_TEXT = 'To classify free text, follow the section "Text" of docs/own-data.md.'


def training_rows(sheet: Sheet, reading: Reading, blank: Mask | None = None) -> Rows:
    """Every column but the label, those ignored, and those that only name or number the rows.

    `blank` marks the rows that are no records, which by default are the empty ones.
    """
    if blank is None:
        blank = _empty_rows(sheet)
    kinds = _kinds(sheet, reading, blank)
    categorical = {name for name, kind in kinds if kind is Kind.CATEGORIES}
    used = (Kind.NUMBERS, Kind.RISING_NUMBERS, Kind.CATEGORIES)
    names = [name for name, kind in kinds if kind in used]
    notes = table_notes.on_kinds(kinds)
    if not names:
        sentences = [f"{sheet.source} has no feature columns.", *(note.text for note in notes)]
        if any(kind is Kind.TEXT for _, kind in kinds):
            sentences.append(_FOR_TEXT)
        raise InputError(" ".join(sentences))
    _check_names(sheet, names)
    rows = _rows(sheet, reading, names, categorical, (), blank)
    notes += rows.notes + table_notes.on_spellings(rows.columns)
    return replace(rows, notes=notes)


def further_rows(
    sheet: Sheet,
    reading: Reading,
    encoding: Encoding,
    needed: Sequence[str],
    blank: Mask | None = None,
) -> Rows:
    """The `needed` columns by name, each read as it was in training."""
    if blank is None:
        blank = _empty_rows(sheet)
    _check_names(sheet, [*filter(None, [reading.label]), *needed])
    rows = _rows(sheet, reading, list(needed), encoding.categories, encoding.whole, blank)
    for name, unit in rows.columns.units.items():
        units.check_unit(sheet.source, name, rows.columns.by_name[name], unit, encoding)
    return replace(rows, notes=rows.notes + table_notes.on_unseen(rows, encoding))


def _kinds(sheet: Sheet, reading: Reading, blank: Mask) -> list[tuple[str, Kind]]:
    """The name and the kind of each column that could be a feature."""
    chosen = {*reading.categorical, *reading.keep}
    _check_names(sheet, [*filter(None, [reading.label, reading.group]), *reading.ignore, *chosen])
    kinds: list[tuple[str, Kind]] = []
    for position, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if name in (reading.label, reading.group) or name in reading.ignore:
            continue
        if blank.any():
            column = column.filter(~blank)
        if name in reading.categorical:
            kinds.append((name, Kind.CATEGORIES))
        elif _SAVED_INDEX.fullmatch(name):
            kinds.append((name, Kind.INDEX))
        elif not _NAMELESS.fullmatch(name):
            kinds.append((name, kind_of(name, column, name in chosen)))
        elif column.null_count == len(column):
            continue  # a delimiter ends each line
        elif any(kind in (Kind.NUMBERS, Kind.CATEGORIES) for _, kind in kinds):
            raise InputError(f"{sheet.source}: column {position + 1} has values but no name.")
        else:
            kinds.append((name or f"number {position + 1}", Kind.INDEX))
    return kinds


def _check_names(sheet: Sheet, names: Sequence[str]) -> None:
    counts = Counter(sheet.names)
    faults = [
        f"{counts[name] or 'no'} columns named {name!r}"
        for name in dict.fromkeys(names)
        if counts[name] != 1
    ]
    if faults:
        raise InputError(f"{sheet.source} has {', '.join(_first_faults(faults))}.")


def _first_faults(faults: list[str]) -> list[str]:
    if len(faults) <= _MOST_FAULTS:
        return faults
    return [*faults[:_MOST_FAULTS], f"and {len(faults) - _MOST_FAULTS} more"]


def _empty_rows(sheet: Sheet) -> Mask:
    empty = np.ones(len(sheet.row_numbers), bool)
    for column in sheet.columns:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            empty &= np.asarray(pc.equal(cells.as_text(column), ""))
        else:
            empty &= np.asarray(pc.is_null(column))
        if not empty.any():
            break
    return empty


def _rows(
    sheet: Sheet,
    reading: Reading,
    names: list[str],
    categorical: Collection[str],
    whole: Collection[str],
    blank: Mask,
) -> Rows:
    """The sheet gives up its columns as they are copied, so that both are never held whole."""
    if blank.all():
        raise InputError(f"{sheet.source} has no rows below its header.")
    count = int(np.flatnonzero(~blank)[-1]) + 1
    given = {name: column[:count] for name, column in zip(sheet.names, sheet.columns, strict=True)}
    sheet.columns.clear()
    labels = _labels(sheet, reading.label, given[reading.label]) if reading.label else None
    groups = None
    if reading.group and reading.group in given:
        groups = _groups(sheet, reading.group, given[reading.group])

    unit_of = {name: "" for name in names if name not in categorical}
    amounts = {}
    for name in names:
        if not cells.has_text_form(given[name]):
            raise InputError(f"{sheet.source}, column {name!r}: each cell must hold one value.")
        if name not in categorical and not cells.is_numeric(given[name]):
            given[name] = cells.as_text(given[name])
            unit_of[name] = units.common_unit(given[name])
            amounts[name] = units.without_unit(given[name], unit_of[name])
    if reading.decimal:
        mark = _MARKS[reading.decimal]
    else:
        mark = cells.decimal_mark(sheet.source, amounts, sheet.delimiter, whole)

    X = np.empty((len(names), count))
    levels = {}
    faults = []
    for position, name in enumerate(names):
        if position % (len(names) // 8 + 1) == 0:
            pa.default_memory_pool().release_unused()
        column = given.pop(name)
        if name in categorical:
            levels[name], X[position] = _categories(column)
            continue
        values, wrong = cells.numbers(amounts.pop(name, column), mark)
        X[position] = units.in_unit(values, unit_of[name])
        if wrong.any():
            faults.append(_fault(sheet, name, column, wrong))
    if faults:
        listed = "\n  ".join(_first_faults(faults))
        raise InputError(
            f"These cells must hold a number or be empty:\n  {listed}\n"
            "Mend them, or list their columns under ignore or categorical."
        )
    columns = Columns(X.T, names, levels, unit_of)
    notes = table_notes.on_units(columns)
    if mark == ",":
        notes.append(Note("Commas are read as decimal marks."))
    return Rows(columns, labels, sheet.row_numbers[:count], blank[:count], notes, groups=groups)


def _fault(sheet: Sheet, name: str, column: pa.ChunkedArray, wrong: Mask) -> str:
    row = int(wrong.argmax())
    cell = str(column[row])[:50]
    fault = f"{sheet.source}, row {sheet.row_numbers[row]}, column {name!r}: {cell!r}"
    if wrong.sum() > 1:
        fault += f" (and {wrong.sum() - 1} more)"
    return fault


def _categories(column: pa.ChunkedArray) -> tuple[list[str], Integers]:
    """The categories, in an order that their spelling does not change, and each cell's position."""
    texts, positions = cells.distinct_texts(cells.as_text(column))
    # Fixed-width exports pad with NUL, which the names in a saved model cannot end with.
    texts = [text.rstrip("\0") for text in texts]
    # pandas writes 3 as 3.0 in a column that has a gap.
    shortened = [without_zero_decimals(text) for text in texts]
    if len(set(shortened)) == len(set(texts)):
        texts = shortened
    levels = sorted(set(texts), key=lambda text: (category_of(text), text))
    code_of = {level: code for code, level in enumerate(levels)}
    return levels, np.array([code_of[text] for text in texts])[positions]


def _groups(sheet: Sheet, name: str, column: pa.ChunkedArray) -> NDArray[np.str_]:
    if not cells.has_text_form(column):
        raise InputError(f"{sheet.source}, column {name!r}: each cell must name one group.")
    levels, positions = _categories(column)
    return without_missing(np.array(levels, dtype=str))[positions]


def _labels(sheet: Sheet, name: str, column: pa.ChunkedArray) -> NDArray[np.str_]:
    if not cells.has_text_form(column):
        raise InputError(
            f"{sheet.source}, column {name!r}: each cell must hold one label, not a list or bytes."
        )
    text = cells.as_text(column)
    wrong = ~cells.matches(text, r"^[^\r\n]{0,200}$")
    if wrong.any():
        raise InputError(
            f"{sheet.source}, row {sheet.row_numbers[wrong.argmax()]}, column {name!r}: "
            "a label must be one line of at most 200 characters."
        )
    texts, positions = cells.distinct_texts(text)
    return without_missing(np.array(texts, dtype=str))[positions]
