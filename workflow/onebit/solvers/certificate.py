"""Duality gaps, from X, Y and the weights alone. No solver uses this code."""

import numpy as np

from onebit.solvers.penalties import Floats, Penalty

TOLERANCE = {"path": 1e-8, "cvxpy": 1e-6}
LOOSEST_BOUND = 1e-3
_ROUNDOFF = 16 * np.finfo(np.float64).eps
_BLOCK_ROWS = 2048


def certify(
    X: Floats, Y: Floats, W: Floats, penalty: Penalty, lambdas: Floats
) -> tuple[Floats, Floats]:
    """The objective and the relative duality gap of weights (L, d, k), both (L, k)."""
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

    lam = lambdas[:, None]
    objective = loss + lam * penalty.value(weights.reshape(L, k, d).transpose(0, 2, 1))
    scale, conjugate = penalty.dual(XtE.reshape(L, k, d).transpose(0, 2, 1), lam)
    dual = 2 * scale * overlap - scale**2 * loss - conjugate
    return objective, (objective - dual) / np.where(objective == 0, 1.0, objective)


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

    Rounding w and e leaves each xⱼᵀe uncertain by a few ε·‖xⱼ‖·(‖y‖ + ‖(‖xᵢ‖wᵢ)ᵢ‖), which no
    solver can undo. Past `LOOSEST_BOUND` a gap says too little, whatever its cause.
    """
    squares = np.einsum("nd,nd->d", X, X)
    size = np.linalg.norm(Y, axis=0) + np.sqrt(np.einsum("d,ldk,ldk->lk", squares, W, W))
    noise = _ROUNDOFF * np.sqrt(squares)[:, None] * size[:, None, :]
    roundoff = penalty.roundoff(noise, lambdas[:, None], np.where(objective == 0, 1.0, objective))
    return np.clip(np.nan_to_num(roundoff), TOLERANCE[solver], LOOSEST_BOUND)
