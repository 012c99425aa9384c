"""From raw features to the centred and scaled ones that are trained on."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.random_features import random_layer
from onebit.classifier.training.weights import Float32s
from onebit.classifier.wide_rows import take_columns
from onebit.common.arrays import Floats, Integers
from onebit.features.preprocessing import varies

# Ratios of the features' largest deviation to their smallest. Below the first, they share a scale.
# Above the second, each has its own. Between the two, validation decides.
SIMILAR_UNITS = 2
DIFFERENT_UNITS = 1e4

_SAMPLE_ROWS = 20_000
_BATCH_VALUES = 2**20
_TRIMMED_SHARE = 0.01  # at each end of a feature's range
_LEAST_ROWS_TO_TRIM = 20
_OUTLIER_WIDTHS = 10  # an outlier is so many widths outside the trimmed range
_OUTLIER_ROW_WEIGHT = 1 / _OUTLIER_WIDTHS
_WIDE_UNITS = 8  # a wide feature's size is kept within this factor of the median one
_FAR_OFFSET = 300  # deviations; beyond it, float32 biases would lose the scores in round-off


@dataclass(frozen=True)
class Spread:
    """Statistics of the features that vary, whose positions are `used`.

    Training clips each to the limits `low` and `high`, and `clipped` says which have outliers
    beyond them. The `mean` and the standard `deviation` are those after clipping.
    """

    used: Integers
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats
    clipped: NDArray[np.bool_]

    @classmethod
    def of(cls, X: Any) -> Self:
        return cls._of_sparse(X) if sparse.issparse(X) else cls._of_dense(X)

    @classmethod
    def _of_sparse(cls, X: Any) -> Self:
        """Sparse features are never clipped."""
        present = np.unique(X.indices)
        X = take_columns(X, present)
        low = np.ravel(X.min(axis=0).toarray())
        high = np.ravel(X.max(axis=0).toarray())
        used = np.flatnonzero(high > low)
        mean = np.ravel(X.mean(axis=0))[used]
        mean_square = np.ravel(X.astype(float).power(2).mean(axis=0))[used]
        variance = np.maximum(mean_square - mean**2, 1e-12 * mean_square)
        clipped = np.zeros(len(used), bool)
        return cls(present[used], low[used], high[used], mean, np.sqrt(variance), clipped)

    @classmethod
    def _of_dense(cls, X: NDArray) -> Self:
        used = np.flatnonzero(varies(X))
        bottom, top = _trimmed_range(X, used)
        # Do not clip a feature that is nearly always the same: its rare values are its signal.
        margin = np.where(top > bottom, _OUTLIER_WIDTHS * (top - bottom), np.inf)
        low = bottom - margin
        high = top + margin
        clipped = (X.min(axis=0)[used] < low) | (X.max(axis=0)[used] > high)

        # Sum around the middle of the range, so that a large offset does not swamp the variance.
        middle = (bottom + top) / 2
        total = np.zeros(len(used))
        squares = np.zeros(len(used))
        for rows in _batches(X.shape[0], len(used)):
            centred = X[rows].take(used, axis=1).clip(low, high)
            centred -= middle
            total += centred.sum(axis=0)
            squares += np.einsum("nd,nd->d", centred, centred)
        mean = total / len(X)
        variance = np.maximum(squares / len(X) - mean**2, 1e-300)
        return cls(used, low, high, middle + mean, np.sqrt(variance), clipped)

    def row_weights(self, X: Any) -> Floats | float:
        """A row with an outlier counts for less, so that it pulls no harder than other rows."""
        if not self.clipped.any():
            return 1.0
        return np.where(self.outliers(X).any(axis=1), _OUTLIER_ROW_WEIGHT, 1.0)

    def outliers(self, X: NDArray) -> NDArray[np.bool_]:
        """(rows, clipped features): which values are beyond the limits."""
        values = X[:, self.used[self.clipped]]
        return (values < self.low[self.clipped]) | (values > self.high[self.clipped])

    @property
    def units_ratio(self) -> float:
        """The largest deviation over the smallest."""
        return float(self.deviation.max() / self.deviation.min())


@dataclass(frozen=True)
class Preparation:
    """z = (x[used] − offset)·scale. Training is on z, or on `hidden` random features of it."""

    spread: Spread
    offset: Floats
    scale: Floats
    hidden: int = 0
    seed: int = 0

    @classmethod
    def linear(cls, spread: Spread, *, shared_scale: bool, intercept: bool) -> Self:
        """One scale for all features or one each, such that their mean square is 1."""
        if intercept:
            offset = spread.mean
            rms = spread.deviation
        else:
            offset = np.zeros_like(spread.mean)
            rms = np.hypot(spread.deviation, spread.mean)
        if shared_scale:
            return cls(spread, offset, np.full(len(rms), np.mean(rms**2) ** -0.5))
        return cls(spread, offset, 1 / rms)

    @classmethod
    def wide(cls, spread: Spread, X: Any) -> Self:
        """For wide sparse rows, which are not centred. The features' mean square is 1.

        Rare features are scaled up by the root of their inverse document frequency. That speeds up
        the solver, and keeps a strong penalty from leaving all the weight to common features.
        """
        counts = np.bincount(take_columns(X, spread.used).indices)
        rms = np.hypot(spread.deviation, spread.mean)
        sizes = rms * np.sqrt(X.shape[0] / counts)  # of the non-zeros
        median = np.median(sizes)
        scale = sizes.clip(median / _WIDE_UNITS, median * _WIDE_UNITS) / sizes
        scale *= np.sqrt(np.log1p(X.shape[0] / counts))
        return cls(spread, np.zeros(len(rms)), scale / np.sqrt(np.mean((scale * rms) ** 2)))

    def with_random_features(self, hidden: int, seed: int, shared_offset: bool) -> Self:
        """Rescale z to a mean square norm of 1, which suits the random features' biases."""
        offset = self.offset
        if shared_offset:
            offset = np.full(len(offset), offset.mean())
        rms = np.hypot(self.spread.deviation, self.spread.mean - offset)
        scale = self.scale / np.linalg.norm(self.scale * rms)
        # Round as the file will, so that the stored model computes the features it was trained on.
        scale = scale.astype(np.float32).astype(float)
        if not self._has_far_offset:
            offset = offset.astype(np.float32).astype(float)
        return replace(self, offset=offset, scale=scale, hidden=hidden, seed=seed)

    @property
    def has_shared_scale(self) -> bool:
        return not np.ptp(self.scale)

    @property
    def _has_far_offset(self) -> bool:
        return bool(np.any(np.abs(self.offset) > _FAR_OFFSET * self.spread.deviation))

    @property
    def needs_float64_biases(self) -> bool:
        """A linear model's biases take up the offsets. Random features subtract them first."""
        return self._has_far_offset and not self.hidden

    def apply(self, X: Any) -> tuple[Any, Float32s | None]:
        """Z, and the shift that a sparse Z leaves to be subtracted."""
        used = self.spread.used
        if sparse.issparse(X) and not self.hidden:
            scaled = take_columns(X, used) @ sparse.diags_array(self.scale)
            shift = self.offset * self.scale
            return sparse.csr_array(scaled, dtype=np.float32), shift.astype(np.float32)

        Z = np.empty((X.shape[0], self.hidden or len(used)), np.float32)
        if self.hidden:
            R, b = random_layer(self.seed, len(used), self.hidden)
            for rows in _batches(X.shape[0], len(used)):
                Z[rows] = np.maximum(self._standardise(X[rows]) @ R + b, 0)
        else:
            for rows in _batches(X.shape[0], len(used)):
                Z[rows] = self._standardise(X[rows])
        return Z, None

    def _standardise(self, X: Any) -> Float32s:
        spread = self.spread
        x = take_columns(X, spread.used)
        if sparse.issparse(x):
            x = x.toarray()
        x = x.clip(spread.low, spread.high)
        return ((x - self.offset) * self.scale).astype(np.float32)


def _trimmed_range(X: NDArray, used: Integers) -> tuple[Floats, Floats]:
    """Each used feature's ends without its most extreme values, in an even sample of the rows."""
    sample = X[:: len(X) // _SAMPLE_ROWS + 1].T[used]
    sample.sort(axis=1)
    rows = sample.shape[1]
    trimmed = math.ceil(_TRIMMED_SHARE * rows) if rows >= _LEAST_ROWS_TO_TRIM else 0
    return sample[:, trimmed].astype(float), sample[:, -1 - trimmed].astype(float)


def _batches(n: int, d: int) -> list[slice]:
    step = max(_BATCH_VALUES // max(d, 1), 1)
    return [slice(start, start + step) for start in range(0, n, step)]
