"""The errors of a stack of linear classifiers on one labelled sample."""

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError

_SCORES_AT_ONCE = 10_000_000


def sample_errors(W: Floats, X: Floats, labels: Integers, intercept: Floats) -> Floats:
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
            totals.append(np.bincount(labels, _misses(scores, labels), k))
    return np.array(totals) / np.bincount(labels, minlength=k).clip(1)


def _misses(scores: Floats, labels: Integers) -> Floats:
    """Each row's error, from scores (k, n). Tied winners share the credit."""
    best = scores.max(axis=0)
    if np.isnan(best).any():
        raise InputError("scores contain NaN")
    winners = scores == best
    won = winners.take(labels * len(labels) + np.arange(len(labels)))
    return np.asarray(1 - won / winners.sum(axis=0, dtype=np.int32))
