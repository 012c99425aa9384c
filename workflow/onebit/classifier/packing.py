"""How weights and scales become bytes, as docs/model-format.md lays down."""

import math

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray]

# For each number of levels: the base in which a byte is read, and how many digits it then has.
DIGITS = {2: (2, 8), 3: (3, 5), 4: (4, 4), 15: (16, 2), 255: (256, 1)}

# NumPy has no floats this narrow, so scales are stored as unsigned integers.
BFLOAT16 = "uint16"
FLOAT8 = "uint8"  # no sign, 6 bits of exponent and 2 of mantissa: 2⁻⁶³ to 1.75, to within 12%
# The bits of a scale's float32 are (stored << shift) + offset. This gives the shift and the offset.
SCALE_FORMATS = {BFLOAT16: (16, 0), FLOAT8: (21, 64 << 23)}


def place_values(levels: int) -> NDArray[np.int32]:
    """What each digit of a byte is worth, the most significant first."""
    base, digits = DIGITS[levels]
    return base ** np.arange(digits - 1, -1, -1, dtype=np.int32)


def packed_bytes(count: int, levels: int) -> int:
    if not levels:
        return 4 * count
    _, per_byte = DIGITS[levels]
    return math.ceil(count / per_byte)


def pack(values: NDArray, levels: int) -> NDArray:
    """Levels, which are spaced by 1 around 0, become digits. With no levels, values are float32."""
    if not levels:
        return values.astype(np.float32)
    _, per_byte = DIGITS[levels]
    digits = np.zeros((packed_bytes(len(values), levels), per_byte), np.int32)
    digits.flat[: len(values)] = np.rint(values + (levels - 1) / 2)
    return (digits @ place_values(levels)).astype(np.uint8)


def unpack(packed: NDArray, count: int, levels: int) -> NDArray[np.float64]:
    expected = packed_bytes(count, levels) if levels else count
    if packed.shape != (expected,):
        raise ValueError(f"it has {packed.size} stored values for {count} weights")
    if not levels:
        return packed.astype(float)
    base, _ = DIGITS[levels]
    digits = packed[:, None] // place_values(levels) % base
    return digits.ravel()[:count] - (levels - 1) / 2


def narrowest_floats(values: NDArray) -> NDArray:
    """As float32, if that holds them exactly."""
    narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values) else values


def one_if_equal(values: NDArray) -> NDArray:
    """Only the first value, if they are all the same. Readers broadcast it."""
    return values if np.ptp(values) else values[:1]


def pack_scales(scales: NDArray, dtype: str) -> NDArray:
    """Round positive scales to the nearest BFLOAT16 or FLOAT8."""
    shift, offset = SCALE_FORMATS[dtype]
    bits = scales.astype(np.float32).view(np.uint32).astype(np.int64)
    half = 1 << (shift - 1)  # so that the shift rounds to the nearest, and not down
    stored = (bits - offset + half) >> shift
    return stored.clip(0, np.iinfo(dtype).max).astype(dtype)


def unpack_scales(scales: NDArray) -> NDArray[np.float32]:
    """The simple layouts store their scales as ordinary floats, which need no unpacking."""
    if scales.dtype.name not in SCALE_FORMATS:
        return scales.astype(np.float32)
    shift, offset = SCALE_FORMATS[scales.dtype.name]
    bits = (scales.astype(np.uint32) << shift) + np.uint32(offset)
    return bits.view(np.float32)


def position_layout(count: int, size: int) -> tuple[np.dtype, int, int]:
    """For so many ascending positions below `size`: the type of `indices` that takes least room.

    Also gives the number of blocks, and the bytes of `indices` and `blocks` together.
    """
    layouts = []
    for dtype in map(np.dtype, ("uint8", "uint16", "uint32")):
        blocks = ((size - 1) >> 8 * dtype.itemsize) + 1
        nbytes = count * dtype.itemsize + (blocks + 1) * np.min_scalar_type(count).itemsize
        layouts.append((dtype, blocks, nbytes))
    return min(layouts, key=lambda layout: layout[-1])


def pack_positions(positions: NDArray, size: int) -> Arrays:
    """`indices` has their low bits. A block is a run of positions with the same high bits."""
    dtype, blocks, _ = position_layout(len(positions), size)
    starts = np.searchsorted(positions, np.arange(blocks + 1) << 8 * dtype.itemsize)
    return {
        "indices": positions.astype(dtype),
        "blocks": starts.astype(np.min_scalar_type(len(positions))),
    }


def unpack_positions(indices: NDArray, blocks: NDArray, size: int) -> NDArray[np.int64]:
    bits = 8 * indices.itemsize
    starts = blocks.astype(np.int64)
    if len(starts) != ((size - 1) >> bits) + 2 or starts[0] or starts[-1] != len(indices):
        raise ValueError("its blocks do not match its indices")
    positions = np.repeat(np.arange(len(starts) - 1) << bits, np.diff(starts)) + indices
    if np.any(np.diff(positions, prepend=-1, append=size) <= 0):
        raise ValueError("its indices are out of order")
    return positions
