"""The paper's classifiers for every fold: `l1` starts sparse models, and ridge is a baseline."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import FINAL, Stack
from onebit.common.arrays import Floats
from onebit.errors import NumericalError
from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES

# Beyond these, an even sample of the rows is used.
_MOST_ROWS = 10_000
_MOST_VALUES = 2 * 10**7
_MOST_RANK = 2100  # beyond it, nothing is solved
# Ridge's λ is relative to the rows, and that of `l1` to λ_max.
_GRIDS = {"l2": [1e-3, 1e-2, 0.1, 1, 10], "l1": [0.03, 0.1, 0.3]}


class _Path(NamedTuple):
    """One model's solutions at L values of λ: W is (L, d, k) and b is (L, k)."""

    lambdas: Floats
    W: Floats
    b: Floats


def least_squares(problem: Problem, penalty: str) -> list[tuple[float, Stack]]:
    """A stack for each λ of a short grid. There are none for data too large or too degenerate."""
    step = max(problem.n // _MOST_ROWS, problem.n * problem.d // _MOST_VALUES) + 1
    rows = problem.n // step
    if min(rows, problem.d) > _MOST_RANK:
        return []
    if step > 1 and rows < problem.d:
        return []

    try:
        paths = list(_paths(problem, step, penalty))
    except NumericalError:
        return []

    W = np.stack([path.W for path in paths], axis=1, dtype=np.float32)
    b = np.stack([path.b for path in paths], axis=1, dtype=np.float32)
    return [(float(lam), Stack(W[i].mT.copy(), b[i])) for i, lam in enumerate(paths[FINAL].lambdas)]


def _paths(problem: Problem, step: int, penalty: str) -> Iterator[_Path]:
    """Centring X and Y is the same as fitting an intercept that is not penalised."""
    for row_weights in problem.training:
        X, Y = problem.sample(np.flatnonzero(row_weights)[::step])
        x_mean = np.zeros(problem.d)
        y_mean = np.zeros(problem.k)
        if problem.intercept:
            x_mean = X.mean(axis=0)
            y_mean = Y.mean(axis=0)
        X -= x_mean
        Y -= y_mean
        unit = len(X) if penalty == "l2" else np.median(PENALTIES[penalty].lambda_max(X.T @ Y))
        lambdas: Floats = max(unit, 1e-9) * np.array(_GRIDS[penalty])
        W = solve_path(X, Y, penalty, lambdas).weights
        yield _Path(lambdas, W, y_mean - x_mean @ W)
