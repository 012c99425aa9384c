"""The errors of a stack of linear classifiers on one labelled sample."""

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.metrics.sample import misses

_SCORES_AT_ONCE = 10_000_000


def sample_errors(W: Floats, X: Floats, labels: NDArray[np.int64], intercept: Floats) -> Floats:
    """(L, k): each class's error by the scores X·W + intercept, or 0 if it has no row."""
    k, step = W.shape[2], max(1, _SCORES_AT_ONCE // (len(X) * W.shape[2]))
    batches = (np.tensordot(W[i : i + step], X, axes=(1, 1)) for i in range(0, len(W), step))
    missed = (misses(scores.T + intercept, labels) for batch in batches for scores in batch)
    totals = np.array([np.bincount(labels, each, k) for each in missed])
    return totals / np.bincount(labels, minlength=k).clip(1)
