"""The `linf` homotopy, for ½wᵀGw − bᵀw + μ‖w‖∞ with μ = λ/2.

With c = b − Gw and t = ‖w‖∞, a free weight has c = 0, and a weight held on the boundary is t·s
with s·c ≥ 0; these s·c sum to μ. The boundary acts as one more column, Xs, whose products with
the columns are g and whose squared norm is h. Free and blank columns have s = 0.
"""

import numpy as np

from onebit.arrays import Floats
from onebit.jit import kernel
from onebit.solvers.basis import (
    MAX_LEGS,
    NONE,
    PIVOT_FLOOR,
    TIE_BREAK,
    ZERO,
    Work,
    append,
    backward,
    combine,
    dot,
    forward,
    hold,
    is_dependent,
    multiply,
    release,
    set_tolerance,
    uneven,
    watch,
)


@kernel
def follow(
    G: Floats,
    b: Floats,
    y_norm: float,
    accuracy: float,
    start: float,
    mus: Floats,
    w: Floats,
    W: Floats,
    work: Work,
) -> None:
    """From w, the solution at μ = `start`, fill W with the solutions at the descending `mus`.

    Entries of w past the width of W stay on the boundary, whatever their c.
    """
    free, sign, c, g, tolerance = work.free, work.sign, work.c, work.own, work.tolerance
    d, movable, m, t = len(w), W.shape[1], ZERO, 0.0
    for j in range(d):
        t = max(t, abs(w[j]))
    for j in range(d):
        work.squares[j] = G[j, j]
        sign[j] = np.sign(w[j]) if abs(w[j]) == t else 0.0
        if abs(w[j]) < t and G[j, j] > 0:
            append(G, work, m, j)
            m += 1
    summed_at = np.inf
    for point in range(len(mus)):
        mu = mus[point]
        # The first leg reaches μ; any others repair drift, or a column that went unwatched.
        for leg in range(MAX_LEGS):
            if not t > 0:
                t, m, start = 0.0, 0, 0.0
                for j in range(d):
                    sign[j] = 0.0 if G[j, j] == 0 else -1.0 if b[j] < 0 and j < movable else 1.0
                    w[j] = 0.0
                    start += sign[j] * b[j]
            if leg > 0 or point == 0 or t == 0:
                if mu < summed_at / 4 or leg > 1 or t == 0:
                    _sum_boundary(G, work)
                    summed_at = mu
                for i in range(m):
                    work.step[i] = w[free[i]]
                combine(G, free, work.step, m, c)
                for j in range(d):
                    c[j] = b[j] - t * g[j] - c[j]
            set_tolerance(w, y_norm, accuracy * mu, leg, work)
            optimal, excess, allowed = True, dot(sign, c, d) - mu, 0.0
            for j in range(d):
                error = abs(c[j]) if sign[j] == 0 else -sign[j] * c[j]
                optimal &= error <= tolerance[j] or j >= movable
                allowed += abs(sign[j]) * tolerance[j]
            if optimal and (abs(excess) if t > 0 else excess) <= allowed:
                break
            m, t = _walk(G, start, mu, w, t, m, movable, work)
            start = mu
            for j in range(d):
                w[j] = sign[j] * t if sign[j] != 0 else min(max(w[j], -t), t)
        for j in range(movable):
            W[point, j] = w[j]


@kernel
def _sum_boundary(G: Floats, work: Work) -> None:
    """g = Gs, afresh."""
    rows, signs, count = np.empty(len(G), np.int64), work.change, ZERO
    for j in range(len(G)):
        rows[count], signs[count] = j, work.sign[j]
        count += work.sign[j] != 0
    combine(G, rows, signs, count, work.own)


