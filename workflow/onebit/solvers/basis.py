"""The linear algebra that both homotopies do at each step.

The m free columns are `free[:m]`. T is the inverse of the lower Cholesky factor of their Gram
matrix, so that TᵀT inverts it. Unlike two triangular solves, a product with TᵀT reads T only once,
and a step's direction can be updated without reading it at all. T gains or loses a column at every
breakpoint, and LAPACK has no routine for either.

The q fixed columns that may soon be freed are `candidates[:q]`, and `panel[:q, :m]` is
G[candidates, free[order]], so that the product that tracks them reads no other entry.

Loops take four rows at a time, and run over whole cache lines, which are padded with zeros.
Unsigned indices spare them the test for wrap-around, which would keep them from being vectorised.
"""

import sys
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
# Updates of `solved` lose too many digits to a column with less than this share of its own.
_FRAGILE = 1e-5
_CACHE_LINE = 64  # bytes
# These stand for 0 and −1 (no index). Given a literal, Numba would compile a kernel a second time.
ZERO = cast(int, np.int64(0))
NONE = cast(int, np.int64(-1))


class Work(NamedTuple):
    """Scratch space for one class. Vectors are indexed by column unless noted."""

    T: Floats
    panel: Floats
    solved: Floats  # (2, d): right-hand sides times TᵀT, kept in step with T
    scratch: Floats  # (2, d)
    free: Integers
    candidates: Integers
    order: Integers
    step: Floats  # by position in `free`
    change: Floats  # by position in `candidates`
    squares: Floats  # the diagonal of G
    sign: Floats
    c: Floats  # Xᵀ(y − Xw)
    perturbed: Floats  # c as the perturbed problem has it, always within its bounds
    reach: Floats  # `l1`: the share of a step at which a candidate reaches its bound
    g: Floats  # `linf`: G·sign, the columns' products with the boundary's; `l1`: scratch
    tolerance: Floats  # how far c may stray
    negligible: Floats  # a change of weight too small to show in c
    most_free: int = sys.maxsize  # `linf` stops after the first μ at which more columns are free


def allocate(d: int, precision: type = np.float64) -> Work:
    """Scratch space for d columns. T, the panel and `scratch` have the given `precision`."""
    vectors = _aligned_rows(12, d, np.float64)
    vectors[:] = 0.0
    rows = _aligned_rows(2 * d + 8, d, precision)
    scratch = rows[:2]
    scratch[:] = 0.0
    T = rows[2 : d + 5]
    panel = rows[d + 5 :]
    indices = np.zeros((3, d), dtype=np.int64)
    return Work(T, panel, vectors[:2], scratch, *indices, *vectors[2:])


def _aligned_rows(count: int, d: int, precision: type) -> Floats:
    """Each row starts a cache line and takes an odd number, or rows would evict each other."""
    size = np.dtype(precision).itemsize
    line = _CACHE_LINE // size
    lines = (d + line - 1) // line
    if lines % 2 == 0:
        lines += 1
    entries = count * lines * line
    memory: Floats = np.empty(entries + line, precision)
    first = -memory.ctypes.data % _CACHE_LINE // size
    return memory[first : first + entries].reshape(count, -1)


@inlined
def is_single(work: Work) -> bool:
    """Whether T is in float32. Steps are then inexact, and further segments refine them."""
    return work.T.itemsize == 4


@inlined
def jitter(j: int) -> float:
    """A fixed pseudo-random number in [1, 2) for column j, which breaks ties."""
    x = 0.6180339887498949 * (j + 1) ** 2
    return 1.0 + x - int(x)


@inlined
def set_tolerance(w: Floats, y_norm: float, least: float, segment: int, work: Work) -> None:
    """Let each c stray by its round-off, or by `least` if that is more.

    The tolerance grows with each segment at the same μ, so that the repairs come to an end.
    """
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
        a = rows[i]
        wa = weights[i]
        for j in range(len(G)):
            out[j] += wa * G[a, j]


@inlined
def _padded(count: int) -> int:
    """`count`, rounded up to whole cache lines."""
    return (count + 7) // 8 * 8


@inlined
def track_candidates(m: int, q: int, work: Work) -> None:
    """change[:q] = G[candidates, free]·step, and up to three entries more, which mean nothing."""
    panel = work.panel
    x = work.scratch[0]
    out = work.change
    for j in range(m):
        x[j] = work.step[uint64(work.order[j])]
    for i in range(0, q, 4):
        a = b = c = d = x.dtype.type(0)
        for j in range(m):
            a += panel[i, j] * x[j]
            b += panel[i + 1, j] * x[j]
            c += panel[i + 2, j] * x[j]
            d += panel[i + 3, j] * x[j]
        out[i], out[i + 1], out[i + 2], out[i + 3] = a, b, c, d


@inlined
def solve(vector: Floats, m: int, out: Floats, work: Work) -> float:
    """out = TᵀT·x, where x = vector[free] is left in `scratch[0]`. Return ‖Tx‖²."""
    T = work.T
    x = work.scratch[0]
    squares = 0.0
    for j in range(m):
        x[j] = vector[uint64(work.free[j])]
    for j in range(m, _padded(m)):
        x[j] = 0.0
    for j in range(_padded(m)):
        out[j] = 0.0
    for i in range(0, m - 3, 4):
        a = b = c = d = x.dtype.type(0)
        for j in range(_padded(i + 1)):
            a += T[i, j] * x[j]
            b += T[i + 1, j] * x[j]
            c += T[i + 2, j] * x[j]
            d += T[i + 3, j] * x[j]
        squares += a * a + b * b + c * c + d * d
        for j in range(_padded(i + 1)):
            out[j] += a * T[i, j] + b * T[i + 1, j] + c * T[i + 2, j] + d * T[i + 3, j]
    for i in range(m - m % 4, m):
        a = dot(T[i], x, _padded(i + 1))
        squares += a * a
        for j in range(_padded(i + 1)):
            out[j] += a * T[i, j]
    return squares


