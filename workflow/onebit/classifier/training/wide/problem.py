"""The training problem of wide sparse rows, where only some features weigh for each class.

A rare feature has a weight for each class that it occurs in, and a common one for every class. So
the weights are at most three times as many as the non-zeros, however many the classes are.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import Float32s, Stack
from onebit.common.arrays import Integers, Labels


@dataclass(frozen=True)
class Pairs:
    """The feature and the class of each weight, in ascending order.

    `of_entries` has the pair of each non-zero of Z with its row's label. `is_common` says which
    pairs a model has whatever the labels are.
    """

    features: Integers
    classes: NDArray[np.uint16]
    of_entries: Integers
    is_common: NDArray[np.bool_]

    @classmethod
    def of(cls, Z: Any, labels: Labels, k: int) -> Self:
        is_common = 2 * np.bincount(Z.indices, minlength=Z.shape[1]) >= k
        entries = Z.indices.astype(np.int64) * k + np.repeat(labels, np.diff(Z.indptr))
        every = np.flatnonzero(is_common)[:, None] * k + np.arange(k)
        positions = np.union1d(entries, every)
        features, classes = np.divmod(positions, k)
        of_entries = np.searchsorted(positions, entries)
        return cls(features, classes.astype(np.uint16), of_entries, is_common[features])

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def starts(self) -> NDArray[np.uint32]:
        """Each feature's first pair, and last the number of pairs."""
        return np.searchsorted(self.features, np.arange(self.features[-1] + 2)).astype(np.uint32)


@dataclass(frozen=True)
class WideProblem(Problem):
    """Z is CSR, and is not centred. A model's weights are one row, with an entry for each pair."""

    pairs: Pairs = field(kw_only=True)

    @property
    def weight_shape(self) -> tuple[int, int]:
        return 1, len(self.pairs)

    @cached_property
    def counts(self) -> Float32s:
        """(models, 1, pairs): the weight of the training rows with that feature and label."""
        row_of_entry = np.repeat(np.arange(self.n), np.diff(self.Z.indptr))
        counts = [
            np.bincount(self.pairs.of_entries, weights[row_of_entry], len(self.pairs))
            for weights in self.training
        ]
        return np.array(counts, np.float32)[:, None]

    @cached_property
    def _is_known(self) -> NDArray[np.bool_]:
        """A fold's model must not have a pair that only a held-out row's label has brought in."""
        return (self.counts > 0) | self.pairs.is_common

    @cached_property
    def spectrum(self) -> tuple[Float32s, None]:
        """A row is close to few of the classes, so the loss curves less as they get more."""
        mean_squares = np.bincount(self.Z.indices, self.Z.data**2) / self.n
        return (2 / self.k * mean_squares[self.pairs.features]).astype(np.float32), None

    # The kernels are imported where they run, since importing Numba would slow every other fit.

    def scores(self, stack: Stack, Z: Any) -> Float32s:
        from onebit.classifier.training.wide.products import add_scores

        operands = self._operands(Z)
        scores = np.repeat(stack.b[:, None], Z.shape[0], axis=1)
        for weights, model_scores in zip(stack.W, scores, strict=True):
            add_scores(*operands, weights[0], model_scores)
        return scores.mT.copy()

    def gradient(self, slopes: Float32s, Z: Any) -> Stack:
        from onebit.classifier.training.wide.products import add_gradient

        operands = self._operands(Z)
        W = np.zeros((len(slopes), *self.weight_shape), np.float32)
        for model_slopes, gradient in zip(slopes.mT.copy(), W, strict=True):
            add_gradient(*operands, model_slopes, gradient[0])
        W *= self._is_known
        return Stack(W, slopes.sum(axis=2))

    def _operands(self, Z: Any) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
        indptr = Z.indptr.astype(np.uint32)
        indices = Z.indices.astype(np.uint32)
        return indptr, indices, Z.data, self.pairs.starts, self.pairs.classes
