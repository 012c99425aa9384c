"""The solver `path` for a smooth loss other than squares: proximal Newton, down the λ grid."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers.method import WeightedSolver
from onebit.solvers.newton import Iterate, Model, Objective
from onebit.solvers.penalties import Penalty
from onebit.solvers.problem import Problem, Strategy
from onebit.solvers.threads import share_out

_ROUNDOFF = 8 * np.finfo(np.float64).eps
_TARGET_GAP = 1e-9
_MAX_STEPS = 100  # for one λ; three are usual
_STRIDE = 0.3  # the least ratio of one λ to the last; a coarser grid gets points in between
_MOST_STRIDES = 30  # between two λ of the grid
_NEAR_BOUND = 0.9  # a column joins a working set when its |c| is this share of λ/2
_FEW_COLUMNS = 64  # a working set grows by at most so many columns at once, or doubles

_MakeSolver = Callable[[Floats, Floats], WeightedSolver]  # as `Penalty.weighted_solver`


def newton_strategies(penalty: Penalty) -> list[Strategy]:
    """Newton steps that each start from the last; then steps that are each solved afresh."""
    return [
        partial(_solve, penalty.weighted_solver),
        partial(_solve, penalty.careful_solver),
    ]


def _solve(make_solver: _MakeSolver, problem: Problem, lambdas: Floats, threads: int) -> Floats:
    k = problem.Y.shape[1]
    lambda_max = problem.lambda_max()
    by_columns = replace(problem, X=np.asfortranarray(problem.X))
    W = np.empty((k, len(lambdas), problem.X.shape[1]))

    def run(labels: range) -> None:
        for label in labels:
            W[label] = _follow(make_solver, by_columns, label, lambda_max[label], lambdas)

    share_out(run, k, threads)
    return W.transpose(1, 2, 0)


def _follow(
    make_solver: _MakeSolver, problem: Problem, label: int, lambda_max: float, lambdas: Floats
) -> Floats:
    """One class's weights (L, d)."""
    X = problem.X
    y = problem.Y[:, label].copy()
    offset = problem.offset[label]
    current = Iterate(np.zeros(X.shape[1]), np.full(len(y), offset))
    if problem.penalty.dual_is_box:
        minimise = partial(_minimise_on_working_sets, make_solver)
    else:
        minimise = partial(_minimise, make_solver(X, current.w))

    W = np.zeros((len(lambdas), X.shape[1]))
    trend = np.zeros(len(y))  # the slope of the scores in log λ, between the last two solutions
    last = lambda_max
    for point in np.flatnonzero(lambdas < lambda_max):
        for lam in _strides(last, lambdas[point]):
            objective = Objective(X, y, offset, problem.loss, problem.penalty, lam)
            distance = np.log(lam / last) if np.isfinite(last) else 0.0
            before = current.scores
            current = minimise(objective, current, guess=before + distance * trend)
            # Two λ that are nearly equal would give a slope of pure round-off.
            if abs(distance) > 1e-3:
                trend = (current.scores - before) / distance
            last = lam
        W[point] = current.w
    return W


def _strides(last: float, lam: float) -> Floats:
    """The λ to solve at, from below `last` down to `lam`."""
    if np.isinf(last):
        return np.array([lam])
    count = np.ceil((np.log(lam) - np.log(last)) / np.log(_STRIDE))
    return np.geomspace(last, lam, int(np.clip(count, 1, _MOST_STRIDES)) + 1)[1:]


def _minimise_on_working_sets(
    make_solver: _MakeSolver, objective: Objective, current: Iterate, guess: Floats
) -> Iterate:
    """`_minimise` on a few columns, for a penalty whose zero weights are optimal at |c| ≤ λ/2.

    The set starts as the non-zero weights and the columns whose c is near that bound at `guess`.
    It grows until no column outside it exceeds the bound.
    """

    def correlations(scores: Floats) -> Floats:
        """|c|, as a share of its bound."""
        residual = objective.loss.residual(scores, objective.y)
        return np.abs(residual @ objective.X) / (objective.lam / 2)

    chosen = current.w != 0
    c = correlations(guess)
    while True:
        near = np.flatnonzero(~chosen & (c >= _NEAR_BOUND))
        most = max(_FEW_COLUMNS, np.count_nonzero(chosen))
        chosen[near[np.argsort(-c[near])[:most]]] = True
        if chosen.any():
            part = replace(objective, X=objective.X[:, chosen])
            start = Iterate(current.w[chosen], current.scores)
            found = _minimise(make_solver(part.X, start.w), part, start, guess)
            current = Iterate(np.zeros(len(chosen)), found.scores)
            current.w[chosen] = found.w
        guess = current.scores
        c = correlations(guess)
        if not np.any(c[~chosen] > 1 + _TARGET_GAP):
            return current


def _minimise(
    solver: WeightedSolver, objective: Objective, current: Iterate, guess: Floats
) -> Iterate:
    """Newton steps from `current`. The first model is built at the scores `guess`."""
    model = objective.model(guess)
    for _ in range(_MAX_STEPS):
        target = objective.at(solver(model.scales, model.b, objective.lam))
        if not np.isfinite(target.w).all():
            break
        if _has_converged(objective, model, target):
            return target
        current = objective.line_search(current, target)
        model = objective.model(current.scores)
    return current


def _has_converged(objective: Objective, model: Model, target: Iterate) -> bool:
    """The target is optimal for the model, so its gap comes from the model's error alone."""
    predicted = model.residual(target.scores - objective.offset)
    error = objective.loss.residual(target.scores, objective.y) - predicted
    if np.abs(error).max() <= _ROUNDOFF * np.abs(model.scales * model.b).max():
        return True
    error_in_c = np.abs(error @ objective.X)[:, None]
    lam = np.array([objective.lam])
    gap = objective.penalty.roundoff(error_in_c, lam, np.array([objective.value(target)]))
    return bool(gap[0] <= _TARGET_GAP)
