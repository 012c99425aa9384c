"""Compiled passes over weights. Each row of `rows` holds all the weights of one λ."""

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.jit import kernel


@kernel
def scaled_signs(rows: Floats) -> Floats:
    """Each weight becomes ± the mean magnitude of its row; a zero weight becomes positive."""
    count, size = rows.shape
    signs = np.empty((count, size))
    for i in range(count):
        total = 0.0
        for j in range(size):
            total += abs(rows[i, j])
        for j in range(size):
            signs[i, j] = -total / size if rows[i, j] < 0 else total / size
    return signs


@kernel
def histograms(rows: Floats, largest: Floats, bins: int) -> tuple[Floats, Floats]:
    """The count and the sum of each row's magnitudes, in even bins from 0 to its `largest`."""
    counts, sums = np.zeros((len(rows), bins + 1)), np.zeros((len(rows), bins + 1))
    for i in range(len(rows)):
        scale = bins / largest[i]
        for j in range(rows.shape[1]):
            place = min(np.uint64(abs(rows[i, j]) * scale), np.uint64(bins))
            counts[i, place] += 1
            sums[i, place] += abs(rows[i, j])
    return counts, sums


@kernel
def nearest_levels(rows: Floats, steps: Floats, top: float) -> Floats:
    """Each weight becomes the nearest of −top, 1 − top, …, top times its row's step."""
    rounded = np.empty(rows.shape)
    for i in range(len(rows)):
        step, divisor = steps[i], max(steps[i], 1e-300)
        for j in range(rows.shape[1]):
            level = np.floor(rows[i, j] / divisor + (top + 0.5)) - top
            rounded[i, j] = min(max(level, -top), top) * step
    return rounded
