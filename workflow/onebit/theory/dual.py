"""The finite-size problem of one class, solved through its dual of k unknowns.

min over w of ρ‖w‖² − 2gᵀw + ‖Bw − p‖² + λf(w) is solved by w = η(g + Bᵀa)/ρ, where a minimises
‖a‖²/2 − pᵀa + ‖η‖²/2ρ. That is strongly convex and piecewise quadratic, so Newton's method with
a line search ends exactly once it finds the right piece. Its Hessian is I + B·η′·Bᵀ/ρ.
"""

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.jit import inlined, kernel
from onebit.errors import NumericalError

_TOLERANCE = 1e-7  # of Newton's step in the norm of the Hessian, relative to ‖a‖
_STEPS = 500
_SEARCH_STEPS = 60


def solve_columns(
    B: Floats, G: Floats, P: Floats, rho: Floats, lambdas: Floats, penalty: str
) -> Floats:
    """The weights (L, k, d), for B (k, d), fields G (L, k, d), targets P (k, k) and ρ (L, k)."""
    if penalty == "l2":
        spectrum, V = np.linalg.eigh(B @ B.T)
        shift = (rho + lambdas[:, None])[..., None]
        a = (shift * P - G @ B.T) @ V / (np.maximum(spectrum, 0) + shift) @ V.T
        return np.asarray((G + a @ B) / shift)
    W, order = np.empty_like(G), np.argsort(-lambdas)
    failed = _follow(
        B, np.ascontiguousarray(B.T), G, P, rho, lambdas, order, penalty == "linf", _STEPS, W
    )
    if failed >= 0:
        raise NumericalError(
            f"the finite-size model did not converge at λ = {lambdas[failed]:g}; "
            "it needs a sigma of about 0.001 or more"
        )
    return W


@kernel
def _follow(
    B: Floats,
    columns: Floats,
    G: Floats,
    P: Floats,
    rho: Floats,
    lambdas: Floats,
    order: np.ndarray,
    clips: bool,
    steps: int,
    W: Floats,
) -> int:
    """Go down in λ, each solve starting from the last. Return the first λ that fails, or −1."""
    k, d = B.shape
    u, v, eta, a, step = np.empty(d), np.empty(d), np.empty(d), np.empty(k), np.empty(k)
    gradient, coupling = np.empty(k), np.empty(k)
    curvature, factor, free = np.empty((k, k)), np.empty((k, k)), np.empty(d, np.bool_)
    for label in range(len(P)):
        p = P[label]
        for i in range(k):
            a[i] = p[i]
        _forget(curvature, free)
        for point in order:
            mu, scale = float(lambdas[point]) / 2, 1 / float(rho[point, label])
            _combine(B, a, u)
            for j in range(d):
                u[j] += G[point, label, j]
            level = _prox(u, v, 0.0, mu, clips, eta)
            for attempt in range(steps + 1):
                if attempt == steps:
                    return point
                _update_curvature(columns, u, level, clips, curvature, free)
                for i in range(k):
                    gradient[i] = a[i] - p[i] + scale * _dot(B[i], eta, d)
                _boundary_coupling(B, u, level, clips, v, coupling)
                descent = _newton(curvature, coupling, scale, gradient, factor, step)
                if descent <= _TOLERANCE**2 * _dot(a, a, k):
                    break
                _combine(B, step, v)
                length, level = _line_search(a, p, step, u, v, mu, clips, scale, descent, eta)
                for i in range(k):
                    a[i] += length * step[i]
                for j in range(d):
                    u[j] += length * v[j]
            for j in range(d):
                W[point, label, j] = scale * eta[j]
    return -1


