"""The `l1` homotopy, for ½wᵀGw − bᵀw + μ‖w‖₁ with μ = λ/2.

With c = b − Gw, a free weight has c = μ·sign(w), and a weight held at zero has |c| ≤ μ.
"""

import numpy as np

from onebit.jit import kernel
from onebit.solvers.basis import (
    MAX_LEGS,
    TIE_BREAK,
    Floats,
    Work,
    append,
    backward,
    combine,
    dot,
    fill_panel_row,
    forward,
    remove,
    set_tolerance,
    uneven,
    watch,
)

_ACCURACY = 1e-11  # of c, relative to μ


@kernel
def follow(
    G: Floats, b: Floats, y_norm: float, start: float, mus: Floats, w: Floats, W: Floats, work: Work
) -> None:
    """From w, the solution at μ = `start`, fill W with the solutions at the descending `mus`."""
    free, sign, c, tolerance = work.free, work.sign, work.c, work.tolerance
    d, m = len(w), np.int64(0)
    for j in range(d):
        c[j], sign[j] = b[j], np.sign(w[j])
        if w[j] != 0:
            append(G, work.R, free, m, j, work.step)
            m += 1
    for point in range(len(mus)):
        mu = mus[point]
        # The first leg reaches μ; any others repair drift, or a column that went unwatched.
        for leg in range(MAX_LEGS):
            if leg > 0 or point == 0:
                for i in range(m):
                    work.step[i] = w[free[i]]
                combine(G, free, work.step, m, c, d)
                for j in range(d):
                    c[j] = b[j] - c[j]
            set_tolerance(G, w, y_norm, _ACCURACY * mu, leg, tolerance)
            optimal = True
            for j in range(d):
                error = abs(c[j]) - mu if sign[j] == 0 else abs(c[j] - mu * sign[j])
                optimal &= error <= tolerance[j]
            if optimal:
                break
            m = _walk(G, start, mu, w, m, work)
            start = mu
        for j in range(W.shape[1]):
            W[point, j] = w[j]


@kernel
def _walk(G: Floats, now: float, mu: float, w: Floats, m: int, work: Work) -> int:
    """One leg: step towards the solution at μ, changing the free set at each obstacle."""
    R, panel, rhs, free, watched, step, change, sign, c, nudged, _, tolerance = work
    z, d, q = rhs[0], len(w), np.int64(0)
    for j in range(d):
        if sign[j] == 0 and G[j, j] > 0 and abs(c[j]) >= min(mu - 1.5 * (now - mu), 0.9 * mu):
            limit = now * (1 - TIE_BREAK * uneven(j))
            nudged[j] = min(max(c[j], -limit), limit)
            watched[q] = j
            q += 1
    for i in range(m):
        fill_panel_row(G, panel, free[i], watched, q)
        z[i] = c[free[i]] - mu * sign[free[i]]
    forward(R, m, z)

    newest = -1
    for _step in range(20 * d + 100):
        for i in range(m):
            step[i] = z[i]
        backward(R, m, step)
        combine(panel, free, step, m, change, q)

        # Only what would be out of bounds after the whole step can stop it.
        share, leaving, entering = np.inf, -1, -1
        for i in range(m):
            j = free[i]
            room, end = sign[j] * w[j], sign[j] * (w[j] + step[i])
            if end * G[j, j] < 0.1 * tolerance[j]:
                reach = max(room, 0.0) / (room - end) if end < min(room, 0.0) else 1.0
                if reach < share:
                    share, leaving = reach, i
        for slot in range(q):
            j = watched[slot]
            end = c[j] - change[slot]
            if abs(end) > mu + tolerance[j]:
                room = max(now - np.sign(end) * nudged[j], 0.0)
                reach = room / (room + abs(end) - mu)
                if reach < share:
                    share, leaving, entering = reach, -1, slot
        side = np.sign(c[watched[entering]] - change[entering])

        share = min(share, 1.0)
        now += share * (mu - now)
        for i in range(m):
            j = free[i]
            w[j] += share * step[i]
            c[j] += share * (mu * sign[j] - c[j])
            z[i] *= 1 - share
        for slot in range(q):
            j = watched[slot]
            nudged[j] += share * (c[j] - change[slot] - nudged[j])
            c[j] -= share * change[slot]

        if entering >= 0:
            newest = j = watched[entering]
            sign[j] = side
            q -= 1
            watch(G, panel, free, m, watched, entering, watched[q])
            fill_panel_row(G, panel, j, watched, q)
            append(G, R, free, m, j, step)
            z[m] = (c[j] - mu * side - dot(step, z, m)) / step[m]
            m += 1
        elif leaving >= 0:
            j = free[leaving]
            nudged[j], w[j], sign[j] = now * sign[j], 0.0, 0.0
            remove(R, rhs, free, m, leaving)
            m -= 1
            # A column that turns straight back was freed by round-off, and would be again.
            if j != newest:
                watch(G, panel, free, m, watched, q, j)
                q += 1
            newest = -1
        else:
            break
    return m
