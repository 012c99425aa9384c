"""Classes and flips of labels: independent (eq. 1), or in exact counts as in the proofs."""

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]


def equal_sizes(n: int, k: int) -> Labels:
    return n // k + (np.arange(k) < n % k)


def class_sizes(n: int, k: int, sampling: str, rng: np.random.Generator) -> Labels:
    return rng.multinomial(n, np.full(k, 1 / k)) if sampling == "iid" else equal_sizes(n, k)


def flips_per_class(sizes: Labels, c: float) -> Labels:
    """round(c · class size); classes as equal as n allows all get round(c·n/k)."""
    size = sizes.mean() if np.ptp(sizes) <= 1 else sizes
    return np.minimum(np.rint(c * size).astype(np.int64), sizes)


def corrupt(labels: Labels, k: int, c: float, sampling: str, rng: np.random.Generator) -> Labels:
    """Give a share c of the rows another class's label."""
    if sampling == "iid":
        # The same numbers are drawn for any c, so a larger c only adds flips.
        flipped, shifts = rng.random(len(labels)) < c, rng.integers(1, k, len(labels))
        return (labels + flipped * shifts) % k
    # All classes share one cycle of shifts, so equal classes gain exactly what they lose.
    shifts = rng.permutation(np.arange(1, k))
    noisy = labels.copy()
    for label, flips in enumerate(flips_per_class(np.bincount(labels, minlength=k), c)):
        rows = rng.permutation(np.flatnonzero(labels == label))[:flips]
        noisy[rows] = (label + np.resize(shifts, flips)) % k
    return noisy


def draw_counts(n: int, k: int, c: float, sampling: str, rng: np.random.Generator) -> Labels:
    """The rows of each class (k) with each label (k), as `corrupt` gives them, for any n."""
    sizes = class_sizes(n, k, sampling, rng)
    if sampling == "iid":
        return rng.multinomial(sizes, np.where(np.eye(k), 1 - c, c / (k - 1)))
    flips = flips_per_class(sizes, c)
    counts, classes = np.diag(sizes - flips), np.arange(k)
    for turn, shift in enumerate(rng.permutation(np.arange(1, k))):
        counts[classes, (classes + shift) % k] = flips // (k - 1) + (turn < flips % (k - 1))
    return counts
