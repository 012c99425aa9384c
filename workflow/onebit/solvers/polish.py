"""Exact zeros and exact boundary weights from the approximate solution of a CVXPY back end.

Complementary slackness says which weights are fixed: those whose own slack is smaller than that
of their correlation c = Xᵀ(y − Xw). Newton's method on the rest then meets the optimality
conditions to round-off. A weight too close to call is moved to the other set when its condition
fails. Here μ = λ/2, and X has no blank column.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.solvers.least_norm import Gram, least_norm

Mask = NDArray[np.bool_]

_EPS = np.finfo(np.float64).eps
_MAX_CORRECTIONS = 500  # a handful as a rule, but each near-copy of a column can take one


def polish_l2(X: Floats, y: Floats, w: Floats, lam: float) -> Floats:
    """Restore c = λw by Newton steps, since a back end's own damping biases w when λ is tiny."""
    residual = y - X @ w
    descent = residual @ X - lam * w
    # The duality gap is ‖descent‖²/λ, and there is nothing to restore if that is round-off.
    if descent @ descent / lam <= _EPS * (residual @ residual + lam * w @ w):
        return w
    wide = X.shape[1] > len(X)
    gram = X @ X.T if wide else X.T @ X
    if lam < 1e-14 * gram.trace():
        return w
    gram += lam * np.eye(len(gram))
    for _ in range(2):
        descent = X.T @ (y - X @ w) - lam * w
        if wide:
            w = w + (descent - np.linalg.solve(gram, X @ descent) @ X) / lam
        else:
            w = w + np.linalg.solve(gram, descent)
    return w


def polish_l1(X: Floats, y: Floats, w: Floats, mu: float) -> Floats:
    """The minimiser near w, with exact zeros."""
    squares = np.einsum("nd,nd->d", X, X)
    slack = mu - np.abs(X.T @ (y - X @ w))
    return _first_settled(
        partial(_settle_l1, X, y, squares, w, mu),
        squares * np.abs(w) <= slack,
        np.abs(w) * mu <= np.maximum(slack, 0) * np.abs(w).max(),
    )


def polish_linf(X: Floats, y: Floats, w: Floats, mu: float) -> Floats:
    """The minimiser near w, with its boundary weights exactly equal in magnitude."""
    squares = np.einsum("nd,nd->d", X, X)
    t = np.abs(w).max()
    slack = np.maximum(np.sign(w) * (X.T @ (y - X @ w)), 0)
    w = _first_settled(
        partial(_settle_linf, X, y, squares, w, mu),
        squares * (t - np.abs(w)) <= slack,
        (t - np.abs(w)) * mu <= slack * t * len(w),
    )
    least_norm(w[None], (y - X @ w)[None] @ X, squares, Gram(X), vertices=False)
    return w


def _first_settled(settle: Callable[[Mask], tuple[Floats, bool]], *guesses: Mask) -> Floats:
    """Try each guess of the fixed weights, until one leads to the optimality conditions.

    The first compares slacks in each column's own units. A large offset in the columns misleads
    that one, so the second compares them in relative terms.
    """
    unsettled = []
    for fixed in guesses:
        w, settled = settle(fixed)
        if settled:
            return w
        unsettled.append(w)
    return unsettled[0]


def _settle_l1(
    X: Floats, y: Floats, squares: Floats, w: Floats, mu: float, fixed: Mask
) -> tuple[Floats, bool]:
    sign = np.where(fixed, 0.0, np.sign(w))
    w = np.where(sign == 0, 0.0, w)
    full_steps = 0
    for _ in range(_MAX_CORRECTIONS):
        c = X.T @ (y - X @ w)
        noise = _noise(squares, y, w)
        if full_steps:
            excess = np.where(sign == 0, np.abs(c) - mu - noise, 0)
            if excess.max() > 0:  # free the weight that is furthest from its condition
                sign[excess.argmax()] = np.sign(c[excess.argmax()])
            elif full_steps > 1:
                return w, True
        free = np.flatnonzero(sign)
        step = _newton(X[:, free], c[free] - mu * sign[free])
        share, hit = _advance(sign[free] * w[free], sign[free] * step, (noise / squares)[free])
        w[free] += share * step
        w[free[hit]] = 0.0
        sign[free[hit]] = 0.0
        full_steps = 0 if hit.any() else full_steps + 1
    return w, False


def _settle_linf(
    X: Floats, y: Floats, squares: Floats, w: Floats, mu: float, fixed: Mask
) -> tuple[Floats, bool]:
    sign = np.where(w < 0, -1.0, 1.0) * fixed
    t = np.abs(w).max()
    w = np.where(fixed, sign * t, w)
    full_steps = 0
    for _ in range(_MAX_CORRECTIONS):
        c = X.T @ (y - X @ w)
        noise = _noise(squares, y, w)
        if full_steps:
            excess = -sign * c - noise
            if excess.max() > 0 and np.count_nonzero(sign) > 1:
                sign[excess.argmax()] = 0.0
            elif full_steps > 1:
                return w, True
        free = np.flatnonzero(sign == 0)
        # The boundary moves as one more column, whose weight is t.
        both = _newton(np.column_stack([X[:, free], X @ sign]), np.append(c[free], sign @ c - mu))
        step = both[:-1]
        rise = both[-1]
        # Each free weight has two bounds, and t itself must not pass zero.
        sides = np.array([[1.0], [-1.0]])
        room = np.append(t - sides * w[free], t)
        margin = np.append(np.tile((noise / squares)[free], 2), 0.0)
        share, hit = _advance(room, np.append(rise - sides * step, rise), margin)
        w[free] += share * step
        t = 0.0 if hit[-1] else t + share * rise
        upper, lower = hit[:-1].reshape(2, -1)
        sign[free[upper]] = 1.0
        sign[free[lower]] = -1.0
        if t == 0:
            sign = np.where(X.T @ y < 0, -1.0, 1.0)
        w = np.where(sign == 0, np.clip(w, -t, t), sign * t)
        full_steps = 0 if hit.any() else full_steps + 1
    return w, False


def _noise(squares: Floats, y: Floats, w: Floats) -> Floats:
    """The round-off in c."""
    return np.asarray(4 * _EPS * np.sqrt(squares) * (np.linalg.norm(y) + np.sqrt(squares @ w**2)))


def _newton(A: Floats, descent: Floats) -> Floats:
    """Solve AᵀA·step = descent, damped just enough to allow dependent columns."""
    n, m = A.shape
    norms = np.linalg.norm(A, axis=0)
    norms[norms == 0] = 1.0
    A = A / norms
    descent = descent / norms
    damping = 1e-13
    if m <= 2 * n:
        return np.asarray(np.linalg.solve(A.T @ A + damping * np.eye(m), descent) / norms)
    _, singular, Vt = np.linalg.svd(A, full_matrices=False)
    outside = descent - Vt.T @ (Vt @ descent)
    outside -= Vt.T @ (Vt @ outside)
    return np.asarray((Vt.T @ (Vt @ descent / (singular**2 + damping)) + outside / damping) / norms)


def _advance(room: Floats, change: Floats, noise: Floats) -> tuple[float, Mask]:
    """The share of a step that keeps every `room` from going negative, and which are used up."""
    crossing = room + change < 0
    reach = np.full(len(room), np.inf)
    reach[crossing] = room[crossing] / -change[crossing]
    share = reach.min(initial=1.0)
    ends_at_bound = np.maximum(room + share * change, room + change) < noise / 10
    return share, (reach == share) | ends_at_bound
