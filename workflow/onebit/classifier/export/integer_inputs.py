"""How features become the 16-bit integers that the integer header takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.model import Model
from onebit.classifier.ranges import INT16, Ranges
from onebit.classifier.wide_rows import canonical
from onebit.common.arrays import Floats
from onebit.errors import InputError

MISSING = INT16.min
HEADROOM = 4  # nothing saturates within a range so many times as wide as the training one
_LEAST_SHARED_STEPS = 64  # in the range of a typical feature of sparse rows
_MOST_SHARED_RATIO = 8  # steps that differ by no more are made equal, which saves a table


@dataclass(frozen=True)
class IntegerInputs:
    """An input is `offset` + `step`·q. In training, q was within `radius` of `centre`.

    Each array has an entry for every feature, and then for every indicator of gaps.
    """

    model: Model
    offset: Floats
    step: Floats
    centre: Floats
    radius: Floats
    whole: NDArray[np.bool_]

    @classmethod
    def of(cls, model: Model, ranges: Ranges) -> Self:
        if model.takes_sparse_rows:
            return cls._shared(model, ranges)
        low = np.zeros(model.input_count)
        high = np.zeros(model.input_count)
        whole = np.ones(model.input_count, bool)
        low[ranges.positions] = ranges.low
        high[ranges.positions] = ranges.high
        whole[ranges.positions] = ranges.whole
        high[model.feature_count :] = 1
        middle = (low + high) / 2
        radius = (high - low) / 2

        # Steps are powers of two, so that the model's own scales stay exact.
        step = np.ones(model.input_count)
        extent = np.where(radius > 0, radius, np.abs(middle))
        step[~whole] = power_above(HEADROOM * extent[~whole] / INT16.max)
        if _has_one_scale(model) and not whole.all():
            largest = step[~whole].max()
            if largest <= _MOST_SHARED_RATIO * step[~whole].min():
                step[~whole] = largest
        offset = np.where(whole, 0, np.rint(middle / step) * step)
        return cls(model, offset, step, (middle - offset) / step, radius / step, whole)

    @classmethod
    def _shared(cls, model: Model, ranges: Ranges) -> Self:
        """The features of sparse rows have one step, and no offset, so that 0 stays 0."""
        extents = np.maximum(np.abs(ranges.low), np.abs(ranges.high))
        largest = extents.max(initial=0)
        whole = ranges.whole.all()
        step = 1.0 if whole else power_above(HEADROOM * largest / INT16.max)
        if not whole and np.median(extents) < _LEAST_SHARED_STEPS * step:
            raise InputError(
                f"Feature {ranges.positions[extents.argmax()]} reaches {largest:.3g}, and a "
                f"typical one only {np.median(extents):.3g}, so they cannot share 16-bit integers. "
                "Give them one size, as MaxAbsScaler does, and fit again."
            )
        # Broadcast arrays take no memory, however many the features are.
        fields = (0.0, step, 0.0, largest / step, whole)
        return cls(model, *(np.broadcast_to(each, model.feature_count) for each in fields))

    @property
    def converted(self) -> int:
        """How many features are not passed as they are."""
        if self.model.takes_sparse_rows:
            return 0 if self.whole[0] else len(self.whole)
        return int(np.count_nonzero(~self.whole))

    def quantise(self, X: Any) -> Any:
        """X has the model's features, with NaN for a gap. For a wide model, sparse X stays so."""
        model = self.model
        d = model.feature_count
        if model.takes_sparse_rows and sparse.issparse(X):
            return self._quantise_sparse(canonical(X))
        X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
        gaps = np.isnan(X)
        fills = model.fills_gaps
        if not fills and gaps[:, model.needed].any():
            raise InputError("X contains NaN, and this model was trained without gaps.")
        with np.errstate(over="ignore"):
            q = np.rint((X - self.offset[:d]) / self.step[:d])
        q = q.clip(INT16.min + fills, INT16.max)
        return np.where(gaps, MISSING, q).astype(np.int16)

    def _quantise_sparse(self, X: Any) -> Any:
        if np.isnan(X.data).any():
            raise InputError("X contains NaN, and this model was trained without gaps.")
        with np.errstate(over="ignore"):
            X.data = np.rint(X.data / self.step[0]).clip(INT16.min, INT16.max)
        return X.astype(np.int16)


def power_above(sizes: Any) -> Any:
    """The least power of two that is greater than each size, or 1 for a size of 0."""
    _, exponents = np.frexp(sizes)
    return np.ldexp(1.0, exponents)


def _has_one_scale(model: Model) -> bool:
    if model.hidden:
        return model.tables["input_scale"].size == 1
    return bool(model.levels) and np.size(model.tables.get("feature_scale", 1)) == 1
