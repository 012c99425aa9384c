"""The error and the margin of given weights on a Gaussian mixture, without a test sample."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats, Integers, by_class
from onebit.datasets.gaussians import Gaussians
from onebit.errors import InputError

# Conditioning costs k³ a point and sampling k; near this k they take the same time.
_MOST_CLASSES_TO_CONDITION = 12
# The number of points, and their generator.
_LATTICE = (127, 12)
_SMALL_LATTICE = (16, 3)
_SAMPLED_SCORES = 2**19
_FEW_POINTS = 512


def gmm_error(W: ArrayLike, means: ArrayLike, sigma: float) -> float:
    """Compute the error of given weights on a Gaussian mixture, by eqs. 7 and 8.

    It is an integral, so it needs no test rows, and is accurate to 1% of its value however small
    that is. If the true class ties with others for the highest score, they share the credit evenly.

    Parameters
    ----------
    W : array of shape (d, k)
        The weights, with a column for each class.
    means : array of shape (k, d)
        The means of the classes, which are equally likely.
    sigma : float
        The standard deviation of the noise, whose covariance is σ²I.

    Returns
    -------
    float
        The probability that a new row is misclassified.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.metrics import gmm_error
    >>> round(gmm_error(np.eye(2), means=2 * np.eye(2), sigma=1), 3)
    0.079
    """
    if np.ndim(W) != 2:
        raise InputError(f"W must be (d, k); got {np.shape(W)}")
    return float(gmm_errors(W, means, sigma))


def gmm_errors(Ws: ArrayLike, means: ArrayLike, sigma: float, draw: int | None = None) -> Floats:
    """Compute `gmm_error` for many weight matrices at once.

    Parameters
    ----------
    Ws : array of shape (..., d, k)
        The weights, such as those of a `Solution`.
    means, sigma
        As for `gmm_error`.
    draw : int, optional
        Integrate on a few points that this number seeds. That is faster and rougher, and is meant
        for an average over many random draws, each with its own number.

    Returns
    -------
    ndarray of shape (...)
        The error of each matrix.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.metrics import gmm_errors
    >>> gmm_errors([np.eye(2), np.zeros((2, 2))], means=2 * np.eye(2), sigma=1).round(3).tolist()
    [0.079, 0.5]
    """
    W, means = _checked(Ws, means, sigma)
    *leading, d, k = W.shape
    errors = class_errors(W.reshape(-1, d, k), Gaussians(means, sigma), draw=draw)
    return weighted(errors, np.full(k, 1 / k)).reshape(leading)


def weighted(errors: Floats, shares: Floats) -> Floats:
    """The mean over classes, measured from the least so that equal errors stay exact."""
    least = errors.min(axis=-1)
    return np.asarray(least + (errors - least[..., None]) @ shares)


def class_errors(
    W: Floats, classes: Gaussians, bias: Floats | None = None, draw: int | None = None
) -> Floats:
    """(L, k): each class's error, for weights (L, d, k) and any bias (k).

    For an average over many draws, give each its number: it then gets a few points of its own.
    """
    columns = by_class(W)
    centres = _centres(columns, classes.means)
    if bias is not None:
        centres += bias
    centres /= classes.sigmas[:, None]
    errors = np.empty(centres.shape[:2])
    for group, root in enumerate([None] if classes.roots is None else classes.roots):
        spread = columns if root is None else columns @ root
        if bias is not None:
            # Equal columns tie only if their biases do. Two tiny coordinates set the others apart.
            apart = np.broadcast_to(1e-9 * np.c_[bias, bias**2], (len(W), len(bias), 2))
            spread = np.concatenate([spread, apart], axis=2)
        members = np.flatnonzero(classes.groups == group)
        errors[:, members] = _missed(centres, spread, draw, members)
    return errors


def _centres(columns: Floats, means: Floats) -> Floats:
    """[L, a, j]: the mean score of column j on class a."""
    return (
        (columns.reshape(-1, columns.shape[2]) @ means.T).reshape(len(columns), -1, len(means)).mT
    )


def _missed(centres: Floats, spread: Floats, draw: int | None, classes: Integers) -> Floats:
    """These classes' errors, if their scores are their rows of `centres` + `spread`·z."""
    from onebit.metrics import orthant

    k = spread.shape[1]
    if k > _MOST_CLASSES_TO_CONDITION:
        # Unlike WᵀW, the QR factor keeps close columns apart.
        spread = by_class(np.asarray(np.linalg.qr(spread.mT, mode="r")))
    distances, groups, units = orthant.distances(spread)
    centres = np.divide(centres, units[:, None, None], order="C")
    if k <= _MOST_CLASSES_TO_CONDITION:
        points = _lattice(k, draw)
        beaten = orthant.beaten_by_conditioning(centres, distances, groups, points, classes)
    else:
        points = _normal_sample(k, draw)[:, : spread.shape[2]]
        beaten = np.empty(groups.shape)
        for i, (root, unit) in enumerate(zip(spread, units, strict=True)):
            noise = points @ (root.T / unit)
            beaten[i] = orthant.beaten_by_sampling(
                centres[i], distances[i], groups[i], noise, classes
            )
    tied = (groups[:, classes, None] == groups[:, None, :]).sum(axis=2)
    return np.asarray((tied - 1 + beaten[:, classes]) / tied)


def margins(W: Floats, means: Floats, sigma: float) -> Floats:
    """Eq. 9 over all pairs: mean μ_ℓᵀ(w_ℓ − w_ℓ′) over σ times the r.m.s. of ‖w_ℓ − w_ℓ′‖.

    W is (L, d, k). The margin is 0 when all columns are equal.
    """
    from onebit.metrics import orthant

    k = W.shape[2]
    columns = by_class(W)
    distances, _, units = orthant.distances(columns)
    lead = columns.reshape(len(W), -1) @ (means - means.mean(axis=0)).ravel() / (units * sigma)
    spread = np.sqrt((k - 1) / k * np.sum(distances**2, axis=(1, 2)))
    return np.divide(lead, spread, out=np.zeros_like(spread), where=spread > 0)


def _checked(W: ArrayLike, means: ArrayLike, sigma: float) -> tuple[Floats, Floats]:
    """The weights, with largest magnitude 1, and the means."""
    W = np.asarray(W, dtype=float)
    means = np.asarray(means, dtype=float)
    if W.ndim < 2 or means.shape != W.shape[:-3:-1] or means.shape[0] < 2 or means.size == 0:
        raise InputError(
            f"W must be (..., d, k) and means (k, d), with k ≥ 2; got {W.shape} and {means.shape}"
        )
    if not 0 < sigma < np.inf:
        raise InputError(f"sigma must be positive and finite; got {sigma}")
    size = np.abs(W).max(axis=(-2, -1), keepdims=True)
    if not (np.isfinite(size).all() and np.isfinite(means).all()):
        raise InputError("W and means must be finite")
    return W / np.where(size > 0, size, 1), means


@lru_cache(maxsize=256)
def _lattice(k: int, draw: int | None) -> Floats:
    """For each class a differently shifted Korobov lattice, folded: (k, k − 2, points)."""
    count, generator = _LATTICE if draw is None else _SMALL_LATTICE
    steps = [pow(generator, axis, count) for axis in range(k - 2)]
    shifts = np.random.default_rng(draw or 0).random((k, 1, k - 2))
    points = (np.outer(np.arange(count), steps) / count + shifts) % 1
    return np.ascontiguousarray(np.abs(2 * points - 1).mT)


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