@inlined
def _dot(x: Floats, y: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += x[i] * y[i]
    return total


@inlined
def _combine(B: Floats, a: Floats, out: Floats) -> None:
    """out = Bᵀa."""
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(len(a)):
        weight = a[i]
        for j in range(len(out)):
            out[j] += weight * B[i, j]


@inlined
def _prox(u: Floats, v: Floats, length: float, mu: float, clips: bool, eta: Floats) -> float:
    """η(u + length·v). Return its threshold: μ, or for `linf` the level that cuts off μ in all."""
    for j in range(len(u)):
        eta[j] = u[j] + length * v[j] if length else u[j]
    level, above = (0.0 if clips else mu), len(u) + 1
    while clips:
        # Michelot's method: the level only rises, and is right once no more entries drop out.
        total, count = 0.0, 0
        for j in range(len(u)):
            total += abs(eta[j]) if abs(eta[j]) >= level else 0.0
            count += abs(eta[j]) >= level
        if count >= above or count == 0 or total <= mu:
            break
        level, above = (total - mu) / count, count
    for j in range(len(u)):
        clipped = min(max(eta[j], -level), level)
        eta[j] = clipped if clips else eta[j] - clipped
    return level


@inlined
def _forget(curvature: Floats, free: np.ndarray) -> None:
    for j in range(len(free)):
        free[j] = False
    for i in range(len(curvature)):
        for other in range(i + 1):
            curvature[i, other] = 0.0


@inlined
def _update_curvature(
    columns: Floats, u: Floats, level: float, clips: bool, curvature: Floats, free: np.ndarray
) -> None:
    """Keep the lower triangle of Σ b·bᵀ over the free columns, adding only those that changed."""
    changes = count = 0
    for j in range(len(u)):
        changes += ((abs(u[j]) < level) == clips) != free[j]
        count += (abs(u[j]) < level) == clips
    if changes > count:
        _forget(curvature, free)
    for j in range(len(u)):
        if ((abs(u[j]) < level) == clips) != free[j]:
            free[j] = not free[j]
            for i in range(len(curvature)):
                weight = columns[j, i] if free[j] else -columns[j, i]
                for other in range(i + 1):
                    curvature[i, other] += weight * columns[j, other]


@inlined
def _boundary_coupling(
    B: Floats, u: Floats, level: float, clips: bool, signs: Floats, coupling: Floats
) -> None:
    """The clipped weights of `linf` move together, which adds coupling·couplingᵀ to B·η′·Bᵀ."""
    count = 0.0
    if clips and level > 0:
        for j in range(len(u)):
            signs[j] = (u[j] >= level) - (u[j] <= -level)
            count += abs(signs[j])
    for i in range(len(coupling)):
        coupling[i] = _dot(B[i], signs, len(u)) / np.sqrt(count) if count else 0.0


@inlined
def _newton(
    curvature: Floats, coupling: Floats, scale: float, gradient: Floats, L: Floats, step: Floats
) -> float:
    """Newton's step, by a Cholesky factor L. Return the rate at which it lowers the objective."""
    k = len(step)
    for i in range(k):
        for j in range(i + 1):
            rest = scale * (curvature[i, j] + coupling[i] * coupling[j])
            for earlier in range(j):
                rest -= L[i, earlier] * L[j, earlier]
            # The diagonal holds reciprocals. The identity keeps every true pivot at 1 or more.
            L[i, j] = rest * L[j, j] if j < i else 1 / np.sqrt(1 + max(rest, 0.0))
        step[i] = (-gradient[i] - _dot(L[i], step, i)) * L[i, i]
    descent = _dot(step, step, k)
    for i in range(k - 1, -1, -1):
        step[i] = solved = step[i] * L[i, i]
        for j in range(i):
            step[j] -= solved * L[i, j]
    return descent


@inlined
def _line_search(
    a: Floats,
    p: Floats,
    step: Floats,
    u: Floats,
    v: Floats,
    mu: float,
    clips: bool,
    scale: float,
    descent: float,
    eta: Floats,
) -> tuple[float, float]:
    """A length of at most 1 at which the slope has nearly vanished, and η's threshold there."""
    k = len(a)
    start, rate = _dot(a, step, k) - _dot(p, step, k), _dot(step, step, k)
    low, high, low_slope, high_slope, length, level = 0.0, 1.0, -descent, 0.0, 1.0, 0.0
    for attempt in range(_SEARCH_STEPS):
        if attempt:
            share = low_slope / (low_slope - high_slope)
            length = low + (high - low) * min(max(share, 0.1), 0.9)
        level = _prox(u, v, length, mu, clips, eta)
        slope = start + length * rate + scale * _dot(eta, v, len(u))
        if slope > 0.01 * descent:
            high, high_slope = length, slope
        elif attempt and slope < -0.3 * descent:
            low, low_slope = length, slope
        else:
            break
    return length, level
