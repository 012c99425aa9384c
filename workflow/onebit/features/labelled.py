"""The usable rows of a user's training and test files."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onebit.common.arrays import Integers, Labels
from onebit.common.notes import Note
from onebit.features.classes import Names
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.features.numbering import Numbering


@dataclass(frozen=True)
class Labelled:
    """The usable rows of a user's files. The first `given` are the training file's, of `read`.

    `numbers`, `notes`, `layout` and `group_names` are as the readers give them. Only sparse rows
    have a `numbering`.
    """

    columns: Columns
    labels: Labels
    given: int
    classes: Names
    numbers: Integers
    read: int
    notes: list[Note]
    layout: tuple[int, int] | None = None
    group_names: Names | None = None
    numbering: Numbering | None = None

    @cached_property
    def groups(self) -> Integers | None:
        """Each row's group as a number, which is −1 in a test file that has no groups."""
        if self.group_names is None:
            return None
        numbers = np.unique(self.group_names, return_inverse=True)[1]
        return np.where(self.group_names == "", -1, numbers)

    @property
    def has_test_file(self) -> bool:
        return self.given < len(self.labels)

    def select(self, rows: Integers) -> Columns:
        """These rows, in their order. All of them need no copy."""
        return self.columns if len(rows) == len(self.labels) else self.columns[rows]

    def encoding(self, rows: Integers) -> Encoding:
        """Fitted to these rows alone."""
        width, position = self.layout or (None, None)
        return replace(Encoding.fit(self.columns, rows), width=width, label_position=position)
