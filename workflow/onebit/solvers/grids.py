"""λ grids: the `auto` range of a penalty, and the points that CVXPY checks."""

from statistics import NormalDist

import numpy as np

from onebit.common.arrays import Floats
from onebit.datasets.mixture import Mixture
from onebit.errors import InputError
from onebit.solvers.penalties import PENALTIES, Penalty

AUTO_POINTS = 40
_FEW_QUANTILES = 100_000  # a loop over these takes less time than importing SciPy


def log_grid(low: float, high: float, points: int, digits: int = 12) -> list[float]:
    """Rounded, so that 10 is 10 and a grid is the same on every machine."""
    return sorted({float(f"{value:.{digits}g}") for value in np.geomspace(low, high, points)})


def auto_grid(penalty: Penalty, XtY: Floats, trace: float, rank: int) -> list[float]:
    """From just past λ_max down; for a penalty that has none, across the Gram spectrum.

    The trace of the Gram matrix bounds its largest eigenvalue, and over `rank` is their mean.
    """
    if not XtY.any():
        raise InputError("No feature varies with the labels, so there is nothing to learn.")
    lambda_max = float(np.max(penalty.lambda_max(XtY)))
    if np.isinf(lambda_max):
        return log_grid(1e-4 * trace / rank, 10 * trace, AUTO_POINTS, digits=4)
    return log_grid(lambda_max / 10**penalty.decades, 1.4 * lambda_max, AUTO_POINTS, digits=4)


def mixture_grid(penalty: Penalty, mixture: Mixture) -> list[float]:
    """`auto_grid` of a typical draw: the entries of XᵀY_ℓ are normal, so take their quantiles."""
    d = mixture.d
    n = mixture.n
    k = mixture.k
    r = mixture.r
    c = mixture.c
    sigma = float(np.sqrt(np.mean(np.square(mixture.sigma))))
    # m rows have the label, and `purity` is the chance that two of them are of the same class.
    m = mixture.m
    purity = (1 - c) ** 2 + c**2 / (k - 1)
    if mixture.priors or mixture.transition:
        flips = mixture.transition or np.where(np.eye(k), 1 - c, c / (k - 1))
        rows = n * np.array(mixture.priors or [1 / k])[:, None] * flips
        commonest = rows[:, rows.sum(axis=0).argmax()]
        m = commonest.sum()
        purity = commonest @ commonest / commonest.sum() ** 2
    if mixture.sampling == "iid":
        m += 2 * np.sqrt(m)  # the commonest label sets λ_max
    overlap = r + (1 - r) * purity
    XtY = np.sqrt(m**2 * overlap + m * sigma**2) * _normal_quantiles(d)[:, None]
    return auto_grid(penalty, XtY, trace=n * d * (1 + sigma**2), rank=min(n, d))


def _normal_quantiles(count: int) -> Floats:
    shares = (np.arange(count) + 0.75) / (count + 1)
    if count <= _FEW_QUANTILES:
        return np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])
    from scipy.special import ndtri

    return ndtri(shares, out=shares)


def check_point(penalty: str, XtY: Floats, lambdas: Floats, position: float) -> float:
    """The grid's λ at `position`, from 0 to 1, among those where the solution is worth checking.

    That is below λ_max and, if the grid allows, above 1e-4·λ_max, where CVXPY is most accurate.
    """
    lambda_max = PENALTIES[penalty].lambda_max(XtY).min()
    below = lambdas[lambdas < lambda_max]
    accurate = below[below >= 1e-4 * lambda_max]
    if len(accurate):
        pool = accurate
    elif len(below):
        pool = below
    else:
        pool = lambdas
    return float(pool[int(position * len(pool))])
