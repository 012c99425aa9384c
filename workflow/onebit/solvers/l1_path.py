"""The `l1` homotopy, for ½wᵀGw − bᵀw + μ‖w‖₁ with μ = λ/2.

With c = b − Gw, a free weight has c = μ·sign(w), and a weight held at zero has |c| ≤ μ.
"""

import numpy as np

from onebit.arrays import Floats
from onebit.jit import kernel
from onebit.solvers.basis import (
    MAX_LEGS,
    NONE,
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

_BATCH = 8  # columns freed in one step, at most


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
    """From w, the solution at μ = `start`, fill W with the solutions at the descending `mus`."""
    free, sign, c, tolerance = work.free, work.sign, work.c, work.tolerance
    d, m = len(w), ZERO
    for j in range(d):
        c[j], sign[j], work.squares[j] = b[j], np.sign(w[j]), G[j, j]
        if w[j] != 0:
            append(G, work, m, j)
            m += 1
    for point in range(len(mus)):
        mu = mus[point]
        # The first leg reaches μ; any others repair drift, or a column that went unwatched.
        for leg in range(MAX_LEGS):
            if leg > 0 or point == 0:
                for i in range(m):
                    work.step[i] = w[free[i]]
                combine(G, free, work.step, m, c)
                for j in range(d):
                    c[j] = b[j] - c[j]
            set_tolerance(w, y_norm, accuracy * mu, leg, work)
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
    R, panel, rhs, free, watched, step, change, squares, sign, c, nudged, reaches = work[:12]
    tolerance, negligible = work.tolerance, work.negligible
    z, d, q = rhs[0], len(w), ZERO
    near = min(mu - 0.5 * (now - mu), 0.95 * mu)
    for j in range(d):
        if sign[j] == 0 and squares[j] > 0 and abs(c[j]) >= near:
            limit = now * (1 - TIE_BREAK * uneven(j))
            nudged[j] = min(max(c[j], -limit), limit)
            watch(G, work, m, q, j)
            q += 1
    for i in range(m):
        z[i] = c[free[i]] - mu * sign[free[i]]
    forward(R, m, z)

    newest, dependent = -1, False
    for _step in range(20 * d + 100):
        for i in range(m):
            step[i] = z[i]
        backward(R, m, step)
        multiply(panel, q, m, step, change)

        # Only what would be out of bounds after the whole step can stop it.
        share, leaving, entering = np.inf, NONE, NONE
        for i in range(m):
            j = free[i]
            room, end = sign[j] * w[j], sign[j] * (w[j] + step[i])
            if end < negligible[j]:
                reach = max(room, 0.0) / (room - end) if end < min(room, 0.0) else 1.0
                if reach < share:
                    share, leaving = reach, i
        # After a dependent column comes in, another must go before any more can come.
        for slot in range(0 if dependent and leaving >= 0 else q):
            j = watched[slot]
            end, reaches[j] = c[j] - change[slot], np.inf
            if abs(end) > mu + tolerance[j]:
                room = max(now - np.sign(end) * nudged[j], 0.0)
                reaches[j] = reach = room / (room + abs(end) - mu)
                if reach < share:
                    share, leaving, entering = reach, NONE, slot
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
            # Only the end of the leg matters, so those next in line may share the next step.
            # They wait if the last step was blocked at once, or if they no longer need freeing.
            for rank in range(_BATCH if share > 0 else 1):
                j = watched[entering]
                release(G, work, m, q, entering)
                z[m] = (c[j] - mu * side - dot(step, z, m)) / step[m]
                needed = side * z[m] * step[m] > tolerance[j] and step[m] ** 2 > 1e-6 * squares[j]
                if rank > 0 and not needed:
                    watch(G, work, m, q - 1, j)
                    break
                sign[j], newest = side, j if rank == 0 else -1
                m, q, entering, soonest = m + 1, q - 1, NONE, 1.0
                dependent = is_dependent(R, m, squares[j])
                for slot in range(q):
                    if reaches[watched[slot]] < soonest:
                        entering, soonest = slot, reaches[watched[slot]]
                if entering < 0 or not needed:
                    break
                side = np.sign(c[watched[entering]])
        elif leaving >= 0:
            j = free[leaving]
            nudged[j], w[j], sign[j] = now * sign[j], 0.0, 0.0
            hold(work, m, q, leaving)
            m -= 1
            # A column that turns straight back was freed by round-off, and would be again.
            if j != newest:
                watch(G, work, m, q, j)
                q += 1
            newest, dependent = -1, False
        else:
            break
    return m
