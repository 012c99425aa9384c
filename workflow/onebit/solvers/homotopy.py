"""Run the `l1` and `linf` homotopies: on the whole Gram matrix, or on a few columns at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.solvers import l1_path, linf_path
from onebit.solvers.basis import EPS, allocate
from onebit.solvers.least_norm import Gram, least_norm
from onebit.solvers.method import Method

_MAX_ROUNDS = 200
_LARGEST_SPARE = 2048
_NESTED = 9  # a large working set has one column in so many


class _Stride(NamedTuple):
    """The targets y of one class, the way from `now` to `mu`, and the error allowed in each c."""

    y: Floats
    now: float
    mu: float
    accuracy: float


class _Point(NamedTuple):
    w: Floats
    c: Floats
    fitted: Floats  # Xw


class Homotopy(ABC):
    """Here μ = λ/2, b = Xᵀy and c = Xᵀ(y − Xw)."""

    follow: Callable[..., None]
    dual_order: float  # μ_max is this norm of b
    stride: float  # the least ratio of one μ to the last, for c to say what may be freed next

    def __init__(self, gram: Floats | None = None) -> None:
        self.gram = gram

    def accuracy(self, d: int) -> float:
        """The error in each c, relative to μ, that keeps the error in its dual norm harmless."""
        return float(3e-11 / d ** (1 / self.dual_order))

    @abstractmethod
    def status(self, w: Floats, c: Floats, mu: float) -> tuple[np.ndarray, Floats, Floats]:
        """Which columns are free; the sign of each fixed weight; and the slack in each c."""

    def choose(self, W: Floats, C: Floats, squares: Floats, gram: Gram) -> None:  # noqa: B027
        """Where one class's minimisers W (L, d) are not unique, settle on some, in place."""

    def methods(self, polish: Callable[[Floats, Floats, Floats, float], Floats]) -> list[Method]:
        """The fastest way; the same, refined against X itself; and another route, refined."""

        def refined(method: Method, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
            W = method(X, Y, lambdas, threads)
            used = X.any(axis=0)
            lit = X if used.all() else X[:, used]
            for at, label in np.argwhere(W.any(axis=1) & np.isfinite(W).all(axis=1)):
                w = W[at, used, label]
                W[at, used, label] = polish(lit, Y[:, label], w, lambdas[at])
            return W

        return [self.fastest, *(partial(refined, m) for m in (self.fastest, self.by_working_sets))]

    def fastest(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        n, d = X.shape
        wide = d > max(4 * n, 400)
        # One stride a class, with few columns in play, is cheaper than the whole Gram matrix.
        short = self.gram is None and len(lambdas) == 1 and d > 100 * Y.shape[1]
        short = short and lambdas[0] / 2 >= self.stride * self._mu_max(Y.T @ X).max()
        return (self.by_working_sets if wide or short else self.by_gram)(X, Y, lambdas, threads)

    def _mu_max(self, b: Floats) -> Floats:
        return np.asarray(np.linalg.norm(b, self.dual_order, axis=-1))

    def by_gram(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        d, k = X.shape[1], Y.shape[1]
        G, B, mus = X.T @ X if self.gram is None else self.gram.copy(), Y.T @ X, lambdas / 2
        starts, sizes = self._mu_max(B), np.linalg.norm(Y, axis=0)
        W, w = np.empty((k, len(mus), d)), np.zeros((k, d))

        def run(labels: range) -> None:
            work, C = allocate(d), np.empty((len(mus), d))
            accuracy = self.accuracy(d)
            for i in labels:
                self.follow(G, B[i], sizes[i], accuracy, starts[i], mus, w[i], W[i], C, work)
                self.choose(W[i], C, G.diagonal(), Gram(G, formed=True))

        _share_out(run, k, threads)
        return W.transpose(1, 2, 0)

    def resume(self, G: Floats, b: Floats, mu: float, start: Floats) -> Floats:
        """The minimiser at μ, reached from any `start`."""
        d, (W, C) = len(b), np.zeros((2, 1, len(b)))
        if mu < (mu_max := float(self._mu_max(b))):
            size = float(np.linalg.norm(b) / np.sqrt(G.diagonal().mean()))
            now, mus = mu if start.any() else mu_max, np.array([mu])
            self.follow(
                G, b, size, 1e3 * self.accuracy(d), now, mus, start.copy(), W, C, allocate(d)
            )
        return np.asarray(W[0])

    def by_working_sets(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        """Needs no d × d matrix, and corrects round-off in the Gram matrix against X itself."""
        (n, d), norms = X.shape, np.sqrt(np.einsum("nd,nd->d", X, X))
        # A long path gathers columns often enough to pay for a copy that keeps each together.
        columns = X.T.copy() if d > n and len(lambdas) > 1 else X.T
        W = np.zeros((Y.shape[1], len(lambdas), d))

        def run(labels: range) -> None:
            for i in labels:
                y, C = Y[:, i].copy(), np.empty_like(W[i])
                at = _Point(np.zeros(d), y @ X, np.zeros(n))
                now = float(self._mu_max(at.c))
                for point, mu in enumerate(lambdas / 2):
                    while mu < now:
                        # Far down the path nothing changes any more, so the strides may grow.
                        near = now > 1e-6 * np.linalg.norm(y) * norms.max()
                        goal = max(mu, now * (self.stride if near else 1e-3))
                        stride = _Stride(y, now, goal, self.accuracy(d))
                        at, now = self._descend(stride, columns, norms, d, at), goal
                    W[i, point], C[point] = at.w, at.c
                self.choose(W[i], C, norms**2, Gram(columns.T))

        _share_out(run, Y.shape[1], threads)
        return W.transpose(1, 2, 0)

    def _descend(
        self, stride: _Stride, columns: Floats, norms: Floats, movable: int, start: _Point
    ) -> _Point:
        """Solve on the free columns and those with least slack, until no other objects.

        A column past `movable` stays on the boundary. Among very many columns, the working set is
        large, and is itself solved in this way.
        """
        (y, now, mu, accuracy), (w, c, fitted) = stride, start
        size, blank = float(np.linalg.norm(y)), norms == 0
        held = blank | (np.arange(len(w)) >= movable)
        for repeat in range(_MAX_ROUNDS):
            free, sign, slack = self.status(w, c, mu)
            sign[movable:] = 1.0
            free[held], sign[blank], slack[held] = False, 0.0, np.inf
            terms = size + float(np.linalg.norm(norms * w))
            noise = 4 * EPS * terms * repeat
            if repeat and not np.any(slack < -np.maximum(noise * norms, 2 * accuracy * mu)):
                break
            # Many copies of a few columns can fill a small working set, round after round.
            m = int(free.sum())
            spare = max(64 + m // 2, min(32 * 2 ** (repeat // 3), _LARGEST_SPARE))
            nested = len(w) > _NESTED * _NESTED * spare
            count = min(m + (len(w) // _NESTED if nested else spare), len(w) - held.sum())
            urgency = np.where(free, -np.inf, slack / np.where(held, 1.0, norms))
            chosen = np.sort(np.argpartition(urgency, count - 1)[:count])

            sign[chosen] = 0.0
            A, at = _restricted(columns, chosen, sign, _Point(w, c, fitted), terms)
            if nested:
                inner = np.append(norms[chosen], np.linalg.norm(A[-1]))
                v, _, fitted = self._descend(stride._replace(now=now), A, inner, count, at)
            else:
                G, v, solved = A @ A.T, at.w, np.empty((2, 1, count))
                b, work = at.c + G @ v, allocate(count + 1)
                self.follow(G, b, size, accuracy, now, np.array([mu]), v, *solved, work)
                fitted = v @ A
            w = sign * v[-1] + 0.0
            w[chosen] = v[:-1]
            c, now = columns @ (y - fitted), mu
        return _Point(w, c, fitted)


class L1(Homotopy):
    follow = staticmethod(l1_path.follow)
    dual_order = np.inf
    stride = 0.1

    def status(self, w: Floats, c: Floats, mu: float) -> tuple[np.ndarray, Floats, Floats]:
        free, slack = w != 0, mu - np.abs(c)
        slack[free] = -np.abs(c[free] - mu * np.sign(w[free]))
        return free, np.zeros(len(w)), slack


class Linf(Homotopy):
    follow = staticmethod(linf_path.follow)
    dual_order = 1
    stride = 0.7

    def choose(self, W: Floats, C: Floats, squares: Floats, gram: Gram) -> None:
        least_norm(W, C, squares, gram, vertices=True)

    def status(self, w: Floats, c: Floats, mu: float) -> tuple[np.ndarray, Floats, Floats]:
        t = np.abs(w).max()
        free, sign = np.abs(w) < t, np.where((w if t > 0 else c) < 0, -1.0, 1.0)
        return free, sign, np.where(free, -np.abs(c), sign * c)


def _restricted(
    columns: Floats, chosen: Integers, sign: Floats, at: _Point, terms: float
) -> tuple[Floats, _Point]:
    """The chosen columns and one more, as which the weights left out act; and the point in them.

    `sign` is zero for the chosen columns, and `terms` is the size of the terms of y − Xw.
    """
    A = columns[np.append(chosen, 0)]
    v = np.append(at.w[chosen], np.abs(at.w).max() if sign.any() else 0.0)
    rest = at.fitted - v[:-1] @ A[:-1]
    # Unless that difference has lost digits, it spares a pass over all the columns.
    if v[-1] and 30 * np.linalg.norm(rest) > terms:
        A[-1] = rest / v[-1]
    else:
        A[-1] = sign @ columns if sign.any() else 0.0
    return A, _Point(v, np.append(at.c[chosen], sign @ at.c), at.fitted)


def _share_out(run: Callable[[range], None], k: int, threads: int) -> None:
    """Deal the classes out to threads. No class sees another, so the deal changes no bit."""
    threads = min(threads, k)
    if threads == 1:
        run(range(k))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, [range(first, k, threads) for first in range(threads)]))
