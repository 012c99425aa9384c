"""One trial of a dataset: the training problem, and what is needed to score its solutions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers
from onebit.datasets.columns import Columns
from onebit.datasets.encoding import Encoding
from onebit.datasets.labels import Labels
from onebit.datasets.preprocessing import Preprocessing


@dataclass(frozen=True)
class MixtureTrial:
    """Rows drawn from a mixture. Its means (k, d) give exact errors, so it has no test set."""

    X: Floats
    labels: Labels
    true_labels: Labels
    means: Floats
    basis: Floats | None = None

    def training(self) -> tuple[Floats, Floats]:
        """X and the one-hot labels."""
        return self.X, np.eye(len(self.means))[self.labels]


@dataclass(frozen=True)
class SplitTrial:
    """Training and test rows of raw columns, which the trials of one block share."""

    raw: Columns
    rows: Integers
    labels: Labels
    true_labels: Labels
    test_rows: Integers
    test_labels: Labels
    preprocessing: Preprocessing
    encoding: Encoding | None = None

    def features(self, rows: Integers) -> NDArray:
        """These rows, encoded but in their own units."""
        return self.encoding.apply(self.raw[rows]) if self.encoding else self.raw.X[rows]

    def training(self) -> tuple[Floats, Floats]:
        """X, and the one-hot labels less the intercept."""
        return self.preprocessing.problem(self.features(self.rows), self.labels)

    def test(self) -> tuple[Floats, Labels]:
        """X is stored by columns, since scoring leaves out those that have no weight."""
        X = np.asfortranarray(self.features(self.test_rows))
        return self.preprocessing.apply(X), self.test_labels

    def has_test_of(self, other: Self) -> bool:
        """Whether `test` gives the same as for another trial of the block."""
        ours, theirs = (
            (t.test_rows, t.preprocessing.offset, t.preprocessing.scale) for t in (self, other)
        )
        return self.encoding == other.encoding and all(map(np.array_equal, ours, theirs))


Trial = MixtureTrial | SplitTrial
