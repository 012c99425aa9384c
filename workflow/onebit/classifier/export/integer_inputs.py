"""How features become the 16-bit integers that the integer header takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.model import Model
from onebit.classifier.ranges import INT16, Ranges
from onebit.common.arrays import Floats
from onebit.errors import InputError

MISSING = INT16.min
HEADROOM = 4  # nothing saturates within a range so many times as wide as the training one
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
        low = np.zeros(model.input_count)
        high = np.zeros(model.input_count)
        whole = np.ones(model.input_count, bool)
        low[ranges.positions] = ranges.low
        high[ranges.positions] = ranges.high
        whole[ranges.positions] = ranges.whole
        high[len(model.features) :] = 1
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

    def quantise(self, X: Any) -> NDArray[np.int16]:
        """X has the model's features, with NaN for a gap."""
        model = self.model
        d = len(model.features)
        X = np.asarray(X.toarray() if hasattr(X, "toarray") else X, dtype=float)
        gaps = np.isnan(X)
        fills = model.encoding.fill is not None
        if not fills and gaps[:, model.needed].any():
            raise InputError("X contains NaN, and this model was trained without gaps.")
        with np.errstate(over="ignore"):
            q = np.rint((X - self.offset[:d]) / self.step[:d])
        q = q.clip(INT16.min + fills, INT16.max)
        return np.where(gaps, MISSING, q).astype(np.int16)


def power_above(sizes: Any) -> Any:
    """The least power of two that is greater than each size, or 1 for a size of 0."""
    _, exponents = np.frexp(sizes)
    return np.ldexp(1.0, exponents)


def _has_one_scale(model: Model) -> bool:
    if model.hidden:
        return model.tables["input_scale"].size == 1
    return bool(model.levels) and np.size(model.tables.get("feature_scale", 1)) == 1
