"""Compressed forms of weights (..., d, k), and the shares that say how compressible they are."""

import numpy as np
from numpy.typing import ArrayLike

from onebit.arrays import Floats


def one_bit(W: Floats) -> Floats:
    """sign(W) with exactly two values: a zero weight becomes +1."""
    return np.where(W < 0, -1.0, 1.0)


def sparsify(W: Floats, share: ArrayLike) -> Floats:
    """Keep the ⌈d·share⌉ largest magnitudes of each column; `share` has W's leading shape."""
    d = W.shape[-2]
    # The factor keeps round-off in d·share from adding a weight, as in 100 × 0.07.
    keep = np.ceil(d * np.asarray(share) * (1 - 1e-12))[..., None, None]
    order = np.argsort(-np.abs(W), axis=-2, kind="stable")
    kept = np.empty(W.shape, dtype=bool)
    np.put_along_axis(kept, order, np.arange(d)[:, None] < keep, axis=-2)
    return np.where(kept, W, 0.0)


def nonzero_share(W: Floats) -> Floats:
    """The share of weights that are not exactly zero."""
    return np.asarray(np.mean(W != 0, axis=(-2, -1)))


def boundary_share(W: Floats) -> Floats:
    """The share of weights exactly at their column's largest magnitude; 1 for a zero column."""
    size = np.abs(W)
    return np.asarray(np.mean(size == size.max(axis=-2, keepdims=True), axis=(-2, -1)))
