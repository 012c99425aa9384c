"""Duality gaps, from the problem and the weights alone. No solver uses this code.

With e the residual, θ = s·e is dual feasible for a scale s that the penalty gives. Its dual value
is −Σᵢ ℓ*(−2θᵢ) − 2·offset·Σᵢ θᵢ − λ f*(2Xᵀθ/λ), and no objective is below that.
"""

from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers.penalties import Penalty
from onebit.solvers.problem import Problem

TOLERANCE = {"path": 1e-8, "cvxpy": 1e-6}
LOOSEST_BOUND = 1e-3
_ROUNDOFF = 16 * np.finfo(np.float64).eps
_BLOCK_ROWS = 2048
_BLOCK_SOLUTIONS = 512


class Certificate(NamedTuple):
    """Both are (L, k)."""

    objective: Floats
    gap: Floats  # the objective minus the dual value, over the objective


class _Products(NamedTuple):
    """All that a least-squares gap needs of the residual e = y − Xw."""

    squares: Floats  # ‖e‖², (L, k)
    overlap: Floats  # eᵀy, (L, k)
    XtE: Floats  # (L, d, k)


def tall_gram(problem: Problem, lambdas: Floats) -> Floats | None:
    """XᵀX, if it is cheaper than the residuals of every solution. Solvers may only read it."""
    n, d = problem.X.shape
    is_tall = n > max(_BLOCK_ROWS, 4 * d)
    solutions = len(lambdas) * problem.Y.shape[1]
    if not problem.loss.is_least_squares or not is_tall or d > 3 * solutions:
        return None
    gram = problem.X.T @ problem.X
    gram.flags.writeable = False
    return gram


def certify(
    problem: Problem, W: Floats, lambdas: Floats, gram: Floats | None = None
) -> Certificate:
    """The objective and the relative duality gap of weights (L, d, k). `gram` is `tall_gram`."""
    if not problem.loss.is_least_squares:
        return _of_any_loss(problem, W, lambdas)
    if gram is None:
        return _from_residuals(problem, W, lambdas)
    return _from_gram(problem, W, lambdas, gram)


def gap_bound(
    problem: Problem, W: Floats, lambdas: Floats, objective: Floats, solver: str
) -> Floats:
    """The largest gap accepted, (L, k): the solver's tolerance, or round-off if that is more.

    It never exceeds `LOOSEST_BOUND`, since a larger gap says too little, whatever its cause.
    """
    column_squares = np.einsum("nd,nd->d", problem.X, problem.X)
    _, roundoff = _roundoff(problem, column_squares, W, lambdas, objective)
    return np.clip(np.nan_to_num(roundoff), TOLERANCE[solver], LOOSEST_BOUND)


def _of_any_loss(problem: Problem, W: Floats, lambdas: Floats) -> Certificate:
    """The definition, one λ at a time."""
    X = problem.X
    Y = problem.Y
    objective = np.empty((len(W), Y.shape[1]))
    dual = np.empty_like(objective)
    for at, (weights, lam) in enumerate(zip(W, lambdas[:, None], strict=True)):
        scores = X @ weights + problem.offset
        residual = problem.loss.residual(scores, Y)
        scale, penalty_conjugate = problem.penalty.dual(X.T @ residual, lam)
        slopes = -2 * scale * residual
        of_rows = slopes * problem.offset - problem.loss.conjugate(slopes, Y)
        dual[at] = of_rows.sum(axis=0) - penalty_conjugate
        fit = problem.loss.value(scores, Y).sum(axis=0)
        objective[at] = fit + lam * problem.penalty.value(weights)
    return _compare(objective, dual)


