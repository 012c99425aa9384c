"""Classes and flips of labels: independent (eq. 1), or in exact counts as in the proofs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.datasets.parameters import Mixture

Labels = NDArray[np.int64]


def equal_sizes(n: int, k: int) -> Labels:
    return n // k + (np.arange(k) < n % k)


def _apportion(n: int, shares: ArrayLike, sampling: str, rng: np.random.Generator) -> Labels:
    """Counts that sum to n: drawn, or else as near to the shares as whole numbers can be."""
    if sampling == "iid":
        return rng.multinomial(n, np.asarray(shares, float))
    counts, remainders = np.divmod(n * np.asarray(shares, float), 1)
    counts[np.argsort(-remainders, kind="stable")[: n - int(counts.sum())]] += 1
    return counts.astype(np.int64)


def class_sizes(mixture: Mixture, rng: np.random.Generator) -> Labels:
    shares = mixture.priors or np.full(mixture.k, 1 / mixture.k)
    return _apportion(mixture.n, shares, mixture.sampling, rng)


def relabel(labels: Labels, transition: Any, sampling: str, rng: np.random.Generator) -> Labels:
    """Give the rows of class a the labels in the shares of row a of `transition`."""
    noisy = labels.copy()
    for label, shares in enumerate(transition):
        rows = rng.permutation(np.flatnonzero(labels == label))
        noisy[rows] = np.repeat(
            np.arange(len(shares)), _apportion(len(rows), shares, sampling, rng)
        )
    return noisy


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


def draw_counts(mixture: Mixture, rng: np.random.Generator) -> Labels:
    sizes = class_sizes(mixture, rng)
    return label_counts(sizes, mixture.c, mixture.transition, mixture.sampling, rng)


def label_counts(
    sizes: Labels, c: float, transition: Any, sampling: str, rng: np.random.Generator
) -> Labels:
    """The rows of each class (k) with each label (k), as `corrupt` or `relabel` gives them."""
    k = len(sizes)
    if transition is not None:
        rows = zip(sizes, transition, strict=True)
        return np.array([_apportion(size, shares, sampling, rng) for size, shares in rows])
    if sampling == "iid":
        return rng.multinomial(sizes, np.where(np.eye(k), 1 - c, c / (k - 1)))
    flips = flips_per_class(sizes, c)
    counts, classes = np.diag(sizes - flips), np.arange(k)
    for turn, shift in enumerate(rng.permutation(np.arange(1, k))):
        counts[classes, (classes + shift) % k] = flips // (k - 1) + (turn < flips % (k - 1))
    return counts
