"""Rounding to a few levels. Each row of `rows` holds all the weights of one λ."""

from functools import cache

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.jit import kernel

_BINS = 1024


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


def round_to_levels(rows: Floats, levels: int) -> Floats:
    """Round to so many evenly spaced levels, with each row's step of least squared error."""
    top = (levels - 1) / 2
    # On a histogram of the magnitudes, many steps can be tried at little cost.
    largest = np.abs(rows).max(axis=1).clip(1e-300)
    counts, sums = _histograms(rows, largest, _BINS)
    candidates = _candidate_levels(top)
    # For weights w and their levels q, the best step is w·q/q·q. It lowers the squared error by
    # (w·q)²/q·q.
    overlap = sums @ candidates
    norm = (counts @ candidates**2).clip(1e-300)
    best = np.argmax(overlap**2 / norm, axis=1)
    steps = (overlap / norm)[np.arange(len(rows)), best]
    return _nearest_levels(rows, steps, top)


@cache
def _candidate_levels(top: float) -> Floats:
    """(bins, candidates): the level of each bin's magnitude, under each step that is tried."""
    magnitudes = (np.arange(_BINS + 1)[:, None] + 0.5) / _BINS
    return _nearest_levels(magnitudes * top * np.geomspace(0.9, 30, 48), np.ones(_BINS + 1), top)


@kernel
def _histograms(rows: Floats, largest: Floats, bins: int) -> tuple[Floats, Floats]:
    """The count and the sum of each row's magnitudes, in even bins from 0 to its `largest`."""
    counts = np.zeros((len(rows), bins + 1))
    sums = np.zeros((len(rows), bins + 1))
    for i in range(len(rows)):
        scale = bins / largest[i]
        for j in range(rows.shape[1]):
            place = min(np.uint64(abs(rows[i, j]) * scale), np.uint64(bins))
            counts[i, place] += 1
            sums[i, place] += abs(rows[i, j])
    return counts, sums


@kernel
def _nearest_levels(rows: Floats, steps: Floats, top: float) -> Floats:
    """Each weight becomes the nearest of −top, 1 − top, …, top times its row's step."""
    rounded = np.empty(rows.shape)
    for i in range(len(rows)):
        step = steps[i]
        divisor = max(step, 1e-300)
        for j in range(rows.shape[1]):
            level = np.floor(rows[i, j] / divisor + (top + 0.5)) - top
            rounded[i, j] = min(max(level, -top), top) * step
    return rounded