def _from_residuals(problem: Problem, W: Floats, lambdas: Floats) -> Certificate:
    """Least squares, a few λ at a time, so that their residuals stay in the processor's cache."""
    Y = problem.shifted_targets
    step = max(_BLOCK_SOLUTIONS // Y.shape[1], 1)
    blocks = []
    for start in range(0, len(W), step):
        block = slice(start, start + step)
        products = _residual_products(problem.X, Y, W[block])
        blocks.append(_of_squares(problem.penalty, W[block], lambdas[block], products))
    return Certificate(*np.concatenate(blocks, axis=1))


def _from_gram(problem: Problem, W: Floats, lambdas: Floats, gram: Floats) -> Certificate:
    """Least squares from XᵀX. That loses digits, so a λ in any doubt is checked from residuals."""
    Y = problem.shifted_targets
    XtY = (Y.T @ problem.X).T
    XtE = XtY - gram @ W
    overlap = np.einsum("nk,nk->k", Y, Y) - np.einsum("dk,ldk->lk", XtY, W)
    squares = overlap - np.einsum("ldk,ldk->lk", XtE, W)
    objective, gap = _of_squares(problem.penalty, W, lambdas, _Products(squares, overlap, XtE))

    size, roundoff = _roundoff(problem, gram.diagonal(), W, lambdas, objective)
    cancellation = _ROUNDOFF * size**2 / _nonzero(np.abs(objective))
    doubt = np.abs(gap) + roundoff + cancellation
    recheck = ~np.all(doubt < TOLERANCE["path"] / 10, axis=1)
    if recheck.any():
        objective[recheck], gap[recheck] = _from_residuals(problem, W[recheck], lambdas[recheck])
    return Certificate(objective, gap)


def _residual_products(X: Floats, Y: Floats, W: Floats) -> _Products:
    L, d, k = W.shape
    weights = W.transpose(0, 2, 1).reshape(L * k, d)
    squares = np.zeros((L, k))
    overlap = np.zeros((L, k))
    XtE = np.zeros((L * k, d))
    # In blocks, since the residuals of a tall X could outgrow X itself.
    for start in range(0, len(X), _BLOCK_ROWS):
        rows = X[start : start + _BLOCK_ROWS]
        targets = Y[start : start + _BLOCK_ROWS].T.copy()
        E = (weights @ rows.T).reshape(L, k, -1)
        np.subtract(targets, E, out=E)
        squares += np.vecdot(E, E)
        overlap += np.vecdot(E, targets)
        XtE += E.reshape(L * k, -1) @ rows
    return _Products(squares, overlap, XtE.reshape(L, k, d).transpose(0, 2, 1))


def _of_squares(penalty: Penalty, W: Floats, lambdas: Floats, products: _Products) -> Certificate:
    """For least squares, the dual value is 2θᵀy − ‖θ‖² − λ f*(2Xᵀθ/λ)."""
    lam = lambdas[:, None]
    objective = products.squares + lam * penalty.value(W)
    scale, conjugate = penalty.dual(products.XtE, lam)
    dual = 2 * scale * products.overlap - scale**2 * products.squares - conjugate
    return _compare(objective, dual)


def _compare(objective: Floats, dual: Floats) -> Certificate:
    return Certificate(objective, (objective - dual) / _nonzero(objective))


def _roundoff(
    problem: Problem, column_squares: Floats, W: Floats, lambdas: Floats, objective: Floats
) -> tuple[Floats, Floats]:
    """The size of the terms of e, ‖y‖ + ‖(‖xⱼ‖wⱼ)ⱼ‖, and the gap that round-off can cause.

    Rounding w and e leaves each xⱼᵀe uncertain by a few ε·‖xⱼ‖·size, which no solver can undo.
    """
    size = np.sqrt(np.einsum("d,ldk,ldk->lk", column_squares, W, W))
    size += np.linalg.norm(problem.shifted_targets, axis=0)
    noise = _ROUNDOFF * np.sqrt(column_squares)[:, None] * size[:, None, :]
    return size, problem.penalty.roundoff(noise, lambdas[:, None], _nonzero(np.abs(objective)))


def _nonzero(objective: Floats) -> Floats:
    """A safe divisor: an all-zero target has objective 0, and gets a gap of 0."""
    return np.where(objective == 0, 1.0, objective)
