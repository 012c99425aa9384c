"""The moment theory: error curves from the classes' means and covariances alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.mixture import Mixture, draw_means
from onebit.datasets.moments import Moments
from onebit.errors import InputError
from onebit.labels.noise import label_counts
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.solvers.penalties import PENALTIES
from onebit.theory.cavity import Cavity, square_root
from onebit.theory.draws import Columns, affordable_draws, mean_columns

TestSet = tuple[Floats, Integers]

_SEED = 210603791
_WORK = 2**26
_FEWEST_DRAWS = 16
_MOST_DRAWS = 192
_MOST_DATA_DRAWS = 32
_MOST_FEATURES = 2000
_MOST_CLASSES = 100
_MOST_ENTRIES = 5 * 10**7
LIMITS = f"d ≤ {_MOST_FEATURES:,}, k ≤ {_MOST_CLASSES} and k·d² ≤ {_MOST_ENTRIES:,}"


def moments_fit(d: int, k: int) -> bool:
    """Whether the theory's d × d matrices are small enough."""
    return d <= _MOST_FEATURES and k <= _MOST_CLASSES and k * d * d <= _MOST_ENTRIES


def moment_draws(d: int, k: int, penalty: str) -> int:
    """The draws behind each prediction: fewer when a draw is costly."""
    if penalty not in PENALTIES or not PENALTIES[penalty].has_moment_theory:
        known = ", ".join(name for name, each in PENALTIES.items() if each.has_moment_theory)
        raise InputError(f"penalty must be one of {known}; got {penalty!r}")
    if not moments_fit(d, k):
        raise InputError(f"the moment theory needs {LIMITS}; got d = {d:,} and k = {k}")
    if PENALTIES[penalty].dual_is_quadratic:
        work = 4 * _WORK  # ridge has a closed form
    elif PENALTIES[penalty].has_path:
        work = _WORK
    else:
        return _FEWEST_DRAWS  # each column of each draw goes through CVXPY
    return affordable_draws(work, k * (d + 10 * k) ** 2, _FEWEST_DRAWS, _MOST_DRAWS)


def mixture_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    most_draws: int = _MOST_DRAWS,
) -> Columns:
    """Each draw has its own means and counts, as each trial has."""
    d, k = mixture.d, mixture.k
    draws = min(moment_draws(d, k, penalty), max(most_draws, _FEWEST_DRAWS))
    rng = np.random.default_rng(_SEED)
    noise = mixture.gaussians(np.zeros((k, d)), mixture.draw_basis(rng))
    classes = [replace(noise, means=draw_means(d, k, mixture.r, rng)) for _ in range(draws)]
    counts = [mixture.draw_counts(rng) for _ in range(draws)]
    cavity = Cavity(classes, counts, intercept=False, rng=rng)
    return _columns(cavity, classes, penalty, lambdas, compressions, np.ones(d, bool), None)


def data_columns(
    moments: Moments,
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    test: TestSet | None,
) -> Columns:
    """Scored on the `test` rows, or else on Gaussians with the same moments."""
    k, d = moments.means.shape
    sizes = moments.counts
    # Rows of real data are scored slowly, but their fixed classes make the draws alike.
    draws = min(moment_draws(d, k, penalty) // 2 + 2, _MOST_DATA_DRAWS)
    rng = np.random.default_rng(_SEED)
    nonzero = np.asarray(moments.means.any(axis=0) | moments.covariances.any(axis=(0, 1)))
    roots = square_root(moments.covariances[:, nonzero][:, :, nonzero])
    gaussians = Gaussians(moments.means[:, nonzero], 1.0, sizes / sizes.sum(), roots, np.arange(k))
    classes = [gaussians] * draws
    counts = [
        label_counts(sizes, moments.c, moments.transition, moments.sampling, rng)
        for _ in range(draws)
    ]
    cavity = Cavity(classes, counts, moments.intercept, rng)
    return _columns(cavity, classes, penalty, lambdas, compressions, nonzero, test)


def _columns(
    cavity: Cavity,
    classes: Sequence[Gaussians],
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    nonzero_features: NDArray[np.bool_],
    test: TestSet | None,
) -> Columns:
    """Each quantity's mean over the draws and its standard error, or NaN where a λ is left out.

    `cavity` and `classes` have only the features that are not always zero in training.
    """
    from onebit.theory.fixed_points import ridge_weights, sampled_weights

    if PENALTIES[penalty].dual_is_quadratic:
        solved = dict(ridge_weights(cavity, lambdas))
    else:
        solved = dict(sampled_weights(cavity, PENALTIES[penalty], lambdas))
    is_solved = np.isin(lambdas, list(solved))
    zeros = np.zeros(cavity.B.shape)
    draws = []
    for draw, gaussians in enumerate(classes):
        W = np.array([solved.get(lam, zeros)[draw].T for lam in lambdas])
        centre = cavity.centre[draw]
        intercept = cavity.shares[draw]
        if test is None:
            centred = replace(gaussians, means=gaussians.means - centre)
            bias = intercept if intercept.any() else None
            measured = on_mixture(W, centred, compressions, draw=draw, bias=bias)
        else:
            X, labels = test
            # A feature that is always zero in training has no weight, but the test rows have it.
            padded = np.zeros((len(W), len(nonzero_features), W.shape[2]))
            padded[:, nonzero_features] = W
            if centre.any():
                X = X.copy()
                X[:, nonzero_features] -= centre
            measured = on_test_set(padded, X, labels, intercept, compressions)
        draws.append({name: np.where(is_solved, each, np.nan) for name, each in measured.items()})
    return mean_columns(draws)
