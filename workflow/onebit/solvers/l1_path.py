"""The `l1` homotopy, for ½wᵀGw − bᵀw + μ‖w‖₁ with μ = λ/2.

With c = b − Gw, a free weight has c = μ·sign(w), and a weight fixed at zero has |c| ≤ μ.
"""

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.jit import inlined, kernel
from onebit.solvers.basis import (
    MAX_SEGMENTS,
    NONE,
    TIE_BREAK,
    ZERO,
    Work,
    add_candidate,
    append,
    extend,
    factor_column,
    fit_free_columns,
    fix_column,
    free_column,
    is_dependent,
    set_tolerance,
    share_to_bound,
    solve,
    track_candidates,
    uneven,
    unexplained,
)

_BATCH = 8  # columns freed in one step, at most
_BATCH_PIVOT = 1e-6  # the least relative pivot of a column that is freed along with another
_STEPS_A_COLUMN = 20  # a segment stops after so many breakpoints, and the next one goes on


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
    C: Floats,
    work: Work,
) -> None:
    """From w, the solution at μ = `start`, fill W and C with w and c at the descending `mus`."""
    sign, c = work.sign, work.c
    d, m = len(w), ZERO
    for j in range(d):
        c[j], sign[j], work.squares[j] = b[j], np.sign(w[j]), G[j, j]
        if w[j] != 0:
            append(G, work, m, j)
            m += 1
    for point in range(len(mus)):
        mu = mus[point]
        # The first segment reaches μ; any others repair drift, or a column that was no candidate.
        for segment in range(MAX_SEGMENTS):
            if segment > 0 or point == 0:
                fit_free_columns(G, w, m, work)
                for j in range(d):
                    c[j] = b[j] - c[j]
            set_tolerance(w, y_norm, accuracy * mu, segment, work)
            if _is_optimal(mu, d, work):
                break
            m = _segment(G, start, mu, w, m, work)
            start = mu
        for j in range(W.shape[1]):
            W[point, j], C[point, j] = w[j], c[j]


@inlined
def _is_optimal(mu: float, d: int, work: Work) -> bool:
    sign, c, tolerance = work.sign, work.c, work.tolerance
    optimal = True
    for j in range(d):
        error = abs(c[j]) - mu if sign[j] == 0 else abs(c[j] - mu * sign[j])
        optimal &= error <= tolerance[j]
    return optimal


@inlined
def _segment(G: Floats, now: float, mu: float, w: Floats, m: int, work: Work) -> int:
    """Go from the solution at `now` to that at μ, changing the free set at each breakpoint."""
    free, q = work.free, _screen(G, now, mu, m, work)
    z = work.solved[0]

    newest, dependent, accurate = NONE, False, False
    for _ in range(_STEPS_A_COLUMN * len(w) + 100):
        _direction(mu, accurate, z, m, q, work)
        accurate = True
        share, leaving = _ratio_test_free(w, m, work)
        entering = NONE
        # After a dependent column comes in, another must go before any more can come.
        if not (dependent and leaving >= 0):
            share, entering = _ratio_test_fixed(share, now, mu, q, work)
        side = np.sign(work.c[work.candidates[entering]] - work.change[entering])

        share = min(share, 1.0)
        now += share * (mu - now)
        _advance(share, mu, w, z, m, q, work)

        if entering >= 0:
            # If this step was blocked at once, the next candidates wait for their own turn.
            most = _BATCH if share > 0 else 1
            freed, dependent = _pivot_in(G, mu, entering, side, most, z, m, q, work)
            newest = free[m] if freed == 1 else NONE
            m, q = m + freed, q - freed
        elif leaving >= 0:
            q, accurate = _pivot_out(G, now, leaving, newest, w, m, q, work)
            m, newest, dependent = m - 1, NONE, False
        else:
            break
    return m


@inlined
def _screen(G: Floats, now: float, mu: float, m: int, work: Work) -> int:
    """Make candidates of the fixed columns whose c is near ±μ, and return how many there are."""
    sign, c, squares = work.sign, work.c, work.squares
    near, q = min(mu - 0.5 * (now - mu), 0.95 * mu), ZERO
    for j in range(len(G)):
        if sign[j] == 0 and squares[j] > 0 and abs(c[j]) >= near:
            limit = now * (1 - TIE_BREAK * uneven(j))
            work.perturbed[j] = min(max(c[j], -limit), limit)
            add_candidate(G, work, m, q, j)
            q += 1
    return q


