"""The `linf` homotopy, for ½wᵀGw − bᵀw + μ‖w‖∞ with μ = λ/2.

With c = b − Gw and t = ‖w‖∞, a free weight has c = 0, and a weight fixed on the boundary is t·s
with s·c ≥ 0; these s·c sum to μ. The boundary acts as one more column, Xs, whose products with
the columns are g and whose squared norm is h. Free and blank columns have s = 0.
"""

import numpy as np
from numpy import uint64

from onebit.common.arrays import Floats
from onebit.common.jit import inlined, kernel
from onebit.solvers.basis import (
    MAX_SEGMENTS,
    NONE,
    PIVOT_FLOOR,
    TIE_BREAK,
    ZERO,
    Work,
    add_candidate,
    append,
    combine,
    dot,
    extend,
    factor_column,
    fit_free_columns,
    fix_column,
    free_column,
    is_dependent,
    is_single,
    jitter,
    set_tolerance,
    share_to_bound,
    solve,
    track_candidates,
    unexplained,
)

_STEPS_A_COLUMN = 50  # a segment stops after so many breakpoints, and the next one goes on
_MASS_DROP = 1e-3  # g is summed afresh once the boundary has shrunk to this share of its peak
# Past any of these limits, single precision gives up.
_SINGLE_SEGMENTS = 16
_SINGLE_STEPS_A_COLUMN = 3
_SINGLE_PIVOT = 1e-5  # as a share of the column's squared norm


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
) -> int:
    """From w, the solution at μ = `start`, fill W and C with w and c at the descending `mus`.

    Entries of w past the width of W stay on the boundary, whatever their c. Return how many μ
    were solved: all, unless `work.most_free` was passed or single precision gave up.
    """
    sign = work.sign
    c = work.c
    g = work.g
    d = len(w)
    movable = W.shape[1]
    t, m = _factor_start(G, w, work)
    summed_at = np.inf
    usual_segments = _SINGLE_SEGMENTS // 2 if is_single(work) else 2
    for point in range(len(mus)):
        mu = mus[point]
        # The first segment reaches μ; any others repair drift, or a column that was no candidate.
        for segment in range(MAX_SEGMENTS):
            if not t > 0:
                t = 0.0
                m = 0
                start = _restart_at_zero(b, w, movable, work)
            if segment > 0 or point == 0 or t == 0:
                if mu < summed_at / 4 or segment > usual_segments or t == 0:
                    _sum_boundary(G, work)
                    summed_at = mu
                fit_free_columns(G, w, m, work)
                for j in range(d):
                    c[j] = b[j] - t * g[j] - c[j]
            set_tolerance(w, y_norm, accuracy * mu, segment, work)
            if _is_optimal(mu, t, d, movable, work):
                break
            m, t, is_sound = _segment(G, start, mu, w, t, m, movable, work)
            if is_single(work) and (not is_sound or segment == _SINGLE_SEGMENTS):
                return point
            start = mu
            for j in range(d):
                if sign[j] != 0:
                    w[j] = sign[j] * t
                else:
                    w[j] = min(max(w[j], -t), t)
        for j in range(movable):
            W[point, j] = w[j]
            C[point, j] = c[j]
        if m > work.most_free:
            return point + 1
    return len(mus)


@inlined
def _factor_start(G: Floats, w: Floats, work: Work) -> tuple[float, int]:
    """Find the boundary of w and factor its free columns. Return t and their number."""
    t = 0.0
    m = ZERO
    for j in range(len(w)):
        t = max(t, abs(w[j]))
    for j in range(len(w)):
        work.squares[j] = G[j, j]
        work.sign[j] = np.sign(w[j]) if abs(w[j]) == t else 0.0
        if abs(w[j]) < t and G[j, j] > 0:
            append(G, work, m, j)
            m += 1
    return t, m


@inlined
def _restart_at_zero(b: Floats, w: Floats, movable: int, work: Work) -> float:
    """Put every weight on a boundary of t = 0, and return the μ at which the path leaves it."""
    sign = work.sign
    mu_max = 0.0
    for j in range(len(w)):
        if work.squares[j] == 0:
            sign[j] = 0.0
        elif b[j] < 0 and j < movable:
            sign[j] = -1.0
        else:
            sign[j] = 1.0
        w[j] = 0.0
        mu_max += sign[j] * b[j]
    return mu_max


