"""The finite-size problem of one class, solved through its dual of k unknowns.

min over w of ρ‖w‖² − 2gᵀw + ‖Bw − p‖² + λf(w) is solved by w = η(g + Bᵀa)/ρ, where a minimises
‖a‖²/2 − pᵀa + ‖η‖²/2ρ. That is strongly convex and piecewise quadratic, so Newton's method with
a line search ends exactly once it finds the right piece. Its Hessian is I + B·η′·Bᵀ/ρ.
"""

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.jit import inlined, kernel
from onebit.errors import NumericalError
from onebit.theory.prox import prox_for

_TOLERANCE = 1e-7  # of Newton's step in the norm of the Hessian, relative to ‖a‖
_STEPS = 500
_SEARCH_STEPS = 60


def solve_columns(
    B: Floats, G: Floats, P: Floats, rho: Floats, lambdas: Floats, penalty: str
) -> Floats:
    """The weights (L, k, d), for B (k, d), fields G (L, k, d), targets P (k, k) and ρ (L, k)."""
    prox = prox_for(penalty)
    if prox.is_linear:
        return _ridge_columns(B, G, P, rho, lambdas)
    W = np.empty_like(G)
    descending = np.argsort(-lambdas)
    columns = np.ascontiguousarray(B.T)
    failed = _follow(B, columns, G, P, rho, lambdas, descending, prox.clips, _STEPS, W)
    if failed >= 0:
        raise NumericalError(
            f"the finite-size model did not converge at λ = {lambdas[failed]:g}; "
            "it needs a sigma of about 0.001 or more"
        )
    return W


