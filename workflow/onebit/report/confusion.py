"""A confusion matrix, laid out for the report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Self

_PAGE_WIDTH = 76  # characters of a table's header that fit a printed page
_PADDING = 2


@dataclass(frozen=True)
class Confusion:
    """`counts` holds the test rows for each pair of a class and an answer."""

    classes: list[str]
    counts: dict[tuple[str, str], int]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, str]]) -> Self:
        """From one experiment's rows of confusion.csv."""
        counts = {(row["class"], row["predicted"]): int(row["rows"]) for row in rows}
        truths = [truth for truth, _ in counts]
        answers = [answer for _, answer in counts]
        return cls(list(dict.fromkeys(truths + answers)), counts)

    @property
    def letters(self) -> dict[str, str]:
        """A letter to head each class's column. Empty if the names themselves fit."""
        digits = len(str(max(self.counts.values())))
        widths = [max(len(name), digits) + _PADDING for name in self.classes]
        if max(widths) + sum(widths) <= _PAGE_WIDTH:
            return {}
        return dict(zip(self.classes, ascii_uppercase, strict=False))

    @property
    def mistakes(self) -> list[tuple[str, str, int]]:
        """Class, answer and count, the commonest first."""
        wrong = [(*pair, count) for pair, count in self.counts.items() if pair[0] != pair[1]]
        return sorted(wrong, key=lambda mistake: -mistake[2])