@inlined
def _is_optimal(mu: float, t: float, d: int, movable: int, work: Work) -> bool:
    sign = work.sign
    c = work.c
    tolerance = work.tolerance
    optimal = True
    excess = dot(sign, c, d) - mu
    allowed = 0.0
    for j in range(d):
        error = abs(c[j]) if sign[j] == 0 else -sign[j] * c[j]
        optimal &= error <= tolerance[j] or j >= movable
        allowed += abs(sign[j]) * tolerance[j]
    # The boundary's s·c must sum to μ. At w = 0 they may sum to less.
    if t > 0:
        excess = abs(excess)
    return optimal and excess <= allowed


@inlined
def _sum_boundary(G: Floats, work: Work) -> None:
    """g = Gs, afresh."""
    rows = np.empty(len(G), np.int64)
    signs = work.change
    count = ZERO
    for j in range(len(G)):
        if work.sign[j] != 0:
            rows[count] = j
            signs[count] = work.sign[j]
            count += 1
    combine(G, rows, signs, count, work.g)


@inlined
def _measure_boundary(d: int, movable: int, work: Work) -> tuple[int, float, float]:
    """How many columns are on the boundary, its mass Σ‖xⱼ‖², and Σ|c| over those that may move."""
    sign = work.sign
    squares = work.squares
    c = work.c
    count = 0
    mass = 0.0
    slack = 0.0
    for j in range(d):
        if sign[j] != 0:
            count += 1
            mass += squares[j]
            if j < movable:
                slack += abs(c[j])
    return count, mass, slack


@inlined
def _solve_afresh(m: int, work: Work) -> None:
    """`solved` holds the free columns' least-squares fits to the residual and to the boundary."""
    for side, vector in enumerate((work.c, work.g)):
        solve(vector, m, work.solved[side], work)


@inlined
def _segment(
    G: Floats, start: float, mu: float, w: Floats, t: float, m: int, movable: int, work: Work
) -> tuple[int, float, bool]:
    """Go from the solution at `start` to that at μ, changing the free set at each breakpoint.

    Return m and t, and whether it got there with pivots that the precision of T can resolve.
    """
    sign = work.sign
    c = work.c
    g = work.g
    z = work.solved[0]
    u = work.solved[1]
    d = len(w)
    fixed, mass, slack = _measure_boundary(d, movable, work)
    q = _screen(G, start, mu, max(slack, TIE_BREAK * mu) / fixed, m, movable, work)
    excess = dot(sign, c, d) - mu
    peak = mass

    newest = NONE
    newest_side = 0.0
    dependent = False
    accurate = False
    steps = _SINGLE_STEPS_A_COLUMN if is_single(work) else _STEPS_A_COLUMN
    for _ in range(steps * d + 100):
        if not accurate:
            _solve_afresh(m, work)
            accurate = True
        rise = _direction(excess, mass, z, u, d, m, q, work)
        share, leaving, side = _ratio_test_free(w, t, rise, m, work)
        # After a dependent column comes in, another must go before any more can come.
        admitting = fixed > 1 and not (dependent and leaving >= 0)
        share, entering = _ratio_test_fixed(share, rise, admitting, q, work)

        share = min(share, 1.0)
        t += share * rise
        excess *= 1 - share
        _advance(share, w, z, m, q, work)
        if t < 0 or (leaving < 0 and entering < 0):
            return m, t, True

        if entering >= 0:
            j = work.candidates[entering]
            newest = j
            newest_side = sign[j]
            sign_change = -sign[j]
            w[j] = sign[j] * t
            pivot = _pivot_in(G, entering, z, u, m, q, work)
            if is_single(work) and not pivot > _SINGLE_PIVOT * work.squares[j]:
                break
            dependent = is_dependent(pivot, work.squares[j])
            m += 1
            q -= 1
            fixed -= 1
            mass -= work.squares[j]
        else:
            j = work.free[leaving]
            sign_change = side
            # A column that returns at once to the side that it left was freed by round-off. It
            # does not become a candidate again, or the two steps would repeat for ever.
            may_return = j != newest or side != newest_side
            accurate = _pivot_out(G, leaving, side, may_return, u, m, q, work)
            if may_return:
                q += 1
            m -= 1
            fixed += 1
            mass += work.squares[j]
            newest = NONE
            dependent = False
            peak = max(peak, mass)

        sign[j] += sign_change
        excess += sign_change * c[j]
        for i in range(d):
            g[i] += sign_change * G[j, i]
        if mass < _MASS_DROP * peak:
            # Columns far larger than the rest have left, and g still holds their round-off.
            _sum_boundary(G, work)
            accurate = False
            _, mass, _ = _measure_boundary(d, movable, work)
            peak = mass
    return m, t, False


