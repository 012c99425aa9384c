"""The array types of the numerics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Labels = Integers  # positions in a list of classes


def by_class(W: Floats) -> Floats:
    """Weights (..., d, k) as contiguous (..., k, d), with no copy if they are stored that way."""
    return np.require(W.mT, float, ["C", "W"])
