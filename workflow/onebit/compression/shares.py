"""How much of the weights (..., d, k) has a compressed form already."""

import numpy as np

from onebit.common.arrays import Floats


def nonzero_share(W: Floats) -> Floats:
    """Measure the share of weights that are not exactly zero.

    Parameters
    ----------
    W : ndarray of shape (..., d, k)
        The weights.

    Returns
    -------
    ndarray of shape (...)
        The share in each matrix.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import nonzero_share
    >>> float(nonzero_share(np.eye(4)))
    0.25
    """
    d, k = W.shape[-2:]
    return _count(W != 0).sum(axis=-1) / (d * k)


def boundary_share(W: Floats) -> Floats:
    """Measure the share of weights that are exactly at their column's largest magnitude.

    A column of zeros does not count, and nor does a feature whose weights are all zero.

    Parameters
    ----------
    W : ndarray of shape (..., d, k)
        The weights.

    Returns
    -------
    ndarray of shape (...)
        The share in each matrix, or NaN where all its weights are zero.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import boundary_share
    >>> float(boundary_share(np.array([[2.0], [-2.0], [2.0], [1.0]])))
    0.75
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
