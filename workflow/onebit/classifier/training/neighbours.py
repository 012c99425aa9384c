"""The labels of each row's nearest rows: a second opinion that assumes no linear boundary."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from onebit.classifier.training.weights import Float32s
from onebit.common.arrays import Integers, Labels

_NEIGHBOURS = 10
_BLOCK_ROWS = 1500  # neighbours are sought within a block, so the cost grows only linearly


def neighbour_votes(
    features_of: Callable[[Integers], Any], scores: Float32s, labels: Labels, units: Integers
) -> Float32s:
    """(k, n): each label's share among a row's neighbours, of which the nearer count for more.

    Rows of one unit, such as copies or a person's recordings, do not vouch for each other.
    """
    k, n = scores.shape
    votes = np.zeros((k, n), np.float32)
    for rows in _blocks(scores):
        distances = _distances(features_of(rows))
        distances[units[rows, None] == units[rows]] = np.inf
        count = min(_NEIGHBOURS, len(rows) - 1)
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
        own = np.arange(len(rows))
        weights = 1 / np.arange(2, count + 2)
        for rank, weight in enumerate(weights / weights.sum()):
            neighbour = nearest[own, order[:, rank]]
            is_other = np.isfinite(distances[own, neighbour])
            votes[labels[rows[neighbour]], rows] += weight * is_other
    return votes


def _blocks(scores: Float32s) -> list[Integers]:
    """Runs of rows with the same answer and runner-up, which neighbours mostly share."""
    k, n = scores.shape
    second, first = np.argpartition(scores, k - 2, axis=0)[-2:]
    order = np.lexsort((scores.max(axis=0) - scores.mean(axis=0), second, first))
    return np.array_split(order, -(-n // _BLOCK_ROWS))


def _distances(Z: Any) -> Float32s:
    """Squared distances, less each row's own squared norm, which changes no order."""
    products = Z @ Z.T
    if sparse.issparse(products):
        products = products.toarray()
    norms = products.diagonal().copy()
    products *= -2
    products += norms
    return products
