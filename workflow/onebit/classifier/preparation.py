"""From raw features to the centred and scaled ones that are trained on, and back."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.problem import Singles
from onebit.classifier.random_features import random_layer
from onebit.common.arrays import Floats, Integers
from onebit.features.preprocessing import varies

_SAMPLE_ROWS, _BATCH_VALUES = 20_000, 2**20
_TRIMMED, _OUTLYING = 0.01, 10  # a value is gross beyond so many widths of the trimmed range
_FAR_OFFSET = 300  # deviations; beyond it, 32-bit biases would lose the scores in round-off


@dataclass(frozen=True)
class Spread:
    """The features that vary, their limits for training, and their means and deviations."""

    used: Integers
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats
    clipped: NDArray[np.bool_]

    @classmethod
    def of(cls, X: Any) -> Self:
        if sparse.issparse(X):
            low, high = (np.ravel(end.toarray()) for end in (X.min(axis=0), X.max(axis=0)))
            used = np.flatnonzero(high > low)
            mean, square = (np.ravel(M.mean(axis=0))[used] for M in (X, X.astype(float).power(2)))
            return cls(
                used,
                low[used],
                high[used],
                mean,
                np.sqrt(np.maximum(square - mean**2, 1e-12 * square)),
                used < 0,
            )
        used = np.flatnonzero(varies(X))
        sample = X[:: len(X) // _SAMPLE_ROWS + 1].T[used]
        sample.sort(axis=1)
        trim = math.ceil(_TRIMMED * sample.shape[1]) * (sample.shape[1] >= 20)
        low, high = sample[:, [trim, -1 - trim]].astype(float).T
        # A feature that is nearly always the same has no width, and its rare values are its point.
        width = np.where(high > low, _OUTLYING * (high - low), np.inf)
        low, high, centre = low - width, high + width, (low + high) / 2
        total, squares = np.zeros((2, len(used)))
        for rows in _batches(X):
            apart = X[rows].take(used, axis=1).clip(low, high)
            apart -= centre
            total += apart.sum(axis=0)
            squares += np.einsum("nd,nd->d", apart, apart)
        mean, clipped = total / len(X), (X.min(axis=0)[used] < low) | (X.max(axis=0)[used] > high)
        return cls(
            used,
            low,
            high,
            centre + mean,
            np.sqrt(np.maximum(squares / len(X) - mean**2, 1e-300)),
            clipped,
        )

    def row_weights(self, X: Any) -> Floats | float:
        """A row with a gross value counts for less, so that it pulls no harder than other rows."""
        if not self.clipped.any():
            return 1.0
        return np.where(self.gross_values(X).any(axis=1), 1 / _OUTLYING, 1.0)

    def gross_values(self, X: NDArray) -> NDArray[np.bool_]:
        """(rows, clipped features): which values are beyond the limits."""
        values = X[:, self.used[self.clipped]]
        return (values < self.low[self.clipped]) | (values > self.high[self.clipped])

    @property
    def units_ratio(self) -> float:
        return float(self.deviation.max() / self.deviation.min())


@dataclass(frozen=True)
class Preparation:
    """z = (x[used] − offset)·scale. With `hidden` random features of z, those are trained on."""

    spread: Spread
    offset: Floats
    scale: Floats
    hidden: int = 0
    seed: int = 0

    @classmethod
    def linear(cls, spread: Spread, shared: bool, intercept: bool) -> Self:
        """One scale for all features or one each, such that their mean square is 1."""
        size = spread.deviation if intercept else np.hypot(spread.deviation, spread.mean)
        scale = np.full(len(size), np.mean(size**2) ** -0.5) if shared else 1 / size
        return cls(spread, spread.mean * intercept, scale)

    def with_random_features(self, hidden: int, seed: int, one_offset: bool) -> Self:
        """Each takes z with a mean square norm of 1. The numbers are rounded as they are stored."""
        offset = np.full(len(self.offset), self.offset.mean()) if one_offset else self.offset
        norm = np.linalg.norm(
            self.scale * np.hypot(self.spread.deviation, self.spread.mean - offset)
        )
        scale = (self.scale / norm).astype(np.float32).astype(float)
        if not self._has_far_offset:
            offset = offset.astype(np.float32).astype(float)
        return type(self)(self.spread, offset, scale, hidden, seed)

    @property
    def _has_far_offset(self) -> bool:
        return bool(np.any(np.abs(self.offset) > _FAR_OFFSET * self.spread.deviation))

    @property
    def needs_doubles(self) -> bool:
        """For its biases. Random features subtract the offsets before they reach those."""
        return self._has_far_offset and not self.hidden

    def apply(self, X: Any) -> tuple[Any, Singles | None]:
        """Z, and the shift that a sparse Z leaves to be subtracted."""
        spread = self.spread
        if sparse.issparse(X) and not self.hidden:
            Z = sparse.csr_array(
                X[:, spread.used] @ sparse.diags_array(self.scale), dtype=np.float32
            )
            return Z, (self.offset * self.scale).astype(np.float32)
        Z = np.empty((X.shape[0], self.hidden or len(spread.used)), np.float32)
        R, b = random_layer(self.seed, len(spread.used), self.hidden) if self.hidden else (None, 0)
        for rows in _batches(X):
            x = (
                X[rows][:, spread.used].toarray()
                if sparse.issparse(X)
                else X[rows].take(spread.used, 1)
            )
            z = ((x.clip(spread.low, spread.high) - self.offset) * self.scale).astype(np.float32)
            Z[rows] = z if R is None else np.maximum(z @ R + b, 0)
        return Z, None


def _batches(X: Any) -> list[slice]:
    step = max(_BATCH_VALUES // X.shape[1], 1)
    return [slice(start, start + step) for start in range(0, X.shape[0], step)]
