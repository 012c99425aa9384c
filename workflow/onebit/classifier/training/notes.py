"""Notes on what training left out or changed. `numbers` are the rows' numbers in their file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from onebit.classifier.training.preparation import Spread
from onebit.common.arrays import Integers
from onebit.common.notes import Detail, Note, name_rows
from onebit.common.words import counted, quoted


def on_constants(spread: Spread, d: int, name_of: Callable[[int], str]) -> list[Note]:
    names = [name_of(j) for j in np.delete(np.arange(d), spread.used).tolist()]
    if not names:
        return []
    details = tuple(Detail("left out as constant", name) for name in names)
    return [Note(f"Left out as constant: {quoted(names)}.", details)]


def on_outliers(
    spread: Spread, X: Any, numbers: Integers, name_of: Callable[[int], str]
) -> list[Note]:
    if not spread.clipped.any():
        return []
    names = [name_of(j) for j in spread.used[spread.clipped]]
    outliers = spread.outliers(X)
    details = tuple(
        Detail.of_rows("extreme value", numbers[np.flatnonzero(rows)], name)
        for name, rows in zip(names, outliers.T, strict=True)
    )
    where = name_rows(numbers[np.flatnonzero(outliers.any(axis=1))])
    text = f"Extreme values of {quoted(names)} were limited for training, in {where}."
    return [Note(text, details)]


def on_copies(originals: Integers, numbers: Integers) -> list[Note]:
    """`originals` has, for each row, the first row that it is a copy of, or else itself."""
    repeats = numbers[np.flatnonzero(originals != np.arange(len(originals)))]
    if not len(repeats):
        return []
    text = (
        f"{counted(len(repeats), 'row repeats', 'rows repeat')} an earlier one: "
        f"{name_rows(repeats)}. Such copies are held out together."
    )
    return [Note(text, (Detail.of_rows("copy of an earlier row", repeats),))]
