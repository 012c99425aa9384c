"""The array types of the numerics, and conversions to them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Labels = Integers  # positions in a list of classes


def by_class(W: Floats) -> Floats:
    """Weights (..., d, k) as contiguous (..., k, d), with no copy if they are stored that way."""
    return np.require(W.mT, float, ["C", "W"])


def finite_floats(
    name: str, values: ArrayLike, ndim: int, shape: str, must_square: bool = False
) -> Floats:
    """`values` as finite float64, without a copy if they are so already.

    With `must_square`, the sum of their squares must be finite too.
    """
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of real numbers: {error}") from None
    if array.ndim != ndim or array.size == 0:
        raise InputError(f"{name} must be non-empty with shape {shape}, not {array.shape}")
    flat = array.ravel(order="K")
    with np.errstate(all="ignore"):
        if np.isfinite(flat @ flat):
            return array
    bad = np.argwhere(~np.isfinite(array))
    if len(bad):
        raise InputError(f"{name} holds NaN or infinity, first at index {bad[0].tolist()}")
    if must_square:
        raise InputError(f"{name} holds values too large to square; rescale it")
    return array
