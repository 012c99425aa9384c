"""The errors of a stack of linear classifiers on one labelled sample."""

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.metrics.sample import sample_error

_SCORES_AT_ONCE = 10_000_000


def sample_errors(W: Floats, X: Floats, labels: NDArray[np.int64], intercept: Floats) -> Floats:
    """The error of the scores X·W + intercept, for each W of a stack (L, d, k)."""
    step = max(1, _SCORES_AT_ONCE // (len(X) * W.shape[2]))
    batches = (np.tensordot(W[i : i + step], X, axes=(1, 1)) for i in range(0, len(W), step))
    return np.array([sample_error(s.T + intercept, labels) for batch in batches for s in batch])
