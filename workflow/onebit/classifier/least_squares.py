"""The paper's three penalties, solved for every fold as candidates beside softmax."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from onebit.classifier.problem import Problem, Stack
from onebit.common.arrays import Floats
from onebit.errors import NumericalError
from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES

Solved = Iterator[tuple[Floats, Floats, Floats]]  # for each model: λ, W (L, d, k) and b (L, k)

_MOST_ROWS, _MOST_VALUES, _MOST_RANK = 10_000, 2 * 10**7, 2100
# Ridge's λ is relative to the rows, and the others' to λ_max.
_GRIDS = {"l2": [1e-3, 1e-2, 0.1, 1, 10], "l1": [0.03, 0.1, 0.3], "linf": [0.01, 0.03, 0.1]}


def least_squares(problem: Problem, penalty: str) -> list[tuple[float, Stack]]:
    """A stack for each λ of a short grid. There are none for data too large or too degenerate."""
    step = max(problem.n // _MOST_ROWS + 1, problem.n * problem.d // _MOST_VALUES + 1)
    if min(problem.n // step, problem.d) > _MOST_RANK or (
        step > 1 and problem.n // step < problem.d
    ):
        return []
    tall = penalty == "l2" and problem.n // step > problem.d
    try:
        solved = [*(_tall_ridge(problem, step) if tall else _paths(problem, step, penalty))]
    except NumericalError:
        return []
    lambdas, weights, biases = zip(*solved, strict=True)
    W, b = (np.stack(each, axis=1, dtype=np.float32) for each in (weights, biases))
    return [(float(lam), Stack(W[i].mT.copy(), b[i])) for i, lam in enumerate(lambdas[-1])]


def _paths(problem: Problem, step: int, penalty: str) -> Solved:
    for used in problem.training:
        X, Y = problem.sample(np.flatnonzero(used)[::step])
        centre, shares = X.mean(axis=0) * problem.intercept, Y.mean(axis=0) * problem.intercept
        X, Y = X - centre, Y - shares
        unit = len(X) if penalty == "l2" else np.median(PENALTIES[penalty].lambda_max(X.T @ Y))
        lambdas: Floats = max(unit, 1e-9) * np.array(_GRIDS[penalty])
        W = solve_path(X, Y, penalty, lambdas).weights
        yield lambdas, W, shares - centre @ W


def _tall_ridge(problem: Problem, step: int) -> Solved:
    """By the normal equations, since a fold's are those of all rows less those it holds out."""
    d, folds = problem.d, np.minimum(problem.fold, problem.folds)
    held = []
    for fold in range(problem.folds + 1):
        X, Y = problem.sample(np.flatnonzero(folds == fold)[::step])
        A = np.c_[X, Y, np.ones(len(X))]
        held.append(A.T @ A)
    whole = np.sum(held, axis=0)
    for sums in [*(whole - part for part in held[:-1]), whole]:
        n = max(sums[-1, -1], 1)
        means = sums[-1, :-1] / n * problem.intercept
        centred = sums[:d, :-1] - np.outer(sums[-1, :d], means)
        lambdas, weights = n * np.array(_GRIDS["l2"]), []
        for lam in lambdas:
            shifted = centred[:, :d].copy()
            shifted.flat[:: d + 1] += lam
            weights.append(lapack.dposv(shifted.T, centred[:, d:], overwrite_a=True)[1])
        yield lambdas, (W := np.array(weights)), means[d:] - means[:d] @ W
