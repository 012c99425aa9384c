"""The linear algebra that both homotopies do at each step.

The m free columns are `free[:m]`, and R is the upper Cholesky factor of their Gram matrix. The q
held columns that may soon be freed are `watched[:q]`, and `panel[j, :q]` is G[j, watched] for
each free j, so that the one large product of a step reads no other entry. Loops take four rows
at a time, since they are bound by memory traffic.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onebit.jit import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

EPS = float(np.finfo(np.float64).eps)
# A dependent column gets this share of its squared norm as pivot. The step then runs along the
# null vector until another column drops out, which is the exchange that the path calls for.
PIVOT_FLOOR = 16 * EPS
# Held columns start a leg this far inside their bounds, unevenly, so that no two events tie.
TIE_BREAK = 1e-9
MAX_LEGS = 40


class Work(NamedTuple):
    """Scratch space for one class. Vectors are indexed by column unless noted."""

    R: Floats
    panel: Floats
    rhs: Floats  # (2, d): right-hand sides times R⁻ᵀ, kept in step with R
    free: Indices
    watched: Indices
    step: Floats  # by position in `free`
    change: Floats  # by position in `watched`
    sign: Floats
    c: Floats  # Xᵀ(y − Xw)
    nudged: Floats  # c as the perturbed problem has it, always within its bounds
    g: Floats  # G times the boundary's signs
    tolerance: Floats  # how far c may stray


def allocate(d: int) -> Work:
    width = d | 8  # rows a power of two apart would evict each other from the cache
    R, panel = np.empty((2, d, width))
    return Work(R, panel, np.zeros((2, d)), *np.zeros((2, d), dtype=np.int64), *np.zeros((7, d)))


@kernel
def uneven(j: int) -> float:
    """A number in [1, 2) with no simple relation to those of other columns."""
    x = 0.6180339887498949 * (j + 1) ** 2
    return 1.0 + x - int(x)


@kernel
def set_tolerance(G: Floats, w: Floats, y_norm: float, least: float, leg: int, out: Floats) -> None:
    """The round-off in c, or `least`. It grows if repairs keep failing, so that they end."""
    squares = 0.0
    for j in range(len(w)):
        squares += G[j, j] * w[j] * w[j]
    noise = 2 * EPS * (y_norm + np.sqrt(squares)) * (1 + leg * leg / 8)
    for j in range(len(w)):
        out[j] = max(noise * np.sqrt(G[j, j]), least)


@kernel
def combine(A: Floats, rows: Indices, weights: Floats, m: int, out: Floats, size: int) -> None:
    """out[:size] = Σ weights[i] · A[rows[i], :size] over i < m."""
    for j in range(size):
        out[j] = 0.0
    for i in range(0, m - 3, 4):
        a, b, c, d = A[rows[i]], A[rows[i + 1]], A[rows[i + 2]], A[rows[i + 3]]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(size):
            out[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
    for i in range(m - m % 4, m):
        a, wa = A[rows[i]], weights[i]
        for j in range(size):
            out[j] += wa * a[j]


@kernel
def forward(R: Floats, m: int, x: Floats) -> None:
    """x ← R⁻ᵀx."""
    for first in range(0, m, 4):
        stop = min(first + 4, m)
        for i in range(first, stop):
            x[i] /= R[i, i]
            for j in range(i + 1, stop):
                x[j] -= x[i] * R[i, j]
        if stop < m:
            a, b, c, d = R[first], R[first + 1], R[first + 2], R[first + 3]
            xa, xb, xc, xd = x[first], x[first + 1], x[first + 2], x[first + 3]
            # Unsigned indices need no test for wrap-around, so the loop is vectorised.
            for u in range(np.uint64(stop), np.uint64(m)):
                x[u] -= xa * a[u] + xb * b[u] + xc * c[u] + xd * d[u]


@kernel
def backward(R: Floats, m: int, x: Floats) -> None:
    """x ← R⁻¹x."""
    for first in range((m - 1) // 4 * 4, -1, -4):
        stop = min(first + 4, m)
        if stop < m:
            a, b, c, d = R[first], R[first + 1], R[first + 2], R[first + 3]
            sa = sb = sc = sd = 0.0
            for u in range(np.uint64(stop), np.uint64(m)):
                sa += a[u] * x[u]
                sb += b[u] * x[u]
                sc += c[u] * x[u]
                sd += d[u] * x[u]
            x[first] -= sa
            x[first + 1] -= sb
            x[first + 2] -= sc
            x[first + 3] -= sd
        for i in range(stop - 1, first - 1, -1):
            rest = x[i]
            for j in range(i + 1, stop):
                rest -= R[i, j] * x[j]
            x[i] = rest / R[i, i]


@kernel
def dot(a: Floats, b: Floats, m: int) -> float:
    total = 0.0
    for i in range(m):
        total += a[i] * b[i]
    return total


@kernel
def append(G: Floats, R: Floats, free: Indices, m: int, j: int, column: Floats) -> None:
    """Make column j the free column at position m; `column` receives R's new column."""
    for i in range(m):
        column[i] = G[j, free[i]]
    forward(R, m, column)
    column[m] = np.sqrt(max(G[j, j] - dot(column, column, m), PIVOT_FLOOR * G[j, j]))
    for i in range(m + 1):
        R[i, m] = column[i]
    free[m] = j


@kernel
def remove(R: Floats, rhs: Floats, free: Indices, m: int, at: int) -> None:
    """Delete the free column at position `at`, and restore the triangle by Givens rotations."""
    one, last = np.uint64(1), np.uint64(m - 1)
    for i in range(at + 1):
        row = R[i]
        for u in range(np.uint64(at), last):
            row[u] = row[u + one]
    for i in range(at, m - 1):
        upper, lower = R[i], R[i + 1]
        radius = np.sqrt(upper[i] ** 2 + lower[i + 1] ** 2)
        cos, sin = upper[i] / radius, lower[i + 1] / radius
        for u in range(np.uint64(i), last):
            a, b = upper[u], lower[u + one]
            upper[u] = cos * a + sin * b
            lower[u] = cos * b - sin * a
        for side in range(2):
            a, b = rhs[side, i], rhs[side, i + 1]
            rhs[side, i] = cos * a + sin * b
            rhs[side, i + 1] = cos * b - sin * a
        free[i] = free[i + 1]


@kernel
def fill_panel_row(G: Floats, panel: Floats, j: int, watched: Indices, q: int) -> None:
    source, target = G[j], panel[j]
    for slot in range(q):
        target[slot] = source[np.uint64(watched[slot])]


@kernel
def watch(
    G: Floats, panel: Floats, free: Indices, m: int, watched: Indices, slot: int, j: int
) -> None:
    """Put column j in a slot of the watch list, replacing what was there."""
    watched[slot] = j
    for i in range(m):
        panel[free[i], slot] = G[j, free[i]]
