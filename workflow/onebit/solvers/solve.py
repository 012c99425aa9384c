"""The entry point: check the input, try a solver's methods in turn, certify what they return."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.common.arrays import Floats, finite_floats
from onebit.errors import InputError, NumericalError
from onebit.solvers.certificate import TOLERANCE, certify, gap_bound, tall_gram
from onebit.solvers.losses import LOSSES
from onebit.solvers.method import Method
from onebit.solvers.newton_path import newton_strategies
from onebit.solvers.penalties import PENALTIES, Penalty
from onebit.solvers.problem import Problem, Strategy

# Aim below the bound, so that a gap worked out with other round-off meets it too.
_AIM = 0.5
# Above this share of λ_max, every method is tried before the wider round-off bound is accepted.
_USEFUL_FROM = 1e-5


@dataclass(frozen=True)
class Solution:
    """Minimisers and their certificates, in the order of the λ given.

    Attributes
    ----------
    weights : ndarray of shape (L, d, k)
        The minimiser for each of the L values of λ, with a column for each class.
    gap : ndarray of shape (L, k)
        The duality gap over the objective. It bounds the relative distance from the minimum.
    objective : ndarray of shape (L, k)
        The loss plus λ f(w), at the minimiser.
    """

    weights: Floats  # (L, d, k)
    gap: Floats  # (L, k), relative to the objective
    objective: Floats  # (L, k)


def solve_path(
    X: ArrayLike,
    Y: ArrayLike,
    penalty: str,
    lambdas: ArrayLike,
    solver: str = "path",
    *,
    loss: str = "squares",
    offset: ArrayLike | None = None,
    threads: int = 1,
) -> Solution:
    """Minimise Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w) for each λ and each column y of Y.

    Parameters
    ----------
    X : array of shape (n, d)
        The features.
    Y : array of shape (n, k)
        The targets, such as one-hot labels. They must lie in [0, 1], unless the loss is "squares".
    penalty : {"l2", "l1", "linf"}
        The penalty f: ‖w‖₂², ‖w‖₁ or ‖w‖∞.
    lambdas : array of shape (L,)
        Positive values of λ, in any order.
    solver : {"path", "cvxpy"}, default="path"
        "path" follows the solution along λ. "cvxpy" solves a program for each λ and class.
    loss : {"squares", "logistic"}, default="squares"
        The loss ℓ. With "squares" and no offset, the objective is ‖Xw − y‖² + λ f(w).
    offset : array of shape (k,), optional
        A fixed term in each class's scores, such as `Loss.intercept`.
    threads : int, default=1
        The number of threads that share the classes. The result does not depend on it.

    Returns
    -------
    Solution
        The weights, with their duality gaps and objectives.

    Raises
    ------
    NumericalError
        If a duality gap stays above the bound that docs/solvers.md gives.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.solvers import solve_path
    >>> solve_path(np.eye(2), [[1.0], [0.2]], "l1", [1]).weights.ravel().tolist()
    [0.5, 0.0]
    """
    problem = pose(X, Y, penalty, loss, offset)
    lambdas = finite_floats("lambdas", lambdas, 1, "(L,)")
    if lambdas.min() <= 0:
        raise InputError(f"every λ must be positive, but lambdas holds {lambdas.min():g}")
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be a whole number of at least 1, not {threads!r}")
    _check_name("solver", solver, TOLERANCE)

    negated, positions = np.unique(-lambdas, return_inverse=True)
    found = _certified(problem, -negated, solver, threads)
    # One λ at a time, since that reorders and transposes in a single pass.
    weights = np.array([found.weights[at] for at in positions], order="C")
    return Solution(weights, found.gap[positions], found.objective[positions])


def pose(
    X: ArrayLike, Y: ArrayLike, penalty: str, loss: str = "squares", offset: ArrayLike | None = None
) -> Problem:
    """The problem that these arguments of `solve_path` describe, once they are checked."""
    X = finite_floats("X", X, 2, "(n, d)", must_square=True)
    Y = finite_floats("Y", Y, 2, "(n, k)", must_square=True)
    if len(X) != len(Y):
        raise InputError(f"X has {len(X)} rows but Y has {len(Y)}")
    _check_name("penalty", penalty, PENALTIES)
    _check_name("loss", loss, LOSSES)
    if not LOSSES[loss].is_least_squares and (Y.min() < 0 or Y.max() > 1):
        raise InputError(
            f"the loss {loss} needs targets in [0, 1], but Y runs from {Y.min()} to {Y.max()}"
        )

    k = Y.shape[1]
    offset = np.zeros(k) if offset is None else finite_floats("offset", offset, 1, "(k,)")
    if len(offset) != k:
        raise InputError(f"offset has {len(offset)} entries but Y has {k} columns")
    return Problem(X, Y, offset, LOSSES[loss], PENALTIES[penalty])


def _check_name(kind: str, name: str, known: Collection[str]) -> None:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")


def _strategies(problem: Problem, solver: str, gram: Floats | None) -> Sequence[Strategy]:
    """A solver's ways to solve the problem, fastest first."""
    if solver == "path":
        for kind, part in ("penalty", problem.penalty), ("loss", problem.loss):
            if not part.has_path:
                raise InputError(f"the {kind} {part.name} has no path solver; use the solver cvxpy")
    if problem.loss.is_least_squares:
        methods = _methods(problem.penalty, solver, gram)
        return [partial(_on_shifted_targets, method) for method in methods]

    if solver == "path":
        return newton_strategies(problem.penalty)

    from onebit.solvers.convex import strategies

    return strategies()


