"""Random features max(0, zR + b), made from a seed by integer arithmetic that C can repeat."""

import math

import numpy as np
from numpy.typing import NDArray

MULTIPLIERS = 0x7FEB352D, 0x846CA68B


def _hash(x: NDArray[np.uint32]) -> NDArray:
    x = (x ^ (x >> 16)) * np.uint32(MULTIPLIERS[0])
    x = (x ^ (x >> 15)) * np.uint32(MULTIPLIERS[1])
    return x ^ (x >> 16)


def random_layer(seed: int, d: int, count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """R (d, count) of ±1, and b in (−1, 1). A smaller `count` gives the first of the same features.

    The random words are hashes of a counter that starts at the seed. Each feature takes one word
    for its b, and then one for every 32 of its signs.
    """
    words_per_feature = 1 + math.ceil(d / 32)
    counter = np.arange(count * words_per_feature, dtype=np.uint32) + np.uint32(seed)
    words = _hash(counter).reshape(count, words_per_feature)

    b = ((words[:, 0] >> 16).astype(np.float32) + 0.5) / 32768 - 1
    bits = (words[:, 1:, None] >> np.arange(32, dtype=np.uint32)) & 1
    signs = 2 * bits.reshape(count, -1)[:, :d].astype(np.float32) - 1
    return signs.T, b
