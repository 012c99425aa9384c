"""The paper's three penalties, solved for every fold as candidates beside softmax."""

import numpy as np

from onebit.classifier.problem import Problem, Stack
from onebit.common.arrays import Floats
from onebit.errors import NumericalError
from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES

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
    weights, biases = [], []
    for used in problem.training:
        X, Y = problem.sample(np.flatnonzero(used)[::step])
        centre, shares = X.mean(axis=0) * problem.intercept, Y.mean(axis=0) * problem.intercept
        X, Y = X - centre, Y - shares
        unit = len(X) if penalty == "l2" else np.median(PENALTIES[penalty].lambda_max(X.T @ Y))
        lambdas: Floats = max(unit, 1e-9) * np.array(_GRIDS[penalty])
        try:
            W = solve_path(X, Y, penalty, lambdas).weights
        except NumericalError:
            return []
        weights.append(W.transpose(0, 2, 1))
        biases.append(shares - centre @ W)
    Ws, b = (np.stack(each, axis=1, dtype=np.float32) for each in (weights, biases))
    return [(float(lam), Stack(Ws[i].copy(), b[i])) for i, lam in enumerate(lambdas)]
