"""How much of the weights (..., d, k) has a compressed form already."""

import numpy as np

from onebit.common.arrays import Floats


def nonzero_share(W: Floats) -> Floats:
    """The share of weights that are not exactly zero."""
    d, k = W.shape[-2:]
    return _count(W != 0).sum(axis=-1) / (d * k)


def boundary_share(W: Floats) -> Floats:
    """The share of weights exactly at their column's largest magnitude.

    A zero column has no boundary, so W = 0 gives NaN. A blank feature, whose weights are all zero,
    does not count.
    """
    magnitudes = np.abs(W)
    boundary = magnitudes.max(axis=-2, keepdims=True)
    nonzero_columns = boundary[..., 0, :] > 0
    used_features = (magnitudes > 0).any(axis=-1)
    on_boundary = np.sum(_count(magnitudes == boundary) * nonzero_columns, axis=-1)
    total = nonzero_columns.sum(axis=-1) * used_features.sum(axis=-1)
    return np.divide(on_boundary, total, out=np.full(total.shape, np.nan), where=total > 0)


def _count(flags: np.ndarray) -> np.ndarray:
    """How many of each column are true. Packing them first is several times faster than a sum."""
    return np.asarray(np.bitwise_count(np.packbits(flags.mT, axis=-1)).sum(axis=-1, dtype=int))
