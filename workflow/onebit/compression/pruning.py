"""Pruning by magnitude."""

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats


def sparsify(W: Floats, share: ArrayLike) -> Floats:
    """Keep the ⌈d·share⌉ weights of largest magnitude in each column, and set the rest to zero.

    Of equal magnitudes, the first are kept.

    Parameters
    ----------
    W : ndarray of shape (..., d, k)
        The weights.
    share : float or array of shape (...)
        The share to keep, for all the matrices or for each.

    Returns
    -------
    ndarray of shape (..., d, k)
        The pruned weights, as a new array.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import sparsify
    >>> sparsify(np.array([[1.0], [-3.0], [2.0], [0.5]]), 0.5).ravel().tolist()
    [0.0, -3.0, 2.0, 0.0]
    """
    d, k = W.shape[-2:]
    # The factor keeps round-off in d·share from adding a weight, as in 100 × 0.07.
    count = np.ceil(d * np.full(W.shape[:-2], share) * (1 - 1e-12))[..., None, None]
    magnitudes = np.abs(W)
    ascending = np.sort(magnitudes, axis=-2)
    place = (d - count).clip(0, d - 1).astype(int) + np.zeros(k, int)
    least_kept = np.take_along_axis(ascending, place, axis=-2)
    most_dropped = np.take_along_axis(ascending, place - 1, axis=-2)
    kept = magnitudes >= np.where(count > 0, least_kept, np.inf)
    if np.any((most_dropped == least_kept) & (least_kept > 0)):
        tied = magnitudes == least_kept
        room_for_tied = count - (magnitudes > least_kept).sum(axis=-2, keepdims=True)
        kept &= ~tied | (tied.cumsum(axis=-2) <= room_for_tied)
    # Adding zero turns −0.0 into 0.0.
    return W * kept + 0.0
