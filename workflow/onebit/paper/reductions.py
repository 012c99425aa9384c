"""The problems by which the proofs replace eq. 11, solved for two classes beside the real one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from onebit.common.arrays import Floats
from onebit.datasets.mixture import Mixture, draw_means
from onebit.metrics import margin_of, q_k
from onebit.paper.experiments import MIXTURES
from onebit.solvers import solve_path
from onebit.solvers.certificate import TOLERANCE, certify
from onebit.solvers.solve import Solution, pose
from onebit.theory.dual import solve_columns

Problem = tuple[Floats, Floats]
Row = dict[str, str | float]

_SANDWICH = replace(MIXTURES["gmm_600"], sampling="balanced")
# The lemma is exact at any size, and a small one affords more trials.
_LEMMA = replace(_SANDWICH, d=_SANDWICH.d // 3, n=_SANDWICH.n // 3)
_LEMMA_LAMBDAS = {"l2": [1.0, 1e3], "l1": [1.0, 20], "linf": [10, 1e3]}
_SANDWICH_LAMBDAS = {"l2": [1e2, 1e4, 1e5], "l1": [10.0, 50, 150], "linf": [1e3, 1e4, 3e4]}
_LEMMA_TRIALS = 300
_SANDWICH_TRIALS = 80
_SMALL_RHO = 0.01  # times nσ²


def reduced_problems(
    mixture: Mixture, rng: np.random.Generator
) -> tuple[Floats, dict[str, Problem]]:
    """The means, and from one draw: eq. 14, and the upper and lower problems of eq. 16."""
    d = mixture.d
    n = mixture.n
    k = mixture.k
    c = mixture.c
    sigma = mixture.common_sigma
    means = draw_means(d, k, mixture.r, rng)
    noise = rng.normal(scale=sigma, size=(n, d))
    spread = (2 * c - k * c**2 / (k - 1)) / (k - 1)
    s, t = (np.sqrt((k - 2) * spread) + np.array([1, -1]) * np.sqrt(k * spread)) / 2  # eq. 17
    # The rows of F in eq. 15: the class averages, and then a and b.
    F = noise[: k + 2] + np.sqrt(mixture.m) * np.vstack([means, np.zeros((2, d))])
    labels = np.where(np.eye(k, 2), 1 - c, c / (k - 1))
    targets = np.sqrt(mixture.m) * np.vstack([labels, [s, t], [t, s]])
    rest = {
        "reduced": noise[k + 2 :],
        "upper": sigma * np.sqrt(n) * np.eye(d),
        "lower": sigma * np.sqrt(_SMALL_RHO * n) * np.eye(d),
    }
    return means, {
        name: (np.vstack([F, rows]), np.vstack([targets, np.zeros((len(rows), 2))]))
        for name, rows in rest.items()
    }


def reduction_rows(seed: int) -> Iterator[Row]:
    """One row for each check, problem, trial, penalty and λ."""
    rng = np.random.default_rng([seed, 31])
    for trial in range(_LEMMA_TRIALS):
        real = _LEMMA.trial(seed, trial)
        X, Y = real.training()
        yield from _solved("lemma", "original", (X, Y[:, :2]), real.means, _LEMMA_LAMBDAS)
        means, problems = reduced_problems(_LEMMA, rng)
        yield from _solved("lemma", "reduced", problems["reduced"], means, _LEMMA_LAMBDAS)
    for _ in range(_SANDWICH_TRIALS):
        means, problems = reduced_problems(_SANDWICH, rng)
        yield from _solved("sandwich", "reduced", problems["reduced"], means, _SANDWICH_LAMBDAS)
        for name in ("upper", "lower"):
            yield from _solved(
                "sandwich", name, problems[name], means, _SANDWICH_LAMBDAS, solve_bound
            )


def solve_bound(X: Floats, Y: Floats, penalty: str, lambdas: list[float]) -> Solution:
    """`solve_path` for eq. 16, where X is F above √ρ·I, so the dual has only k + 2 unknowns."""
    d = X.shape[1]
    grid = np.array(lambdas, dtype=float)
    shape = (len(grid), Y.shape[1])
    rho = np.full(shape, X[-1, -1] ** 2)
    W = solve_columns(X[:-d], np.zeros((*shape, d)), Y[:-d].T.copy(), rho, grid, penalty).mT
    objective, gap = certify(pose(X, Y, penalty), W, grid)
    if np.abs(gap).max() <= TOLERANCE["path"]:
        return Solution(W, gap, objective)
    return solve_path(X, Y, penalty, lambdas)


def _solved(
    check: str,
    name: str,
    problem: Problem,
    means: Floats,
    grids: dict[str, list[float]],
    solve: Callable[[Floats, Floats, str, list[float]], Solution] = solve_path,
) -> Iterator[Row]:
    for penalty, lambdas in grids.items():
        solution = solve(*problem, penalty, lambdas)
        for lam, W, objective in zip(lambdas, solution.weights, solution.objective, strict=True):
            yield {
                "check": check,
                "problem": name,
                "penalty": penalty,
                "lambda": float(lam),
                "objective": objective.sum(),
                "margin": _margin(W, means),
                "overlap": W[:, 0] @ W[:, 1],
            }


def _margin(W: Floats, means: Floats) -> float:
    """The margin that the error between the first two classes stands for."""
    lead = W[:, 0] - W[:, 1]
    margins = means[:2] @ lead * [1, -1] / (_SANDWICH.common_sigma * np.linalg.norm(lead))
    return float(margin_of(q_k(margins, 2).mean(), 2))
