"""The moment theory: error curves from the classes' means and covariances alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.mixture import Mixture, draw_means
from onebit.datasets.moments import Moments
from onebit.errors import InputError
from onebit.labels.noise import label_counts
from onebit.metrics.curves import mean_and_stderr
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.solvers.penalties import PENALTIES
from onebit.theory.cavity import Cavity, square_root

Columns = dict[str, Floats]
TestSet = tuple[Floats, Integers]

_SEED = 210603791
_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 2**26, 16, 192
_MOST_FEATURES, _MOST_CLASSES, _MOST_ENTRIES = 2000, 100, 5 * 10**7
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
    work = _WORK * (4 if penalty == "l2" else 1 if PENALTIES[penalty].has_path else 0)
    return int(np.clip(work // (k * (d + 10 * k) ** 2), _FEWEST_DRAWS, _MOST_DRAWS))


def mixture_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    most_draws: int = _MOST_DRAWS,
) -> Columns:
    """Each draw has its own means and counts, as each trial has."""
    d, k, rng = mixture.d, mixture.k, np.random.default_rng(_SEED)
    draws = range(min(moment_draws(d, k, penalty), max(most_draws, _FEWEST_DRAWS)))
    first = mixture.gaussians(np.zeros((k, d)), mixture.draw_basis(rng))
    classes = [replace(first, means=draw_means(d, k, mixture.r, rng)) for _ in draws]
    cavity = Cavity(classes, [mixture.draw_counts(rng) for _ in draws], False, rng)
    return _columns(cavity, classes, penalty, lambdas, compressions, np.ones(d, bool), None)


def data_columns(
    moments: Moments,
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    test: TestSet | None,
) -> Columns:
    """Scored on the `test` rows, or else on Gaussians with the same moments."""
    (k, d), rng, sizes = moments.means.shape, np.random.default_rng(_SEED), moments.counts
    # Rows of real data are scored slowly, but their fixed classes make the draws alike.
    draws = range(min(moment_draws(d, k, penalty) // 2 + 2, 32))
    lit = np.asarray(moments.means.any(axis=0) | moments.covariances.any(axis=(0, 1)))
    roots = square_root(moments.covariances[:, lit][:, :, lit])
    classes = Gaussians(moments.means[:, lit], 1.0, sizes / sizes.sum(), roots, np.arange(k))
    noise = moments.c, moments.transition, moments.sampling
    counts = [label_counts(sizes, *noise, rng) for _ in draws]
    cavity = Cavity([classes] * len(draws), counts, moments.intercept, rng)
    return _columns(cavity, [classes] * len(draws), penalty, lambdas, compressions, lit, test)


def _columns(
    cavity: Cavity,
    classes: Sequence[Gaussians],
    penalty: str,
    lambdas: Floats,
    compressions: Sequence[Compression],
    lit: np.ndarray,
    test: TestSet | None,
) -> Columns:
    """Each quantity's mean over the draws and its standard error, or NaN where a λ is left out."""
    from onebit.theory.fixed_points import ridge_weights, sampled_weights

    if penalty == "l2":
        solved = dict(ridge_weights(cavity, lambdas))
    else:
        solved = dict(sampled_weights(cavity, PENALTIES[penalty], lambdas))
    samples, missing = defaultdict(list), np.zeros(cavity.B.shape)
    for draw, (own, centre, shares) in enumerate(
        zip(classes, cavity.centre, cavity.shares, strict=True)
    ):
        W = np.array([solved.get(lam, missing)[draw].T for lam in lambdas])
        if test:
            # A feature that is blank in training has no weight, but may be lit in a test row.
            whole, X = np.zeros((len(W), len(lit), W.shape[2])), test[0]
            whole[:, lit] = W
            if centre.any():
                X = X.copy()
                X[:, lit] -= centre
            measured = on_test_set(whole, X, test[1], shares, compressions)
        else:
            centred, bias = replace(own, means=own.means - centre), shares if shares.any() else None
            measured = on_mixture(W, centred, compressions, draw=draw, bias=bias)
        for name, values in measured.items():
            samples[name].append(np.where(np.isin(lambdas, list(solved)), values, np.nan))
    columns = {}
    for name, rows in samples.items():
        columns[name], columns[f"{name}_stderr"], _ = mean_and_stderr(np.array(rows))
    return columns
