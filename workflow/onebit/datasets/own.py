"""Trials of a user's own rows: split, sampled, corrupted, encoded and scaled."""

from dataclasses import dataclass, replace

import numpy as np

from onebit.common.arrays import Integers
from onebit.common.notes import Note
from onebit.datasets.classes import Names
from onebit.datasets.columns import Columns
from onebit.datasets.encoding import Encoding
from onebit.datasets.labels import Labels, corrupt
from onebit.datasets.parameters import OwnData, check_corruption
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.sampling import copies, split
from onebit.datasets.trials import SplitTrial
from onebit.errors import InputError


@dataclass(frozen=True)
class Labelled:
    """The usable rows of a user's files. The first `given` are the training file's, of `read`.

    `numbers`, `notes` and `layout` are as the readers give them.
    """

    columns: Columns
    labels: Labels
    given: int
    classes: Names
    numbers: Integers
    read: int
    notes: list[Note]
    layout: tuple[int, int] | None = None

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


def own_trial(table: Labelled, data: OwnData, seed: int, trial: int) -> SplitTrial:
    labels = table.labels
    k = len(table.classes)
    check_corruption(data.c, k)
    rows, test_rows = _rows(table, data, seed, trial)
    if lost := np.delete(table.classes, labels[rows]).tolist():
        raise InputError(
            f"Class {lost[0]!r} has no training row left. Raise n, lower test_share, or list the "
            "classes to keep under classes."
        )
    rng = generator(seed, trial, Stream.CORRUPTION)
    noisy = corrupt(labels[rows], k, data.c, data.sampling, rng)
    encoding = table.encoding(rows)
    X = encoding.apply(table.columns[rows])
    fitted = Preprocessing.fit(X, noisy, k, intercept=data.intercept, scale=data.scale)
    return SplitTrial(
        table.columns, rows, noisy, labels[rows], test_rows, labels[test_rows], fitted, encoding
    )


def _rows(table: Labelled, data: OwnData, seed: int, trial: int) -> tuple[Integers, Integers]:
    """The training rows and the test rows."""
    rows, test_rows = np.split(np.arange(len(table.labels)), [table.given])
    if not table.has_test_file:
        count = max(1, round(data.test_share * len(rows)))
        rng = generator(seed, trial, Stream.SPLIT)
        test_rows, rows = split(table.labels, count, rng, copies(table.columns.X, table.labels))
    if data.n is not None:
        if data.n > len(rows):
            raise InputError(f"n is {data.n:,}, but there are only {len(rows):,} training rows.")
        rng = generator(seed, trial, Stream.SUBSAMPLE)
        rows = rows[split(table.labels[rows], data.n, rng)[0]]
    return rows, test_rows
