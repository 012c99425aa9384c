"""The range of each feature in the training rows, which only the integer export needs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.model import FORMAT_VERSION, Model
from onebit.classifier.training.preparation import Spread
from onebit.classifier.wide_rows import take_columns
from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError

INT16 = np.iinfo(np.int16)
_BATCH_VALUES = 2**20


@dataclass(frozen=True)
class Ranges:
    """For the features at `positions`, which are those that can change a score.

    A feature is `whole` if its values are whole numbers within 16 bits. Any other's range leaves
    out the outliers that training clips, since one wild value would take all its precision.
    """

    positions: Integers
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]

    @classmethod
    def measured(cls, model: Model, X: Any, spread: Spread) -> Self:
        """X has the model's inputs, as it is trained on them, and `spread` describes X."""
        positions = _needed_features(model)
        if sparse.issparse(X):
            low, high, whole = _sparse_extremes(take_columns(X, positions))
        else:
            low, high, whole = _dense_extremes(model, X, positions)
        # If the model fills gaps, the least integer stands for one.
        least = INT16.min + model.fills_gaps
        whole &= (low >= least) & (high <= INT16.max)

        clipped = ~whole & np.isin(positions, spread.used)
        places = np.searchsorted(spread.used, positions[clipped])
        low[clipped] = np.maximum(low[clipped], spread.low[places])
        high[clipped] = np.minimum(high[clipped], spread.high[places])
        return cls(positions, low, high, whole)

    @classmethod
    def of_rows(cls, model: Model, X: Any) -> Self:
        """For a model that stores none. X has its features, with NaN for a gap."""
        if model.fills_gaps:
            X = model.encoding.complete(X)
        if X.shape[0] < 2:
            raise InputError("The features' ranges cannot be measured on fewer than two rows.")
        if not sparse.issparse(X):
            X = np.array(X, dtype=float)
            # A feature that the model does not need may hold anything.
            X[:, np.setdiff1d(np.arange(X.shape[1]), model.needed)] = 0
            if not np.isfinite(X).all():
                raise InputError("X contains NaN or infinity, so its ranges cannot be measured.")
        return cls.measured(model, X, Spread.of(X))

    @classmethod
    def stored(cls, model: Model) -> Self | None:
        if "ranges" not in model.arrays:
            return None
        positions = _needed_features(model)
        ends = model.arrays["ranges"]
        whole = model.arrays.get("whole", np.zeros(0))
        has_shape = ends.shape == (2, len(positions)) and whole.shape == positions.shape
        if not (has_shape and np.isfinite(ends).all()):
            raise InputError("The model is damaged: its ranges do not match its features.")
        return cls(positions, ends[0], ends[1], whole.astype(bool))


def with_ranges(model: Model, X: Any, spread: Spread) -> Model:
    """The same model, which now stores the ranges of its training rows X."""
    ranges = Ranges.measured(model, X, spread)
    added = {
        "format_version": np.array(FORMAT_VERSION),
        "ranges": np.array([ranges.low, ranges.high]),
        "whole": ranges.whole,
    }
    return Model(model.arrays | added)


def _needed_features(model: Model) -> Integers:
    return model.needed[model.needed < model.feature_count]


def _sparse_extremes(X: Any) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    entries = X.tocoo()
    whole = np.ones(X.shape[1], bool)
    whole[entries.col[entries.data % 1 != 0]] = False
    low = np.ravel(X.min(axis=0).toarray()).astype(float)
    high = np.ravel(X.max(axis=0).toarray()).astype(float)
    return low, high, whole


def _dense_extremes(
    model: Model, X: NDArray, positions: Integers
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    d = model.feature_count
    flagged = np.array(model.encoding.flagged, int)
    low = np.full(len(positions), np.inf)
    high = np.full(len(positions), -np.inf)
    whole = np.ones(len(positions), bool)
    step = max(_BATCH_VALUES // X.shape[1], 1)
    for start in range(0, len(X), step):
        rows = X[start : start + step]
        values = rows[:, positions].astype(float)
        low = np.minimum(low, values.min(axis=0))
        high = np.maximum(high, values.max(axis=0))
        # The median that fills a gap may lie between two whole numbers.
        is_gap = np.zeros((len(rows), d), bool)
        is_gap[:, flagged] = rows[:, d:]
        whole &= np.all((values == np.rint(values)) | is_gap[:, positions], axis=0)
    return low, high, whole
