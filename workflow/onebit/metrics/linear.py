"""The errors of a stack of linear classifiers on one labelled sample."""

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.metrics.sample import misses

_SCORES_AT_ONCE = 10_000_000


def sample_errors(W: Floats, X: Floats, labels: NDArray[np.int64], intercept: Floats) -> Floats:
    """(L, k): each class's error by the scores X·W + intercept, or 0 if it has no row."""
    # Only the leads over the first class matter, and only the features that enter them.
    leads = (W[:, :, 1:] - W[:, :, :1]).mT
    used = leads.any(axis=(0, 1))
    if not used.all():
        leads = leads.compress(used, axis=2)
        X = X.T[used].T
    k = W.shape[2]
    step = max(1, _SCORES_AT_ONCE // (len(X) * k))
    scores = np.zeros((k, len(X)))
    totals = []
    for first in range(0, len(W), step):
        for lead in np.tensordot(leads[first : first + step], X, axes=(2, 1)):
            np.add(lead, (intercept[1:] - intercept[0])[:, None], out=scores[1:])
            totals.append(np.bincount(labels, misses(scores.T, labels), k))
    return np.array(totals) / np.bincount(labels, minlength=k).clip(1)
