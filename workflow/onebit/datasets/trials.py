"""One trial of a dataset: the training problem, and what is needed to score its solutions."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers, Labels
from onebit.datasets.gaussians import ByClass, Gaussians
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.features.preprocessing import Preprocessing


class Problem(NamedTuple):
    """Rows and their targets. With an intercept, X is centred and `shares` are the means of Y."""

    X: Floats
    Y: Floats
    shares: Floats | None


@dataclass(frozen=True)
class MixtureTrial:
    """Rows drawn from a mixture. Its means give exact errors, so it has no test set.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        The training rows.
    labels, true_labels : ndarray of shape (n,)
        Each row's label after corruption, and its true class. Both are numbered from 0.
    means : ndarray of shape (k, d)
        The class means.
    sigma, priors, spectrum
        The mixture's parameters of these names.
    basis : ndarray of shape (d, d) or None
        With a `spectrum`, the eigenvectors of the noise's covariance, as columns.
    """

    X: Floats
    labels: Labels
    true_labels: Labels
    means: Floats
    sigma: ByClass = 1.0
    priors: tuple[float, ...] | None = None
    spectrum: ByClass | None = None
    basis: Floats | None = None

    def gaussians(self) -> Gaussians:
        """The classes that fresh rows would come from."""
        return Gaussians.of(self.means, self.sigma, self.priors, self.spectrum, self.basis)

    @property
    def feature_count(self) -> int:
        return int(self.means.shape[1])

    def training(self) -> tuple[Floats, Floats]:
        """X and the one-hot labels."""
        return self.X, np.eye(len(self.means))[self.labels]

    def problem(self) -> Problem:
        return Problem(*self.training(), shares=None)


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

    @property
    def feature_count(self) -> int:
        return len(self.preprocessing.scale)

    def problem(self) -> Problem:
        X = self.preprocessing.apply(self.features(self.rows))
        shares = self.preprocessing.intercept
        return Problem(X, np.eye(len(shares))[self.labels], shares if shares.any() else None)

    def test(self) -> tuple[Floats, Labels]:
        """X is stored by columns, since scoring leaves out those that have no weight."""
        X = np.asfortranarray(self.features(self.test_rows))
        return self.preprocessing.apply(X), self.test_labels

    def has_test_of(self, other: Self) -> bool:
        """Whether `test` gives the same as for another trial of the block."""
        return (
            self.encoding == other.encoding
            and np.array_equal(self.test_rows, other.test_rows)
            and np.array_equal(self.preprocessing.offset, other.preprocessing.offset)
            and np.array_equal(self.preprocessing.scale, other.preprocessing.scale)
        )


Trial = MixtureTrial | SplitTrial
