"""Notes on what was left out of a user's data, or changed in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.words import some_of


@dataclass(frozen=True)
class Detail:
    """One line of the table that lists all that the notes are about. `count` counts its `rows`."""

    what: str
    file: str = ""
    column: str = ""
    value: str = ""
    count: int | None = None
    rows: str = ""

    @classmethod
    def of_rows(
        cls, what: str, file: str, rows: ArrayLike, column: str = "", value: str = ""
    ) -> Self:
        return cls(what, file, column, value, np.size(rows), ", ".join(_runs(rows)))


@dataclass(frozen=True)
class Note:
    """A sentence that names the first few columns and rows, and the `details` that name all."""

    text: str
    details: tuple[Detail, ...] = ()


def texts(notes: Iterable[Note]) -> list[str]:
    return [note.text for note in notes]


def name_rows(rows: ArrayLike, file: str = "") -> str:
    """Such as "rows 3, 7 and 9 of a.csv"."""
    numbers = np.sort(np.ravel(rows)).tolist()
    noun = "row" if len(numbers) == 1 else "rows"
    place = f" of {file}" if file else ""
    return f"{noun} {some_of(numbers)}{place}"


def _runs(rows: ArrayLike) -> list[str]:
    """Consecutive numbers become "7 to 9", since a spreadsheet would take "7-9" for a date."""
    numbers = np.unique(rows)
    firsts = numbers[~np.isin(numbers - 1, numbers)].tolist()
    lasts = numbers[~np.isin(numbers + 1, numbers)].tolist()
    return [
        str(first) if first == last else f"{first} to {last}"
        for first, last in zip(firsts, lasts, strict=True)
    ]