@inlined
def _direction(mu: float, accurate: bool, z: Floats, m: int, q: int, work: Work) -> None:
    """The free weights' Newton step z, solved afresh unless `accurate`, and its change in c."""
    if not accurate:
        for j in work.free[:m]:
            work.g[j] = work.c[j] - mu * work.sign[j]
        solve(work.g, m, z, work)
    for i in range(m):
        work.step[i] = z[i]
    track_candidates(m, q, work)


@inlined
def _ratio_test_free(w: Floats, m: int, work: Work) -> tuple[float, int]:
    """The share of the step at which a free weight first reaches zero, and its position."""
    free, sign, step, negligible = work.free, work.sign, work.step, work.negligible
    share, leaving = np.inf, NONE
    for i in range(m):
        j = free[i]
        end = sign[j] * (w[j] + step[i])
        if end < negligible[j]:
            reach = share_to_bound(sign[j] * w[j], end)
            if reach < share:
                share, leaving = reach, i
    return share, leaving


@inlined
def _ratio_test_fixed(share: float, now: float, mu: float, q: int, work: Work) -> tuple[float, int]:
    """The slot of a candidate whose c reaches its bound before `share`, and the share then."""
    candidates, c, change, reach = work.candidates, work.c, work.change, work.reach
    perturbed, tolerance, entering = work.perturbed, work.tolerance, NONE
    for slot in range(q):
        j = candidates[slot]
        end, reach[j] = c[j] - change[slot], np.inf
        if abs(end) > mu + tolerance[j]:
            room = max(now - np.sign(end) * perturbed[j], 0.0)
            reach[j] = room / (room + abs(end) - mu)
            if reach[j] < share:
                share, entering = reach[j], slot
    return share, entering


@inlined
def _advance(share: float, mu: float, w: Floats, z: Floats, m: int, q: int, work: Work) -> None:
    """Take this share of the step."""
    free, candidates, step, change = work.free, work.candidates, work.step, work.change
    sign, c, perturbed = work.sign, work.c, work.perturbed
    for i in range(m):
        j = free[i]
        w[j] += share * step[i]
        c[j] += share * (mu * sign[j] - c[j])
        z[i] *= 1 - share
    for slot in range(q):
        j = candidates[slot]
        perturbed[j] += share * (c[j] - change[slot] - perturbed[j])
        c[j] -= share * change[slot]


@inlined
def _pivot_in(
    G: Floats, mu: float, slot: int, side: float, most: int, z: Floats, m: int, q: int, work: Work
) -> tuple[int, bool]:
    """Free the candidate in `slot`. Return how many were freed, and whether the last is dependent.

    Only the end of a segment matters, so those next in line are freed too, while they need it.
    """
    candidates, c, squares, reach = work.candidates, work.c, work.squares, work.reach
    freed, dependent = ZERO, False
    while slot >= 0 and freed < most:
        j = candidates[slot]
        pivot, rest = factor_column(G, j, m, work), unexplained(c[j] - mu * side, z, m, work)
        needed = side * rest > work.tolerance[j] and pivot > _BATCH_PIVOT * squares[j]
        if freed > 0 and not needed:
            break
        extend(z, rest, m, work)
        free_column(G, work, m, q, slot)
        work.sign[j] = side
        m, q, freed = m + 1, q - 1, freed + 1
        dependent = is_dependent(pivot, squares[j])
        if not needed:
            break
        slot, soonest = NONE, 1.0
        for other in range(q):
            if reach[candidates[other]] < soonest:
                slot, soonest = other, reach[candidates[other]]
        side = np.sign(c[candidates[slot]])
    return freed, dependent


@inlined
def _pivot_out(
    G: Floats, now: float, leaving: int, newest: int, w: Floats, m: int, q: int, work: Work
) -> tuple[int, bool]:
    """Fix the free weight at position `leaving` at zero.

    Return the number of candidates, and whether `solved` is still accurate.
    """
    j = work.free[leaving]
    work.perturbed[j], w[j], work.sign[j] = now * work.sign[j], 0.0, 0.0
    accurate = fix_column(work, m, q, leaving)
    # A column that turns straight back was freed by round-off, and would be again.
    if j == newest:
        return q, accurate
    add_candidate(G, work, m - 1, q, j)
    return q + 1, accurate
