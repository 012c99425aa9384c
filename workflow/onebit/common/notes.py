"""Notes on what was left out of a user's data, or changed in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.words import counted, some_of


@dataclass(frozen=True)
class Detail:
    """One line of the table that lists all that the notes are about. `count` counts its `rows`.

    `file` is "training" or "test". A cached note cannot hold the name, since a file may be renamed.
    """

    what: str
    column: str = ""
    value: str = ""
    count: int | None = None
    rows: str = ""
    file: str = "training"

    @classmethod
    def of_rows(cls, what: str, rows: ArrayLike, column: str = "", value: str = "") -> Self:
        return cls(what, column, value, np.size(rows), ", ".join(_runs(rows)))


@dataclass(frozen=True)
class Note:
    """A sentence that names the first few columns and rows, and the `details` that name all."""

    text: str
    details: tuple[Detail, ...] = ()

    @property
    def is_about_rows(self) -> bool:
        return any(detail.count for detail in self.details)

    def about_test_file(self) -> Note:
        details = tuple(replace(detail, file="test") for detail in self.details)
        return Note(f"In the test file: {self.text}", details)


def notes_from_json(stored: Iterable[dict[str, Any]]) -> list[Note]:
    """The reverse of `dataclasses.asdict`."""
    return [
        Note(note["text"], tuple(Detail(**detail) for detail in note["details"])) for note in stored
    ]


def texts(notes: Iterable[Note]) -> list[str]:
    return [note.text for note in notes]


def on_rows(what: str, rows: ArrayLike) -> list[Note]:
    """A note that these rows are `what`, unless there are none."""
    if not np.size(rows):
        return []
    text = f"{counted(np.size(rows), 'row is', 'rows are')} {what}: {name_rows(rows)}."
    return [Note(text, (Detail.of_rows(what, rows),))]


def name_rows(rows: ArrayLike) -> str:
    """Such as "rows 3, 7 and 9"."""
    numbers = np.sort(np.ravel(rows)).tolist()
    noun = "row" if len(numbers) == 1 else "rows"
    return f"{noun} {some_of(numbers)}"


def _runs(rows: ArrayLike) -> list[str]:
    """Consecutive numbers become "7 to 9", since a spreadsheet would take "7-9" for a date."""
    numbers = np.unique(rows)
    firsts = numbers[~np.isin(numbers - 1, numbers)].tolist()
    lasts = numbers[~np.isin(numbers + 1, numbers)].tolist()
    runs = []
    for first, last in zip(firsts, lasts, strict=True):
        if last - first > 1:
            runs.append(f"{first} to {last}")
        else:
            runs += map(str, range(first, last + 1))
    return runs
