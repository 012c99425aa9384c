"""Estimates of the transition matrix T, whose row a has the shares of class a's labels."""

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.labels.ridge import columns_for

_PRIOR_ROWS = 10.0  # of uniform noise, in each class
_PRICE_OF_A_FLIP = 2.5  # nats
_LARGEST_FLIP = 0.8  # of the rows of a class that keep its label


def uniform_transition(k: int, c: float) -> Floats:
    """A share c of each class gets any other label."""
    transition = np.full((k, k), c / (k - 1))
    np.fill_diagonal(transition, 1 - c)
    return transition


def shrunk_transition(counts: Floats, c: float) -> Floats:
    """The shares in counts of class (k) by label (k), shrunk towards uniform noise."""
    totals = _with_prior(counts, c)
    return totals / totals.sum(axis=1, keepdims=True)


def _with_prior(counts: Floats, c: float) -> Floats:
    return counts + _PRIOR_ROWS * uniform_transition(len(counts), c)


def weighted_transition(transition: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """T among rows that are weighted by their labels, and the mean weight of each true class."""
    class_weights = transition @ weights
    return transition * weights / class_weights[:, None], class_weights


def surer_counts(probabilities: Floats, labels: Labels) -> Floats:
    """(k, k): the labels of the surer half of each predicted class.

    A class whose commonest label is not its own is most likely a part of another class. Its row
    is left empty, since counting it would let T explain the split.
    """
    k = probabilities.shape[1]
    predicted = probabilities.argmax(axis=1)
    confidence = probabilities[np.arange(len(labels)), predicted]
    counts = np.zeros((k, k))
    for label in np.unique(predicted):
        rows = np.flatnonzero(predicted == label)
        surer = rows[np.argsort(confidence[rows])[len(rows) // 2 :]]
        found = np.bincount(labels[surer], minlength=k)
        if found[label] == found.max():
            counts[label] = found
    return counts


def posterior_counts(posterior: Floats, labels: Labels) -> Floats:
    """(k, k): the expected rows of each class with each label.

    A class's own label stays its commonest. Otherwise a small class could take over a part of a
    large one, and have T explain that.
    """
    k = posterior.shape[1]
    counts = np.array([np.bincount(labels, column, k) for column in posterior.T], float)
    kept = counts.diagonal().copy()
    counts = np.minimum(counts, _LARGEST_FLIP * kept[:, None])
    np.fill_diagonal(counts, kept)
    return counts


def left_out_columns(counts: Floats, c: float, own: Floats, labels: Labels) -> Floats:
    """(n, k): each label's column of `shrunk_transition`, without the row's `own` counts."""
    totals = _with_prior(counts, c).astype(own.dtype)
    others = np.maximum(columns_for(totals, labels) - own, 1e-6)
    return others / np.maximum(totals.sum(axis=1) - own, 1)


def price_of(counts: Floats) -> float:
    """The log-likelihood that a T from these counts must gain, for its kinds of flip."""
    flips = np.count_nonzero(counts) - np.count_nonzero(np.diag(counts))
    return float(flips * _PRICE_OF_A_FLIP)


def gain_over_uniform(counts: Floats) -> float:
    """How much likelier the counts are under their own shares than under uniform noise, in nats."""
    seen = counts > 0
    if not seen.any():
        return 0.0
    uniform = uniform_transition(len(counts), 1 - np.trace(counts) / counts.sum())
    expected = counts.sum(axis=1, keepdims=True) * uniform
    return float(counts[seen] @ np.log(counts[seen] / expected[seen]))