@inlined
def _screen(
    G: Floats, start: float, mu: float, typical: float, m: int, movable: int, work: Work
) -> int:
    """Make candidates of the fixed columns whose s·c is near 0, and return how many there are."""
    sign = work.sign
    c = work.c
    q = ZERO
    near = typical * max(1 - mu / start, 0.2)
    # On a long segment, or on a working set, every fixed column is a candidate.
    if mu < 0.6 * start or movable < len(G):
        near = np.inf
    for j in range(movable):
        if sign[j] != 0 and sign[j] * c[j] < near:
            work.perturbed[j] = max(sign[j] * c[j], TIE_BREAK * typical * jitter(j))
            add_candidate(G, work, m, q, j)
            q += 1
    return q


@inlined
def _direction(
    excess: float, mass: float, z: Floats, u: Floats, d: int, m: int, q: int, work: Work
) -> float:
    """The Newton step of the free weights and its change in c. Return the step of t."""
    step = work.step
    h = dot(work.sign, work.g, d)
    explained = 0.0
    for i in range(m):
        coupling = work.g[uint64(work.free[i])]
        excess -= coupling * z[i]
        explained += coupling * u[i]
    rise = excess / max(h - explained, PIVOT_FLOOR * max(h, mass))
    for i in range(m):
        step[i] = z[i] - rise * u[i]
    track_candidates(m, q, work)
    return rise


@inlined
def _ratio_test_free(
    w: Floats, t: float, rise: float, m: int, work: Work
) -> tuple[float, int, float]:
    """The share of the step at which a free weight first reaches ±t, its position and its side."""
    free = work.free
    step = work.step
    negligible = work.negligible
    share = np.inf
    leaving = NONE
    side = 0.0
    for i in range(m):
        j = free[i]
        if t + rise - abs(w[j] + step[i]) < negligible[j]:
            toward = -1.0 if w[j] + step[i] < 0 else 1.0
            room = t - toward * w[j]
            reach = share_to_bound(room, room + rise - toward * step[i])
            if reach < share:
                share = reach
                leaving = i
                side = toward
    return share, leaving, side


@inlined
def _ratio_test_fixed(
    share: float, rise: float, admitting: bool, q: int, work: Work
) -> tuple[float, int]:
    """The slot of a candidate whose c reaches 0 before `share`, and the share then.

    In the same pass, each candidate's change of c gets the boundary's part.
    """
    candidates = work.candidates
    change = work.change
    sign = work.sign
    c = work.c
    g = work.g
    perturbed = work.perturbed
    tolerance = work.tolerance
    entering = NONE
    for slot in range(q):
        j = candidates[slot]
        change[slot] += rise * g[j]
        end = sign[j] * (c[j] - change[slot])
        if end < -tolerance[j] and admitting:
            room = max(perturbed[j], 0.0)
            if room / (room - end) < share:
                share = room / (room - end)
                entering = slot
    return share, entering


@inlined
def _advance(share: float, w: Floats, z: Floats, m: int, q: int, work: Work) -> None:
    """Take this share of the step."""
    free = work.free
    candidates = work.candidates
    step = work.step
    change = work.change
    sign = work.sign
    c = work.c
    perturbed = work.perturbed
    for i in range(m):
        w[free[i]] += share * step[i]
        c[free[i]] *= 1 - share
        z[i] *= 1 - share
    for slot in range(q):
        j = candidates[slot]
        perturbed[j] += share * (sign[j] * (c[j] - change[slot]) - perturbed[j])
        c[j] -= share * change[slot]


@inlined
def _pivot_in(G: Floats, slot: int, z: Floats, u: Floats, m: int, q: int, work: Work) -> float:
    """Free the candidate in `slot`, and return its pivot."""
    j = work.candidates[slot]
    pivot = factor_column(G, j, m, work)
    extend(z, unexplained(work.c[j], z, m, work), m, work)
    extend(u, unexplained(work.g[j], u, m, work), m, work)
    u[m] -= work.sign[j]
    free_column(G, work, m, q, slot)
    return pivot


@inlined
def _pivot_out(
    G: Floats, leaving: int, side: float, may_return: bool, u: Floats, m: int, q: int, work: Work
) -> bool:
    """Fix the free weight at position `leaving` on the boundary; as a candidate if `may_return`.

    Return whether `solved` is still accurate.
    """
    j = work.free[leaving]
    u[leaving] += side
    accurate = fix_column(work, m, q, leaving)
    if may_return:
        work.perturbed[j] = 0.0
        add_candidate(G, work, m - 1, q, j)
    return accurate
