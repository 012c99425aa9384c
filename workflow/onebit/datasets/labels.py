"""Label corruption, by exact counts as in the paper's proofs."""

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]


def flips_per_class(sizes: Labels, c: float) -> Labels:
    """round(c · class size); classes as equal as n allows all get round(c·n/k)."""
    size = sizes.mean() if np.ptp(sizes) <= 1 else sizes
    return np.minimum(np.rint(c * size).astype(np.int64), sizes)


def corrupt(labels: Labels, k: int, c: float, rng: np.random.Generator) -> Labels:
    """Relabel a share c of each class, at random and evenly over the other classes."""
    # All classes share one cycle of shifts, so equal classes gain exactly what they lose.
    shifts = rng.permutation(np.arange(1, k))
    noisy = labels.copy()
    for label, flips in enumerate(flips_per_class(np.bincount(labels, minlength=k), c)):
        rows = rng.permutation(np.flatnonzero(labels == label))[:flips]
        noisy[rows] = (label + np.resize(shifts, flips)) % k
    return noisy
