"""Duality gaps, from X, Y and the weights alone. No solver uses this code."""

import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers.penalties import Penalty

TOLERANCE = {"path": 1e-8, "cvxpy": 1e-6}
LOOSEST_BOUND = 1e-3
_ROUNDOFF = 16 * np.finfo(np.float64).eps
_BLOCK_ROWS, _BLOCK_SOLUTIONS = 2048, 512


def tall_gram(X: Floats, solutions: int) -> Floats | None:
    """XᵀX, if it is cheaper than the residuals of so many solutions. Solvers may only read it."""
    if len(X) <= max(_BLOCK_ROWS, 4 * X.shape[1]) or X.shape[1] > 3 * solutions:
        return None
    gram = X.T @ X
    gram.flags.writeable = False
    return gram


def certify(
    X: Floats, Y: Floats, W: Floats, penalty: Penalty, lambdas: Floats, gram: Floats | None = None
) -> tuple[Floats, Floats]:
    """The objective and the relative duality gap of weights (L, d, k), both (L, k)."""
    if gram is None:
        # A few λ at a time, so that their residuals stay in the processor's cache.
        step = max(_BLOCK_SOLUTIONS // Y.shape[1], 1)
        parts = ((W[at : at + step], lambdas[at : at + step]) for at in range(0, len(W), step))
        blocks = [_gap(w, penalty, lam, *_from_residuals(X, Y, w)) for w, lam in parts]
        objective, gap = np.concatenate(blocks, axis=1)
        return objective, gap

    # XᵀX serves where round-off cannot matter.
    G, XtY, total = gram, (Y.T @ X).T, np.einsum("nk,nk->k", Y, Y)
    XtE = XtY - G @ W
    overlap = total - np.einsum("dk,ldk->lk", XtY, W)
    loss = overlap - np.einsum("ldk,ldk->lk", XtE, W)
    objective, gap = _gap(W, penalty, lambdas, loss, overlap, XtE)
    size, roundoff = _roundoff(G.diagonal(), Y, W, penalty, lambdas, objective)
    doubt = np.abs(gap) + roundoff + _ROUNDOFF * size**2 / _nonzero(np.abs(objective))
    again = ~np.all(doubt < TOLERANCE["path"] / 10, axis=1)
    if again.any():
        products = _from_residuals(X, Y, W[again])
        objective[again], gap[again] = _gap(W[again], penalty, lambdas[again], *products)
    return objective, gap


def gap_bound(
    X: Floats,
    Y: Floats,
    W: Floats,
    penalty: Penalty,
    lambdas: Floats,
    objective: Floats,
    solver: str,
) -> Floats:
    """The largest gap accepted, (L, k): the solver's tolerance, or round-off if that is more.

    Past `LOOSEST_BOUND` a gap says too little, whatever its cause.
    """
    _, roundoff = _roundoff(np.einsum("nd,nd->d", X, X), Y, W, penalty, lambdas, objective)
    return np.clip(np.nan_to_num(roundoff), TOLERANCE[solver], LOOSEST_BOUND)


def _from_residuals(X: Floats, Y: Floats, W: Floats) -> tuple[Floats, Floats, Floats]:
    """‖e‖², eᵀy and Xᵀe, where e = y − Xw."""
    L, d, k = W.shape
    weights = W.transpose(0, 2, 1).reshape(L * k, d)
    loss, overlap, XtE = np.zeros((L, k)), np.zeros((L, k)), np.zeros((L * k, d))
    # In blocks, since the residuals of a tall X could outgrow X itself.
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, targets = X[start : start + _BLOCK_ROWS], Y[start : start + _BLOCK_ROWS].T.copy()
        E = (weights @ rows.T).reshape(L, k, -1)
        np.subtract(targets, E, out=E)
        loss += np.vecdot(E, E)
        overlap += np.vecdot(E, targets)
        XtE += E.reshape(L * k, -1) @ rows
    return loss, overlap, XtE.reshape(L, k, d).transpose(0, 2, 1)


def _gap(
    W: Floats, penalty: Penalty, lambdas: Floats, loss: Floats, overlap: Floats, XtE: Floats
) -> tuple[Floats, Floats]:
    """The dual value is 2θᵀy − ‖θ‖² − λ f*(2Xᵀθ/λ), at a multiple θ of the residual."""
    lam = lambdas[:, None]
    objective = loss + lam * penalty.value(W)
    scale, conjugate = penalty.dual(XtE, lam)
    dual = 2 * scale * overlap - scale**2 * loss - conjugate
    return objective, (objective - dual) / _nonzero(objective)


def _roundoff(
    squares: Floats, Y: Floats, W: Floats, penalty: Penalty, lambdas: Floats, objective: Floats
) -> tuple[Floats, Floats]:
    """The size of the terms of e, ‖y‖ + ‖(‖xⱼ‖wⱼ)ⱼ‖, and the gap that round-off can cause.

    Rounding w and e leaves each xⱼᵀe uncertain by a few ε·‖xⱼ‖·size, which no solver can undo.
    """
    size = np.linalg.norm(Y, axis=0) + np.sqrt(np.einsum("d,ldk,ldk->lk", squares, W, W))
    noise = _ROUNDOFF * np.sqrt(squares)[:, None] * size[:, None, :]
    return size, penalty.roundoff(noise, lambdas[:, None], _nonzero(np.abs(objective)))


def _nonzero(objective: Floats) -> Floats:
    """An all-zero target has objective 0 and gap 0."""
    return np.where(objective == 0, 1.0, objective)
