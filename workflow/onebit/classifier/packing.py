"""How weights and scales become bytes, as docs/model-format.md lays down."""

import math

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray]

# For each number of levels: the base in which a byte is read, and how many digits it then has.
DIGITS = {2: (2, 8), 3: (3, 5), 4: (4, 4), 15: (16, 2), 255: (256, 1)}
# A short scale is the leading bits of a 32-bit float: its shift, and what is then added.
SHORT_FLOATS = {"uint16": (16, 0), "uint8": (21, 64 << 23)}


def place_values(levels: int) -> NDArray[np.int32]:
    base, digits = DIGITS[levels]
    return base ** np.arange(digits - 1, -1, -1, dtype=np.int32)


def packed_bytes(count: int, levels: int) -> int:
    return math.ceil(count / DIGITS[levels][1]) if levels else 4 * count


def pack(values: NDArray, levels: int) -> NDArray:
    if not levels:
        return values.astype(np.float32)
    digits = np.zeros((packed_bytes(len(values), levels), DIGITS[levels][1]), np.int32)
    digits.flat[: len(values)] = np.rint(values + (levels - 1) / 2)
    return (digits @ place_values(levels)).astype(np.uint8)


def unpack(packed: NDArray, count: int, levels: int) -> NDArray[np.float64]:
    if packed.shape != (packed_bytes(count, levels) if levels else count,):
        raise ValueError(f"it has {packed.size} stored values for {count} weights")
    if not levels:
        return packed.astype(float)
    digits = packed[:, None] // place_values(levels) % DIGITS[levels][0]
    return digits.ravel()[:count] - (levels - 1) / 2


def narrowest_floats(values: NDArray) -> NDArray:
    """In 32 bits, if those hold them exactly."""
    narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values) else values


def shorten(scales: NDArray, dtype: str) -> NDArray:
    """Positive scales, rounded. One byte holds those from 2⁻⁶³ to 1.75, to within 12%."""
    shift, added = SHORT_FLOATS[dtype]
    bits = scales.astype(np.float32).view(np.uint32).astype(np.int64) - added + (1 << shift - 1)
    return (bits >> shift).clip(0, np.iinfo(dtype).max).astype(dtype)


def lengthen(scales: NDArray) -> NDArray[np.float32]:
    if scales.dtype.name not in SHORT_FLOATS:
        return scales.astype(np.float32)
    shift, added = SHORT_FLOATS[scales.dtype.name]
    return ((scales.astype(np.uint32) << shift) + np.uint32(added)).view(np.float32)
