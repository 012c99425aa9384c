"""The linear algebra that both homotopies do at each step.

The m free columns are `free[:m]`, and R is the upper Cholesky factor of their Gram matrix. The q
fixed columns that may soon be freed are `candidates[:q]`, and `panel[:q, :m]` is
G[candidates, free], so that the one large product of a step reads no other entry.

Loops take four rows at a time, since they are bound by memory traffic. Unsigned indices spare
them the test for wrap-around, which would keep them from being vectorised.
"""

from typing import NamedTuple, cast

import numpy as np
from numpy import uint64

from onebit.common.arrays import Floats, Integers
from onebit.common.jit import inlined

EPS = float(np.finfo(np.float64).eps)
# A dependent column gets this share of its squared norm as pivot. The step then runs along the
# null vector until another column drops out, which is the exchange that the path calls for.
PIVOT_FLOOR = 16 * EPS
# Fixed columns start a segment this far inside their bounds, unevenly, so no breakpoints tie.
TIE_BREAK = 1e-9
MAX_SEGMENTS = 40
# A column is dependent when less than this share of its squared norm is new to the free columns.
_DEPENDENT = 1e-12
# Not literals, for which Numba would compile a second copy of every kernel they are passed to.
ZERO, NONE = cast(int, np.int64(0)), cast(int, np.int64(-1))


class Work(NamedTuple):
    """Scratch space for one class. Vectors are indexed by column unless noted."""

    R: Floats
    panel: Floats
    rhs: Floats  # (2, d): right-hand sides times R⁻ᵀ, kept in step with R
    free: Integers
    candidates: Integers
    step: Floats  # by position in `free`
    change: Floats  # by position in `candidates`
    squares: Floats  # the diagonal of G
    sign: Floats
    c: Floats  # Xᵀ(y − Xw)
    perturbed: Floats  # c as the perturbed problem has it, always within its bounds
    reach: Floats  # `l1`: the share of a step at which a candidate reaches its bound
    g: Floats  # `linf`: G·sign, the products of the columns with the boundary's column
    tolerance: Floats  # how far c may stray
    negligible: Floats  # a change of weight too small to show in c


def allocate(d: int) -> Work:
    # An odd number of cache lines to a row, or rows would evict each other.
    width = (d + 7) // 8 * 8 | 8
    R, panel = np.empty((2, d + 3, width))
    vectors, indices = np.zeros((12, width + 8)), np.zeros((2, d), dtype=np.int64)
    return Work(R, panel, vectors[:2], *indices, *vectors[2:])


@inlined
def uneven(j: int) -> float:
    """A number in [1, 2) with no simple relation to those of other columns."""
    x = 0.6180339887498949 * (j + 1) ** 2
    return 1.0 + x - int(x)


@inlined
def set_tolerance(w: Floats, y_norm: float, least: float, segment: int, work: Work) -> None:
    """The round-off in c, or `least`. It grows if repairs keep failing, so that they end."""
    squares = 0.0
    for j in range(len(w)):
        squares += work.squares[j] * w[j] * w[j]
    noise = 2 * EPS * (y_norm + np.sqrt(squares)) * (1 + segment * segment / 8)
    for j in range(len(w)):
        work.tolerance[j] = max(noise * np.sqrt(work.squares[j]), least)
        work.negligible[j] = 0.1 * work.tolerance[j] / work.squares[j]


