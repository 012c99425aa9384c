"""What encoding does to a user's table: how large it grows, and what is pooled or filled."""

from pathlib import Path

import numpy as np

from onebit.common.arrays import Integers
from onebit.common.notes import Detail, Note, name_rows
from onebit.common.words import counted, quoted, some_of
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.readers.limits import check_shape


def check_encoded_size(source: str, rows: int, encoding: Encoding) -> None:
    try:
        check_shape(Path(source), rows, len(encoding.completed_features))
    except InputError as error:
        widest = sorted(encoding.categories, key=lambda name: -len(encoding.categories[name]))
        if not widest:
            raise
        raise InputError(
            f"With a feature for each category, {error} The columns with the most categories are "
            f"{quoted(widest)}; list some under ignore."
        ) from error


def on_pooled(encoding: Encoding) -> list[Note]:
    notes = []
    for name, rare in encoding.pooled.items():
        text = (
            f"Column {name!r} keeps its {len(encoding.categories[name]):,} commonest categories. "
            f"The other {len(rare):,} are pooled as one: {quoted(rare)}."
        )
        notes.append(Note(text, tuple(Detail("pooled", name, value) for value in rare)))
    return notes


def on_gaps(columns: Columns, numbers: Integers) -> list[Note]:
    """`numbers` are those of the rows in their file."""
    if not columns.has_gaps:
        return []
    gaps = np.isnan(columns.X)
    details = tuple(
        Detail.of_rows("gap", numbers[gaps[:, column]], columns.names[column])
        for column in np.flatnonzero(gaps.any(axis=0))
    )
    counts = [f"{detail.column!r} ({detail.count:,})" for detail in details]
    text = (
        f"Medians fill {counted(gaps.sum(), 'gap', 'gaps')} in {some_of(counts)}, "
        f"in {name_rows(numbers[gaps.any(axis=1)])}. "
        "Where training rows have gaps, that a value is missing is a feature too."
    )
    return [Note(text, details)]