def _methods(penalty: Penalty, solver: str, gram: Floats | None) -> Sequence[Method]:
    """A solver's methods for least squares."""
    if solver == "cvxpy":
        from onebit.solvers.convex import methods

        return methods(penalty)
    return penalty.path_methods(gram)


def _on_shifted_targets(method: Method, problem: Problem, lambdas: Floats, threads: int) -> Floats:
    return method(problem.X, problem.shifted_targets, lambdas, threads)


def _certified(problem: Problem, lambdas: Floats, solver: str, threads: int) -> Solution:
    """Run the first strategy, and each later one on the λ and classes that still fall short."""
    gram = tall_gram(problem, lambdas)

    def attempt(strategy: Strategy, part: Problem, grid: Floats) -> Solution:
        W = strategy(part, grid, threads)
        objective, gap = certify(part, W, grid, gram)
        return Solution(W, np.where(np.isnan(gap), np.inf, gap), objective)

    first, *fallbacks = _strategies(problem, solver, gram)
    best = attempt(first, problem, lambdas)
    if np.abs(best.gap).max() <= _AIM * TOLERANCE[solver]:
        return best

    useful = lambdas[:, None] >= _USEFUL_FROM * problem.lambda_max()
    for strategy in fallbacks:
        bound = gap_bound(problem, best.weights, lambdas, best.objective, solver)
        short = np.abs(best.gap) > _AIM * np.where(useful, TOLERANCE[solver], bound)
        if not short.any():
            break
        # The λ at which the same classes fall short are solved again together.
        for classes in np.unique(short[short.any(axis=1)], axis=0):
            points = (short == classes).all(axis=1)
            again = attempt(strategy, problem.of_classes(classes), lambdas[points])
            _keep_better(best, again, points, classes)

    _require_bound(problem, best, lambdas, solver)
    return best


def _keep_better(
    best: Solution, again: Solution, points: NDArray[np.bool_], classes: NDArray[np.bool_]
) -> None:
    """Where `again`, which holds these λ and classes, has the smaller gap, copy it into `best`."""
    i, j = np.nonzero(np.abs(again.gap) < np.abs(best.gap[np.ix_(points, classes)]))
    at = np.flatnonzero(points)[i]
    label = np.flatnonzero(classes)[j]
    best.weights[at, :, label] = again.weights[i, :, j]
    best.gap[at, label] = again.gap[i, j]
    best.objective[at, label] = again.objective[i, j]


def _require_bound(problem: Problem, found: Solution, lambdas: Floats, solver: str) -> None:
    bound = gap_bound(problem, found.weights, lambdas, found.objective, solver)
    failed = np.argwhere(np.abs(found.gap) > bound)
    if len(failed):
        at, label = failed[0]
        raise NumericalError(
            f"the {solver} solver cannot certify {problem.penalty.name} at λ = {lambdas[at]:g} for "
            f"class {label}: the duality gap is {found.gap[at, label]:.2e} and the bound "
            f"{bound[at, label]:.2e} ({len(failed)} of {bound.size} solutions fail). "
            "Raise the smallest λ, or centre and scale the columns of X."
        )