@kernel
def _walk(
    G: Floats, start: float, mu: float, w: Floats, t: float, m: int, movable: int, work: Work
) -> tuple[int, float]:
    """One leg: step towards the solution at μ, changing the free set at each obstacle."""
    R, panel, rhs, free, watched, step, change, squares, sign, c, nudged, g = work[:12]
    tolerance, negligible = work.tolerance, work.negligible
    z, u, d, q = rhs[0], rhs[1], len(w), ZERO
    held, mass, typical = 0, 0.0, 0.0
    for j in range(d):
        if sign[j] != 0:
            held += 1
            mass += squares[j]
            typical += abs(c[j]) if j < movable else 0.0
    typical = max(typical, TIE_BREAK * mu) / held
    near = np.inf if mu < 0.6 * start or movable < d else typical * max(1 - mu / start, 0.2)
    for j in range(movable):
        if sign[j] != 0 and sign[j] * c[j] < near:
            nudged[j] = max(sign[j] * c[j], TIE_BREAK * typical * uneven(j))
            watch(G, work, m, q, j)
            q += 1
    for i in range(m):
        z[i], u[i] = c[free[i]], g[free[i]]
    forward(R, m, z)
    forward(R, m, u)
    excess, peak = dot(sign, c, d) - mu, mass

    newest, newest_side, dependent = -1, 0.0, False
    for _step in range(50 * d + 100):
        h = dot(sign, g, d)
        rise = (excess - dot(u, z, m)) / max(h - dot(u, u, m), PIVOT_FLOOR * max(h, mass))
        for i in range(m):
            step[i] = z[i] - rise * u[i]
        backward(R, m, step)
        multiply(panel, q, m, step, change)

        # Only what would be out of bounds after the whole step can stop it.
        share, leaving, entering, side = np.inf, NONE, NONE, 0.0
        for i in range(m):
            j = free[i]
            if t + rise - abs(w[j] + step[i]) < negligible[j]:
                toward = -1.0 if w[j] + step[i] < 0 else 1.0
                room = t - toward * w[j]
                end = room + rise - toward * step[i]
                reach = max(room, 0.0) / (room - end) if end < min(room, 0.0) else 1.0
                if reach < share:
                    share, leaving, side = reach, i, toward
        # After a dependent column comes in, another must go before any more can come.
        admitting = held > 1 and not (dependent and leaving >= 0)
        for slot in range(q):
            j = watched[slot]
            change[slot] += rise * g[j]
            end = sign[j] * (c[j] - change[slot])
            if end < -tolerance[j] and admitting:
                room = max(nudged[j], 0.0)
                if room / (room - end) < share:
                    share, leaving, entering = room / (room - end), NONE, slot

        share = min(share, 1.0)
        t += share * rise
        excess *= 1 - share
        for i in range(m):
            w[free[i]] += share * step[i]
            c[free[i]] *= 1 - share
            z[i] *= 1 - share
        for slot in range(q):
            j = watched[slot]
            nudged[j] += share * (sign[j] * (c[j] - change[slot]) - nudged[j])
            c[j] -= share * change[slot]

        if t < 0 or leaving == entering:
            break
        if entering >= 0:
            newest = j = watched[entering]
            newest_side, turn = sign[j], -sign[j]
            w[j] = sign[j] * t
            release(G, work, m, q, entering)
            q -= 1
            z[m] = (c[j] - dot(step, z, m)) / step[m]
            u[m] = (g[j] - dot(step, u, m)) / step[m]
            m += 1
            dependent = is_dependent(R, m, squares[j])
            for i in range(m):
                u[i] += turn * step[i]
        else:
            j, turn = free[leaving], side
            for i in range(leaving + 1):
                u[i] += turn * R[i, leaving]
            hold(work, m, q, leaving)
            m -= 1
            # A column that turns straight back was freed by round-off, and would be again.
            if j != newest or side != newest_side:
                nudged[j] = 0.0
                watch(G, work, m, q, j)
                q += 1
            newest, dependent = -1, False

        sign[j] += turn
        excess += turn * c[j]
        held += 1 if sign[j] != 0 else -1
        mass += squares[j] if sign[j] != 0 else -squares[j]
        peak = max(peak, mass)
        for i in range(d):
            g[i] += turn * G[j, i]
        if mass < 1e-3 * peak:
            # Columns far larger than the rest have left, and their round-off must not stay.
            _sum_boundary(G, work)
            mass = 0.0
            for i in range(d):
                mass += abs(sign[i]) * squares[i]
            peak = mass
            for i in range(m):
                u[i] = g[free[i]]
            forward(R, m, u)
    return m, t
