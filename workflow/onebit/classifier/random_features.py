"""Random features max(0, zR + b), made from a seed by integer arithmetic that C can repeat."""

import math

import numpy as np
from numpy.typing import NDArray

MULTIPLIERS = 0x7FEB352D, 0x846CA68B


def _mix(x: NDArray) -> NDArray:
    x = (x ^ x >> 16) * np.uint32(MULTIPLIERS[0])
    x = (x ^ x >> 15) * np.uint32(MULTIPLIERS[1])
    return x ^ x >> 16


def random_layer(seed: int, d: int, count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """R (d, count) of ±1, and b in (−1, 1). Fewer features are the first of more."""
    each = math.ceil(d / 32) + 1
    words = _mix(np.arange(count * each, dtype=np.uint32) + np.uint32(seed)).reshape(count, each)
    bits = words[:, 1:, None] >> np.arange(32, dtype=np.uint32) & 1
    signs = 2 * bits.reshape(count, -1)[:, :d].astype(np.float32) - 1
    return signs.T, ((words[:, 0] >> 16).astype(np.float32) + 0.5) / 32768 - 1
