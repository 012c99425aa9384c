"""The error on a labelled sample."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.errors import InputError


def sample_error(scores: ArrayLike, labels: ArrayLike) -> float:
    """The share of rows of `scores` (n, k) whose label does not win; tied winners share credit."""
    scores, labels = np.asarray(scores), np.asarray(labels)
    if scores.ndim != 2 or scores.size == 0 or labels.shape != scores.shape[:1]:
        raise InputError(
            f"scores must be (n, k) and labels (n,), n ≥ 1; got {scores.shape} and {labels.shape}"
        )
    k = scores.shape[1]
    if labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= k:
        raise InputError(f"labels must be integers from 0 to {k - 1}")
    return float(np.mean(misses(scores, labels.astype(np.int64))))


def misses(scores: NDArray, labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each row's share of the error."""
    # Reducing over the long axis is several times faster than over the few classes.
    by_class = np.ascontiguousarray(scores.T)
    best = by_class.max(axis=0)
    if np.isnan(best).any():
        raise InputError("scores contain NaN")
    winners = by_class == best
    won = winners.take(labels * len(labels) + np.arange(len(labels)))
    return np.asarray(1 - won / winners.sum(axis=0, dtype=np.int32))
