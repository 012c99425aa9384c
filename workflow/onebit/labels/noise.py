"""Flips of labels: independent (eq. 1), or in exact counts as in the proofs."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Labels
from onebit.common.checks import checked_shares, has_length, is_number
from onebit.errors import InputError

Sampling = Literal["iid", "balanced"]
# Row a has the shares of the labels that class a is given.
Transition = tuple[tuple[float, ...], ...]


def check_corruption(c: float, k: int) -> None:
    if not (is_number(c) and 0 <= c < (k - 1) / k):
        raise InputError(
            f"c must be from 0 to below (k−1)/k = {1 - 1 / k:.6g} for {k} classes; got {c!r}"
        )


def checked_noise(c: float, transition: object, sampling: str, k: int) -> Transition | None:
    """Check how labels are corrupted, and return any transition matrix as tuples."""
    check_corruption(c, k)
    if sampling not in ("iid", "balanced"):
        raise InputError(f"sampling must be iid or balanced; got {sampling!r}")
    if transition is None:
        return None
    if c:
        raise InputError("transition takes the place of c, so give only one of them")
    if not has_length(transition, k):
        raise InputError(
            f"transition must have a row for each of the {k} classes; got {transition!r}"
        )
    return tuple(checked_shares("each row of transition", row, k) for row in transition)


def equal_sizes(n: int, k: int) -> Labels:
    return n // k + (np.arange(k) < n % k)


def apportion(n: int, shares: ArrayLike, sampling: str, rng: np.random.Generator) -> Labels:
    """Counts that sum to n: drawn, or else as near to the shares as whole numbers can be."""
    if sampling == "iid":
        return rng.multinomial(n, np.asarray(shares, float))
    counts, remainders = np.divmod(n * np.asarray(shares, float), 1)
    counts[np.argsort(-remainders, kind="stable")[: n - int(counts.sum())]] += 1
    return counts.astype(np.int64)


def flips_per_class(sizes: Labels, c: float) -> Labels:
    """round(c · class size); classes as equal as n allows all get round(c·n/k)."""
    size = sizes.mean() if np.ptp(sizes) <= 1 else sizes
    return np.minimum(np.rint(c * size).astype(np.int64), sizes)


def corrupted_share(n: int, k: int, c: float) -> float:
    """Give the share of labels that `balanced` sampling really corrupts.

    Each class has a whole number of flips, so the share can differ from c.

    Parameters
    ----------
    n, k : int
        The numbers of training rows and of classes.
    c : float
        The share that was asked for.

    Returns
    -------
    float
        The number of flipped labels over n.

    Examples
    --------
    >>> from onebit.datasets.mixture import corrupted_share
    >>> corrupted_share(n=50, k=5, c=0.33)
    0.3
    """
    return int(flips_per_class(equal_sizes(n, k), c).sum()) / n


def check_rounded_corruption(n: int, k: int, c: float) -> None:
    """Exact counts can round c up to where the labels say nothing."""
    share = corrupted_share(n, k, c)
    chance = 1 - 1 / k
    if share >= chance - 1e-12:
        raise InputError(
            f"c = {c:g} rounds to {share:.4g} of {n} labels, "
            f"but must be below (k−1)/k = {chance:.4g}"
        )


def corrupt(labels: Labels, k: int, c: float, sampling: str, rng: np.random.Generator) -> Labels:
    """Give a share c of the rows another class's label."""
    if sampling == "iid":
        # The same numbers are drawn for any c, so a larger c only adds flips.
        flipped = rng.random(len(labels)) < c
        shifts = rng.integers(1, k, len(labels))
        return (labels + flipped * shifts) % k
    # All classes share one cycle of shifts, so equal classes gain exactly what they lose.
    shifts = rng.permutation(np.arange(1, k))
    noisy = labels.copy()
    for label, flips in enumerate(flips_per_class(np.bincount(labels, minlength=k), c)):
        rows = rng.permutation(np.flatnonzero(labels == label))[:flips]
        noisy[rows] = (label + np.resize(shifts, flips)) % k
    return noisy


def relabel(
    labels: Labels, transition: Transition, sampling: str, rng: np.random.Generator
) -> Labels:
    """Give the rows of class a the labels in the shares of row a of `transition`."""
    noisy = labels.copy()
    for label, shares in enumerate(transition):
        rows = rng.permutation(np.flatnonzero(labels == label))
        counts = apportion(len(rows), shares, sampling, rng)
        noisy[rows] = np.repeat(np.arange(len(shares)), counts)
    return noisy


def label_counts(
    sizes: Labels, c: float, transition: ArrayLike | None, sampling: str, rng: np.random.Generator
) -> Labels:
    """The rows of each class (k) with each label (k), as `corrupt` or `relabel` gives them."""
    k = len(sizes)
    if transition is not None:
        rows = zip(sizes, np.asarray(transition), strict=True)
        return np.array([apportion(size, shares, sampling, rng) for size, shares in rows])
    if sampling == "iid":
        return rng.multinomial(sizes, np.where(np.eye(k), 1 - c, c / (k - 1)))
    flips = flips_per_class(sizes, c)
    counts = np.diag(sizes - flips)
    classes = np.arange(k)
    for turn, shift in enumerate(rng.permutation(np.arange(1, k))):
        counts[classes, (classes + shift) % k] = flips // (k - 1) + (turn < flips % (k - 1))
    return counts
