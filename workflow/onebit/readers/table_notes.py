"""What the user is told about how a table's columns were read."""

from collections.abc import Sequence

import numpy as np

from onebit.common.notes import Detail, Note, name_rows
from onebit.common.words import counted, quoted
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.features.spelling import spellings, value_of
from onebit.readers.column_kinds import Kind
from onebit.readers.rows import Rows


def on_kinds(kinds: Sequence[tuple[str, Kind]]) -> list[Note]:
    notes = []
    for name, kind in kinds:
        if kind is Kind.RISING_NUMBERS:
            what = "used although it only rises or falls"
            text = (
                f"Column {name!r} holds {kind.value}, and is used as a measurement. "
                "If it only numbers the rows, list it under ignore."
            )
        elif kind in (Kind.NUMBERS, Kind.CATEGORIES):
            continue
        else:
            what = f"left out: {kind.value}"
            text = f"Column {name!r} is {what}."
        notes.append(Note(text, (Detail(what, name),)))
    return notes


def on_units(columns: Columns) -> list[Note]:
    notes = []
    for unit in dict.fromkeys(filter(None, columns.units.values())):
        names = [name for name, own in columns.units.items() if own == unit]
        how = "as shares, so that 15% is 0.15" if unit == "%" else f"as numbers in {unit!r}"
        details = (Detail("read without its unit", name, unit) for name in names)
        notes.append(Note(f"The values of {quoted(names)} are read {how}.", tuple(details)))
    return notes


def on_spellings(columns: Columns) -> list[Note]:
    """Categories that may be meant as one."""
    notes = []
    for name, levels in columns.levels.items():
        groups = spellings(levels, lambda level: value_of(level).rstrip(".") or level).values()
        alike = [levels[position] for group in groups if len(group) > 1 for position in group]
        if alike:
            text = (
                f"Column {name!r} has categories that differ only in spelling, and are kept "
                f"apart: {quoted(alike, 6)}."
            )
            details = (Detail("kept apart", name, level) for level in alike)
            notes.append(Note(text, tuple(details)))
    return notes


def on_unseen(rows: Rows, encoding: Encoding) -> list[Note]:
    notes = []
    for name, unseen in encoding.unseen(rows.columns).items():
        unseen = unseen[~rows.blank[unseen]]
        if not len(unseen):
            continue
        codes = rows.columns.by_name[name][unseen].astype(int)
        values = [rows.columns.levels[name][code] for code in np.unique(codes)]
        numbers = rows.numbers[unseen]
        text = (
            f"Column {name!r} has {counted(len(unseen), 'unseen value', 'unseen values')}, in "
            f"{name_rows(numbers)}: {quoted(values)}. The model ignores the column there."
        )
        notes.append(Note(text, (Detail.of_rows("unseen category", numbers, name),)))
    return notes