def _ridge_columns(B: Floats, G: Floats, P: Floats, rho: Floats, lambdas: Floats) -> Floats:
    """Ridge's dual is a linear system, which the eigenvectors of BBᵀ solve for every λ."""
    spectrum, V = np.linalg.eigh(B @ B.T)
    shift = (rho + lambdas[:, None]).reshape(-1, 1)
    fields = G.reshape(-1, B.shape[1])
    wanted = shift * np.tile(P, (len(G), 1)) - fields @ B.T
    W = wanted @ V / (np.maximum(spectrum, 0) + shift) @ V.T @ B
    W += fields
    W *= 1 / shift
    return W.reshape(G.shape)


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
    """Go down in λ, each solve starting from the last two. Return the first λ that fails, or −1."""
    k, d = B.shape
    u = np.empty(d)  # g + Bᵀa
    v = np.empty(d)  # how u moves along the step; also scratch space
    eta = np.empty(d)
    a = np.empty(k)
    previous = np.empty(k)  # `a` at the λ before
    step = np.empty(k)
    gradient = np.empty(k)
    coupling = np.empty(k)
    curvature = np.empty((k, k))
    factor = np.empty((k, k))
    free = np.empty(d, np.bool_)
    changed = np.zeros((d + 7) // 8 * 8, np.bool_)  # padded to whole 64-bit words
    for label in range(len(P)):
        p = P[label]
        level = 0.0
        for i in range(k):
            a[i] = previous[i] = p[i]
        _forget(curvature, free)
        for place, point in enumerate(order):
            mu = float(lambdas[point]) / 2
            scale = 1 / float(rho[point, label])
            ahead = _extrapolation(lambdas, order, place)
            for i in range(k):
                a[i], previous[i] = a[i] + ahead * (a[i] - previous[i]), a[i]
            _combine(B, a, v)
            for j in range(d):
                u[j] = v[j] + G[point, label, j]
            level = _prox(u, v, 0.0, mu, clips, level, eta)
            for attempt in range(steps + 1):
                if attempt == steps:
                    return point
                for i in range(k):
                    gradient[i] = a[i] - p[i] + scale * _dot(B[i], eta, d)
                # The Hessian is at least I, so a small gradient needs no step to confirm it.
                enough = _TOLERANCE**2 * _dot(a, a, k)
                if _dot(gradient, gradient, k) <= enough:
                    break
                _update_curvature(columns, u, level, clips, curvature, free, changed)
                _boundary_coupling(B, u, level, clips, v, coupling)
                descent = _newton(curvature, coupling, scale, gradient, factor, step)
                if descent <= enough:
                    break
                _combine(B, step, v)
                length, level = _line_search(
                    a, p, step, u, v, mu, clips, level, scale, descent, eta
                )
                for i in range(k):
                    a[i] += length * step[i]
                for j in range(d):
                    u[j] += length * v[j]
            for j in range(d):
                W[point, label, j] = scale * eta[j]
    return -1


@inlined
def _extrapolation(lambdas: Floats, order: np.ndarray, place: int) -> float:
    """The share of its last change by which `a` would change again, were it linear in λ."""
    if place < 2:
        return 0.0
    older = lambdas[order[place - 2]]
    last = lambdas[order[place - 1]]
    now = lambdas[order[place]]
    return float(min((last - now) / (older - last), 2.0)) if older > last else 0.0


@inlined
def _dot(x: Floats, y: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += x[i] * y[i]
    return total


@inlined
def _combine(B: Floats, a: Floats, out: Floats) -> None:
    """out = Bᵀa, four rows at a time."""
    k, d = B.shape
    for j in range(d):
        out[j] = a[0] * B[0, j]
    for i in range(1, k - 3, 4):
        p, q, r, s = a[i], a[i + 1], a[i + 2], a[i + 3]
        for j in range(d):
            out[j] += p * B[i, j] + q * B[i + 1, j] + r * B[i + 2, j] + s * B[i + 3, j]
    for i in range(k - (k - 1) % 4, k):
        p = a[i]
        for j in range(d):
            out[j] += p * B[i, j]


@inlined
def _prox(
    u: Floats, v: Floats, length: float, mu: float, clips: bool, guess: float, eta: Floats
) -> float:
    """η(u + length·v). Return its threshold: μ, or for `linf` the level that cuts off μ in all."""
    for j in range(len(u)):
        eta[j] = u[j] + length * v[j]
    level = guess if clips else mu
    above = -1  # how many magnitudes reached the level in the last round
    rising = False
    while clips:
        # Newton's method on a convex function: after its first step, the level only rises.
        total = 0.0
        count = 0
        for j in range(len(u)):
            total += abs(eta[j]) if abs(eta[j]) >= level else 0.0
            count += abs(eta[j]) >= level
        if count == above or (rising and not 0 < count < above):
            break
        level = max(total - mu, 0.0) / max(count, 1)
        rising = above >= 0
        above = count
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
    columns: Floats,
    u: Floats,
    level: float,
    clips: bool,
    curvature: Floats,
    free: np.ndarray,
    changed: np.ndarray,
) -> None:
    """Keep the lower triangle of Σ b·bᵀ over the free columns, adding only those that changed."""
    changes = count = 0
    for j in range(len(u)):
        now = (abs(u[j]) < level) == clips
        changed[j] = now != free[j]
        free[j] = now
        changes += changed[j]
        count += now
    if changes > count:
        _forget(curvature, changed)
        for j in range(len(u)):
            changed[j] = free[j]
    # Few change, so they are looked for eight at a time.
    for word, flags in enumerate(changed.view(np.uint64)):
        if flags == 0:
            continue
        for j in range(8 * word, 8 * word + 8):
            if changed[j]:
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
    level: float,
    scale: float,
    descent: float,
    eta: Floats,
) -> tuple[float, float]:
    """A length of at most 1 at which the slope has nearly vanished, and η's threshold there."""
    k = len(a)
    start = _dot(a, step, k) - _dot(p, step, k)
    rate = _dot(step, step, k)
    low, low_slope = 0.0, -descent
    high, high_slope = 1.0, 0.0
    length = 1.0
    for attempt in range(_SEARCH_STEPS):
        if attempt:
            share = low_slope / (low_slope - high_slope)
            length = low + (high - low) * min(max(share, 0.1), 0.9)
        level = _prox(u, v, length, mu, clips, level, eta)
        slope = start + length * rate + scale * _dot(eta, v, len(u))
        if slope > 0.01 * descent:
            high, high_slope = length, slope
        elif attempt and slope < -0.3 * descent:
            low, low_slope = length, slope
        else:
            break
    return length, level
