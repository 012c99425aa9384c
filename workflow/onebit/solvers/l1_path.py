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
    jitter,
    set_tolerance,
    share_to_bound,
    solve,
    track_candidates,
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
    sign = work.sign
    c = work.c
    d = len(w)
    m = ZERO
    for j in range(d):
        c[j] = b[j]
        sign[j] = np.sign(w[j])
        work.squares[j] = G[j, j]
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
            W[point, j] = w[j]
            C[point, j] = c[j]


@inlined
def _is_optimal(mu: float, d: int, work: Work) -> bool:
    sign = work.sign
    c = work.c
    tolerance = work.tolerance
    optimal = True
    for j in range(d):
        error = abs(c[j]) - mu if sign[j] == 0 else abs(c[j] - mu * sign[j])
        optimal &= error <= tolerance[j]
    return optimal


@inlined
def _segment(G: Floats, now: float, mu: float, w: Floats, m: int, work: Work) -> int:
    """Go from the solution at `now` to that at μ, changing the free set at each breakpoint."""
    free = work.free
    q = _screen(G, now, mu, m, work)
    z = work.solved[0]

    newest = NONE
    dependent = False
    accurate = False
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
            # After a step of length zero, free only one column, so that ties cannot cycle.
            most = _BATCH if share > 0 else 1
            freed, dependent = _pivot_in(G, mu, entering, side, most, z, m, q, work)
            newest = free[m] if freed == 1 else NONE
            m += freed
            q -= freed
        elif leaving >= 0:
            q, accurate = _pivot_out(G, now, leaving, newest, w, m, q, work)
            m -= 1
            newest = NONE
            dependent = False
        else:
            break
    return m


@inlined
def _screen(G: Floats, now: float, mu: float, m: int, work: Work) -> int:
    """Make candidates of the fixed columns whose c is near ±μ, and return how many there are."""
    sign = work.sign
    c = work.c
    squares = work.squares
    near = min(mu - 0.5 * (now - mu), 0.95 * mu)
    q = ZERO
    for j in range(len(G)):
        if sign[j] == 0 and squares[j] > 0 and abs(c[j]) >= near:
            limit = now * (1 - TIE_BREAK * jitter(j))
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
    free = work.free
    sign = work.sign
    step = work.step
    negligible = work.negligible
    share = np.inf
    leaving = NONE
    for i in range(m):
        j = free[i]
        end = sign[j] * (w[j] + step[i])
        if end < negligible[j]:
            reach = share_to_bound(sign[j] * w[j], end)
            if reach < share:
                share = reach
                leaving = i
    return share, leaving


@inlined
def _ratio_test_fixed(share: float, now: float, mu: float, q: int, work: Work) -> tuple[float, int]:
    """The slot of a candidate whose c reaches its bound before `share`, and the share then."""
    candidates = work.candidates
    c = work.c
    change = work.change
    reach = work.reach
    perturbed = work.perturbed
    tolerance = work.tolerance
    entering = NONE
    for slot in range(q):
        j = candidates[slot]
        end = c[j] - change[slot]
        reach[j] = np.inf
        if abs(end) > mu + tolerance[j]:
            room = max(now - np.sign(end) * perturbed[j], 0.0)
            reach[j] = room / (room + abs(end) - mu)
            if reach[j] < share:
                share = reach[j]
                entering = slot
    return share, entering


@inlined
def _advance(share: float, mu: float, w: Floats, z: Floats, m: int, q: int, work: Work) -> None:
    """Take this share of the step."""
    free = work.free
    candidates = work.candidates
    step = work.step
    change = work.change
    sign = work.sign
    c = work.c
    perturbed = work.perturbed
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

    Only the end of a segment must be exact, so up to `most` candidates are freed at once, in the
    order in which they would reach their bounds, for as long as each would end out of bounds.
    """
    candidates = work.candidates
    c = work.c
    squares = work.squares
    reach = work.reach
    freed = ZERO
    dependent = False
    while slot >= 0 and freed < most:
        j = candidates[slot]
        pivot = factor_column(G, j, m, work)
        rest = unexplained(c[j] - mu * side, z, m, work)
        needed = side * rest > work.tolerance[j] and pivot > _BATCH_PIVOT * squares[j]
        if freed > 0 and not needed:
            break
        extend(z, rest, m, work)
        free_column(G, work, m, q, slot)
        work.sign[j] = side
        m += 1
        q -= 1
        freed += 1
        dependent = is_dependent(pivot, squares[j])
        if not needed:
            break
        slot = NONE
        soonest = 1.0
        for other in range(q):
            if reach[candidates[other]] < soonest:
                slot = other
                soonest = reach[candidates[other]]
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
    work.perturbed[j] = now * work.sign[j]
    w[j] = 0.0
    work.sign[j] = 0.0
    accurate = fix_column(work, m, q, leaving)
    # A column that is fixed right after being freed was freed by round-off. It does not become a
    # candidate again, or the two steps would repeat for ever.
    if j == newest:
        return q, accurate
    add_candidate(G, work, m - 1, q, j)
    return q + 1, accurate
