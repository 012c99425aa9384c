"""The error and the margin of given weights on a Gaussian mixture, without a test sample."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats, Integers
from onebit.datasets.gaussians import Gaussians
from onebit.errors import InputError

# Conditioning costs k³ a point and sampling k; near this k they take the same time.
_MOST_CLASSES_TO_CONDITION = 12
_LATTICE, _SMALL_LATTICE = (127, 12), (13, 2)  # points, and their generator
_SAMPLED_SCORES = 2**19
_FEW_POINTS = 512


def gmm_error(W: ArrayLike, means: ArrayLike, sigma: float) -> float:
    """Eqs. 7 and 8: the error of W (d, k) on equally likely classes N(means[ℓ], σ²I).

    Accurate to 1% of its value however small that is. Tied scores share the credit evenly.

    >>> round(gmm_error(np.eye(2), means=2 * np.eye(2), sigma=1), 3)
    0.079
    """
    if np.ndim(W) != 2:
        raise InputError(f"W must be (d, k); got {np.shape(W)}")
    return float(gmm_errors(W, means, sigma))


def gmm_errors(Ws: ArrayLike, means: ArrayLike, sigma: float, draw: int | None = None) -> Floats:
    """`gmm_error` of each matrix in Ws (..., d, k).

    For an average over many draws, give each its number: it then gets a few points of its own.
    """
    W, centres = _scaled_scores(Ws, means, sigma)
    *leading, d, k = W.shape
    errors = _missed(centres.reshape(-1, k, k), W.reshape(-1, d, k), draw, np.arange(k))
    return weighted(errors, np.full(k, 1 / k)).reshape(leading)


def weighted(errors: Floats, shares: Floats) -> Floats:
    """The mean over classes, measured from the least so that equal errors stay exact."""
    least = errors.min(axis=-1)
    return np.asarray(least + (errors - least[..., None]) @ shares)


def class_errors(
    W: Floats, classes: Gaussians, bias: Floats | None = None, draw: int | None = None
) -> Floats:
    """(L, k): each class's error, for weights (L, d, k) and any bias (k)."""
    centres = (classes.means @ W + (0 if bias is None else bias)) / classes.sigmas[:, None]
    errors = np.empty(centres.shape[:2])
    for group, root in enumerate([None] if classes.roots is None else classes.roots):
        spread = W if root is None else root.T @ W
        if bias is not None:  # equal columns tie only if their biases do
            apart = np.broadcast_to(1e-9 * np.stack([bias, bias**2]), (len(W), 2, len(bias)))
            spread = np.concatenate([spread, apart], axis=1)
        size = np.abs(spread).max(axis=(1, 2), keepdims=True).clip(1e-150)
        members = np.flatnonzero(classes.groups == group)
        errors[:, members] = _missed(centres / size, spread / size, draw, members)
    return errors


def _missed(centres: Floats, spread: Floats, draw: int | None, classes: Integers) -> Floats:
    """These classes' errors, if their scores are their rows of `centres` + z·`spread`."""
    from onebit.metrics import orthant

    # Unlike WᵀW, the QR factor keeps close columns apart.
    roots, k = np.linalg.qr(spread, mode="r"), spread.shape[-1]
    beaten, tied = np.empty((2, len(roots), k))
    points = _lattice(k, draw) if k <= _MOST_CLASSES_TO_CONDITION else _normal_sample(k, draw)
    for i, (centre, root) in enumerate(zip(centres, roots, strict=True)):
        distance, group = orthant.distances(np.ascontiguousarray(root.T))
        if k <= _MOST_CLASSES_TO_CONDITION:
            beaten[i] = orthant.beaten_by_conditioning(centre, distance, group, points, classes)
        else:
            noise = points[:, : len(root)] @ root
            beaten[i] = orthant.beaten_by_sampling(centre, distance, group, noise, classes)
        tied[i] = np.bincount(group)[group]
    return ((tied - 1 + beaten) / tied)[:, classes]


def gmm_margin(W: ArrayLike, means: ArrayLike, sigma: float) -> Floats:
    """Eq. 9 over all pairs: mean μ_ℓᵀ(w_ℓ − w_ℓ′) over σ times the r.m.s. of ‖w_ℓ − w_ℓ′‖.

    W is (..., d, k). The margin is 0 when all columns are equal.
    """
    W, centres = _scaled_scores(W, means, sigma)
    k = W.shape[-1]
    lead = np.trace(centres, axis1=-2, axis2=-1) - centres.sum(axis=(-2, -1)) / k
    # Measured from the first column, so that equal columns leave exact zeros.
    offsets = W - W[..., :1]
    scatter = np.sum(offsets**2, axis=(-2, -1)) - np.sum((offsets @ np.ones(k)) ** 2, axis=-1) / k
    spread = np.sqrt(2 * (k - 1) * scatter)
    return np.divide(lead, spread, out=np.zeros_like(spread), where=spread > 0)[()]


def _scaled_scores(W: ArrayLike, means: ArrayLike, sigma: float) -> tuple[Floats, Floats]:
    """Checked weights with largest magnitude 1, and each class's mean scores in units of σ."""
    W, means = np.asarray(W, dtype=float), np.asarray(means, dtype=float)
    if W.ndim < 2 or means.shape != W.shape[:-3:-1] or means.shape[0] < 2 or means.size == 0:
        raise InputError(
            f"W must be (..., d, k) and means (k, d), with k ≥ 2; got {W.shape} and {means.shape}"
        )
    if not 0 < sigma < np.inf:
        raise InputError(f"sigma must be positive and finite; got {sigma}")
    size = np.abs(W).max(axis=(-2, -1), keepdims=True)
    if not (np.isfinite(size).all() and np.isfinite(means).all()):
        raise InputError("W and means must be finite")
    W = W / np.where(size > 0, size, 1)
    return W, means @ W / sigma


@lru_cache(maxsize=2)
def _lattice(k: int, draw: int | None) -> Floats:
    """For each class a differently shifted Korobov lattice, folded: (k, points, k − 2)."""
    count, generator = _LATTICE if draw is None else _SMALL_LATTICE
    steps = [pow(generator, axis, count) for axis in range(k - 2)]
    shifts = np.random.default_rng(draw or 0).random((k, 1, k - 2))
    points = (np.outer(np.arange(count), steps) / count + shifts) % 1
    return np.abs(2 * points - 1)


@lru_cache(maxsize=2)
def _normal_sample(k: int, draw: int | None) -> Floats:
    """Standard normals (points, k): many fixed quasi-random ones, or a few for one draw."""
    if draw is not None:
        return np.random.default_rng(draw).standard_normal((_FEW_POINTS, k))
    from scipy.special import ndtri
    from scipy.stats import qmc

    doublings = max(round(np.log2(_SAMPLED_SCORES / k)), 12)
    # Half a cell keeps the points off 0, whose quantile is infinite.
    return ndtri(qmc.Sobol(k, bits=30, seed=0).random_base2(doublings) + 2.0**-31)
