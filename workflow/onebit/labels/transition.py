"""Estimates of the transition matrix T, whose row a has the shares of class a's labels."""

import numpy as np

from onebit.common.arrays import Floats, Labels

_PRIOR_ROWS = 10.0  # of uniform noise, in each class
_PRICE_OF_A_FLIP = 2.5  # nats


def uniform_transition(k: int, c: float) -> Floats:
    """A share c of each class gets any other label."""
    transition = np.full((k, k), c / (k - 1))
    np.fill_diagonal(transition, 1 - c)
    return transition


def shrunk_transition(counts: Floats, c: float) -> Floats:
    """The shares in counts of class (k) by label (k), shrunk towards uniform noise."""
    totals = counts + _PRIOR_ROWS * uniform_transition(len(counts), c)
    return totals / totals.sum(axis=1, keepdims=True)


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