@inlined
def dot(a: Floats, b: Floats, m: int) -> float:
    """a[:m]·b[:m]. NumPy's calls BLAS, which makes small `linf` paths a tenth slower."""
    total = 0.0
    for i in range(m):
        total += a[i] * b[i]
    return total


@inlined
def add_candidate(G: Floats, work: Work, m: int, slot: int, j: int) -> None:
    """Put the fixed column j in a slot of the list of candidates."""
    panel = work.panel
    free = work.free
    order = work.order
    work.candidates[slot] = j
    for i in range(m):
        panel[slot, i] = G[j, uint64(free[uint64(order[i])])]


@inlined
def factor_column(G: Floats, j: int, m: int, work: Work) -> float:
    """Write the row of T that column j would add, and return the squared norm that is new in it."""
    row = work.T[m]
    pivot = max(G[j, j] - solve(G[j], m, row, work), PIVOT_FLOOR * G[j, j])
    for i in range(m, _padded(m + 1)):
        row[i] = 0.0
    row[m] = 1 / np.sqrt(pivot)
    for i in range(m):
        row[i] *= -1 / np.sqrt(pivot)
    return float(pivot)


@inlined
def unexplained(entry: float, x: Floats, m: int, work: Work) -> float:
    """After `factor_column`: what the solution x leaves of that column's right-hand side."""
    return entry - dot(work.scratch[0], x, m)


@inlined
def extend(x: Floats, rest: float, m: int, work: Work) -> None:
    """After `factor_column`: bring that column into x, given the `rest` that is `unexplained`."""
    row = work.T[m]
    x[m] = 0.0
    weight = rest * row[m]
    for i in range(m + 1):
        x[i] += weight * row[i]


@inlined
def free_column(G: Floats, work: Work, m: int, q: int, slot: int) -> None:
    """After `factor_column`: make that candidate the free one at position m."""
    panel = work.panel
    candidates = work.candidates
    j = candidates[slot]
    work.free[m] = j
    work.order[m] = m
    candidates[slot] = candidates[q - 1]
    for i in range(m):
        panel[slot, i] = panel[q - 1, i]
    for other in range(q - 1):
        panel[other, m] = G[j, uint64(candidates[other])]


@inlined
def fix_column(work: Work, m: int, q: int, at: int) -> bool:
    """Delete the free column at position `at`. Return whether `solved` is still accurate.

    Givens rotations gather that column of T into one row, which is then dropped.
    """
    T = work.T
    dropped = work.scratch[1]
    free = work.free
    order = work.order
    one = uint64(1)
    first = uint64(at)
    square = work.squares[free[at]]
    for j in range(m):
        dropped[j] = T[at, j] if j < at else 0.0
    gathered = T[at, at]
    for i in range(at + 1, m):
        radius = np.sqrt(gathered**2 + T[i, at] ** 2)
        cos = T.dtype.type(gathered / radius)
        sin = T.dtype.type(T[i, at] / radius)
        gathered = radius
        for j in range(at):
            a, b = dropped[j], T[i, j]
            dropped[j] = cos * a + sin * b
            T[i - 1, j] = cos * b - sin * a
        for u in range(first, uint64(i)):
            a, b = dropped[u], T[i, u + one]
            dropped[u] = cos * a + sin * b
            T[i - 1, u] = cos * b - sin * a
        free[i - 1] = free[i]
    for x in work.solved:
        weight = x[at] / gathered
        for j in range(m - 1):
            kept = x[j] if j < at else x[j + 1]
            x[j] = kept - weight * dropped[j]
    # The panel's last column moves into the place of the deleted one.
    hole = ZERO
    for j in range(m):
        if order[j] == at:
            hole = j
        elif order[j] > at:
            order[j] -= 1
    order[hole] = order[m - 1]
    for slot in range(q):
        work.panel[slot, hole] = work.panel[slot, m - 1]
    return bool(_FRAGILE * square * gathered**2 < 1)


@inlined
def is_dependent(pivot: float, square: float) -> bool:
    """Whether a column of squared norm `square` adds nothing to the free ones."""
    return pivot < _DEPENDENT * square


@inlined
def append(G: Floats, work: Work, m: int, j: int) -> None:
    """Make column j the free one at position m, while there are no candidates."""
    factor_column(G, j, m, work)
    work.free[m] = j
    work.order[m] = m


@inlined
def fit_free_columns(G: Floats, w: Floats, m: int, work: Work) -> None:
    """c = G[:, free]·w[free], which the caller subtracts from b."""
    step = work.step
    free = work.free
    for i in range(m):
        step[i] = w[free[i]]
    combine(G, free, step, m, work.c)


@inlined
def share_to_bound(room: float, end: float) -> float:
    """The share of a step at which a slack that goes from `room` to `end` is used up."""
    if end < min(room, 0.0):
        return max(room, 0.0) / (room - end)
    return 1.0