@inlined
def combine(G: Floats, rows: Integers, weights: Floats, m: int, out: Floats) -> None:
    """out = Σ weights[i] · G[rows[i]] over i < m."""
    for j in range(len(G)):
        out[j] = 0.0
    for i in range(0, m - 3, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(len(G)):
            out[j] += wa * G[a, j] + wb * G[b, j] + wc * G[c, j] + wd * G[d, j]
    for i in range(m - m % 4, m):
        a, wa = rows[i], weights[i]
        for j in range(len(G)):
            out[j] += wa * G[a, j]


@inlined
def multiply(panel: Floats, q: int, m: int, x: Floats, out: Floats) -> None:
    """out[:q] = panel[:q, :m] · x, and up to three entries more, which mean nothing."""
    for i in range(0, q, 4):
        a = b = c = d = 0.0
        for j in range(m):
            a += panel[i, j] * x[j]
            b += panel[i + 1, j] * x[j]
            c += panel[i + 2, j] * x[j]
            d += panel[i + 3, j] * x[j]
        out[i], out[i + 1], out[i + 2], out[i + 3] = a, b, c, d


@inlined
def forward(R: Floats, m: int, x: Floats) -> None:
    """x ← R⁻ᵀx."""
    for i in range(0, m - 3, 4):
        a = x[i] * (1 / R[i, i])
        b = (x[i + 1] - a * R[i, i + 1]) * (1 / R[i + 1, i + 1])
        c = (x[i + 2] - a * R[i, i + 2] - b * R[i + 1, i + 2]) * (1 / R[i + 2, i + 2])
        d = x[i + 3] - a * R[i, i + 3] - b * R[i + 1, i + 3] - c * R[i + 2, i + 3]
        d *= 1 / R[i + 3, i + 3]
        x[i], x[i + 1], x[i + 2], x[i + 3] = a, b, c, d
        for u in range(uint64(i + 4), uint64(m)):
            x[u] -= a * R[i, u] + b * R[i + 1, u] + c * R[i + 2, u] + d * R[i + 3, u]
    for i in range(m - m % 4, m):
        for j in range(i - i % 4, i):
            x[i] -= x[j] * R[j, i]
        x[i] /= R[i, i]


@inlined
def backward(R: Floats, m: int, x: Floats) -> None:
    """x ← R⁻¹x."""
    for i in range(m - 1, m - m % 4 - 1, -1):
        for j in range(i + 1, m):
            x[i] -= R[i, j] * x[j]
        x[i] /= R[i, i]
    for i in range(m - m % 4 - 4, -1, -4):
        a, b, c, d = x[i], x[i + 1], x[i + 2], x[i + 3]
        for u in range(uint64(i + 4), uint64(m)):
            a -= R[i, u] * x[u]
            b -= R[i + 1, u] * x[u]
            c -= R[i + 2, u] * x[u]
            d -= R[i + 3, u] * x[u]
        d *= 1 / R[i + 3, i + 3]
        c = (c - d * R[i + 2, i + 3]) * (1 / R[i + 2, i + 2])
        b = (b - d * R[i + 1, i + 3] - c * R[i + 1, i + 2]) * (1 / R[i + 1, i + 1])
        a = (a - d * R[i, i + 3] - c * R[i, i + 2] - b * R[i, i + 1]) * (1 / R[i, i])
        x[i], x[i + 1], x[i + 2], x[i + 3] = a, b, c, d


@inlined
def dot(a: Floats, b: Floats, m: int) -> float:
    total = 0.0
    for i in range(m):
        total += a[i] * b[i]
    return total


@inlined
def add_candidate(G: Floats, work: Work, m: int, slot: int, j: int) -> None:
    """Put the fixed column j in a slot of the list of candidates."""
    panel, free = work.panel, work.free
    work.candidates[slot] = j
    for i in range(m):
        panel[slot, i] = G[j, uint64(free[i])]


@inlined
def free_column(G: Floats, work: Work, m: int, q: int, slot: int) -> None:
    """Make a candidate the free one at position m; `work.step` gets R's new column."""
    R, panel, candidates, column = work.R, work.panel, work.candidates, work.step
    work.free[m] = j = candidates[slot]
    candidates[slot] = candidates[q - 1]
    for i in range(m):
        column[i] = panel[slot, i]
    for i in range(m):
        panel[slot, i] = panel[q - 1, i]
    for other in range(q - 1):
        panel[other, m] = G[j, uint64(candidates[other])]
    forward(R, m, column)
    column[m] = np.sqrt(max(G[j, j] - dot(column, column, m), PIVOT_FLOOR * G[j, j]))
    for i in range(m + 1):
        R[i, m] = column[i]


@inlined
def fix_column(work: Work, m: int, q: int, at: int) -> None:
    """Delete the free column at position `at`, and restore the triangle by Givens rotations."""
    R, panel, rhs, free = work.R, work.panel, work.rhs, work.free
    one, last = uint64(1), uint64(m - 1)
    for slot in range(q):
        for u in range(uint64(at), last):
            panel[slot, u] = panel[slot, u + one]
    for i in range(at + 1):
        for u in range(uint64(at), last):
            R[i, u] = R[i, u + one]
    for i in range(at, m - 1):
        radius = np.sqrt(R[i, i] ** 2 + R[i + 1, i + 1] ** 2)
        cos, sin = R[i, i] / radius, R[i + 1, i + 1] / radius
        for u in range(uint64(i), last):
            a, b = R[i, u], R[i + 1, u + one]
            R[i, u] = cos * a + sin * b
            R[i + 1, u] = cos * b - sin * a
        for side in range(2):
            a, b = rhs[side, i], rhs[side, i + 1]
            rhs[side, i] = cos * a + sin * b
            rhs[side, i + 1] = cos * b - sin * a
        free[i] = free[i + 1]


@inlined
def is_dependent(R: Floats, m: int, square: float) -> bool:
    """Whether the last of m free columns, of squared norm `square`, adds nothing to the rest."""
    return R[m - 1, m - 1] ** 2 < _DEPENDENT * square


@inlined
def append(G: Floats, work: Work, m: int, j: int) -> None:
    """Make column j the free one at position m, while there are no candidates."""
    add_candidate(G, work, m, ZERO, j)
    free_column(G, work, m, ZERO + 1, ZERO)


@inlined
def fit_free_columns(G: Floats, w: Floats, m: int, work: Work) -> None:
    """c = G[:, free]·w[free], which the caller subtracts from b."""
    step, free = work.step, work.free
    for i in range(m):
        step[i] = w[free[i]]
    combine(G, free, step, m, work.c)


@inlined
def share_to_bound(room: float, end: float) -> float:
    """The share of a step at which a slack that goes from `room` to `end` is used up."""
    return max(room, 0.0) / (room - end) if end < min(room, 0.0) else 1.0
