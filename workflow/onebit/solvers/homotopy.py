"""Run the `l1` and `linf` homotopies: on the whole Gram matrix, or on a few columns at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers
from onebit.solvers import l1_path, linf_path
from onebit.solvers.basis import EPS, Work, allocate
from onebit.solvers.least_norm import Gram, least_norm
from onebit.solvers.method import Method, WeightedSolver
from onebit.solvers.threads import share_out

_MAX_ROUNDS = 200
_LARGEST_SPARE = 2048
_NESTED = 9  # a large working set has one column in so many
_MANY_FREE = 1000  # the factor of more free columns than this outgrows the processor's cache
# Working sets are tried in place of the Gram matrix past these sizes, down to this share of λ_max.
_MANY_COLUMNS = 2000
_COLUMNS_A_SOLUTION = 40
_SHALLOW = 0.01


class _TooManyFreeError(Exception):
    """The working sets have grown too large to be cheaper than the Gram matrix."""


class _Stride(NamedTuple):
    """One move along the path of one class, from μ = `now` down to `mu`."""

    y: Floats
    now: float
    mu: float
    accuracy: float  # the error allowed in each c, relative to μ


class _Path(NamedTuple):
    """The path of one class on a Gram matrix, from μ_max down through `mus`."""

    G: Floats
    b: Floats
    y_norm: float
    mu_max: float
    mus: Floats


class _Status(NamedTuple):
    """Where each column stands in the optimality conditions."""

    free: NDArray[np.bool_]
    sign: Floats  # of a weight that is fixed on the boundary; 0 for one that is fixed at zero
    slack: Floats  # how far c is inside its bound; negative if the condition fails


class _Point(NamedTuple):
    w: Floats
    c: Floats
    fitted: Floats  # Xw


class Homotopy(ABC):
    """Here μ = λ/2, b = Xᵀy and c = Xᵀ(y − Xw)."""

    follow: Callable[..., object]
    dual_order: float  # μ_max is this norm of b
    stride: float  # the least ratio of one μ to the last, for c to say what may be freed next

    def __init__(self, gram: Floats | None = None) -> None:
        self.gram = gram

    def accuracy(self, d: int) -> float:
        """The error in each c, relative to μ, that keeps the error in its dual norm harmless."""
        return float(3e-11 / d ** (1 / self.dual_order))

    @abstractmethod
    def status(self, w: Floats, c: Floats, mu: float) -> _Status:
        """The status of every column at μ."""

    def choose(self, W: Floats, C: Floats, squares: Floats, gram: Gram) -> None:  # noqa: B027
        """Where one class's minimisers W (L, d) are not unique, settle on some, in place."""

    def methods(self, polish: Callable[[Floats, Floats, Floats, float], Floats]) -> list[Method]:
        """The fastest way; the same, refined against X itself; and another route, refined."""

        def refined(method: Method, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
            W = method(X, Y, lambdas, threads)
            used = X.any(axis=0)
            X_used = X if used.all() else X[:, used]
            for at, label in np.argwhere(W.any(axis=1) & np.isfinite(W).all(axis=1)):
                w = W[at, used, label]
                W[at, used, label] = polish(X_used, Y[:, label], w, lambdas[at])
            return W

        return [
            self.fastest,
            partial(refined, self.fastest),
            partial(refined, self.by_working_sets),
        ]

    def fastest(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        n, d = X.shape
        if d > max(4 * n, 400):
            return self.by_working_sets(X, Y, lambdas, threads)
        # A few large λ bring few columns into play, which is cheaper than the whole Gram matrix.
        k = Y.shape[1]
        is_one = len(lambdas) == 1 and d > 100 * k
        are_few = d > max(_MANY_COLUMNS, _COLUMNS_A_SOLUTION * k * len(lambdas))
        if self.gram is None and (is_one or are_few):
            least = lambdas[-1] / 2
            mu_max = self._mu_max(Y.T @ X).max()
            if is_one and least >= self.stride * mu_max:
                return self.by_working_sets(X, Y, lambdas, threads)
            if are_few and least >= _SHALLOW * mu_max:
                with suppress(_TooManyFreeError):
                    return self.by_working_sets(X, Y, lambdas, threads, most_free=d // 8)
        return self.by_gram(X, Y, lambdas, threads)

    def _mu_max(self, b: Floats) -> Floats:
        return np.asarray(np.linalg.norm(b, self.dual_order, axis=-1))

    def by_gram(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        """Follow each class's whole path on XᵀX."""
        d = X.shape[1]
        k = Y.shape[1]
        G = X.T @ X if self.gram is None else self.gram.copy()
        B = Y.T @ X
        mus = lambdas / 2
        starts = self._mu_max(B)
        y_norms = np.linalg.norm(Y, axis=0)
        W = np.empty((k, len(mus), d))

        def run(labels: range) -> None:
            work = allocate(d)
            C = np.empty((len(mus), d))
            for i in labels:
                self.whole_path(_Path(G, B[i], y_norms[i], starts[i], mus), W[i], C, work)
                self.choose(W[i], C, G.diagonal(), Gram(G, formed=True))

        share_out(run, k, threads)
        return W.transpose(1, 2, 0)

    def whole_path(self, path: _Path, W: Floats, C: Floats, work: Work) -> None:
        """Fill W and C (L, d) with w and c at each μ."""
        G, b, y_norm, mu_max, mus = path
        d = len(b)
        self.follow(G, b, y_norm, self.accuracy(d), mu_max, mus, np.zeros(d), W, C, work)

    def resume(self, G: Floats, b: Floats, mu: float, start: Floats) -> Floats:
        """The minimiser at μ, reached from any `start`, to the accuracy that a theory needs."""
        d = len(b)
        mu_max = float(self._mu_max(b))
        W, C = np.zeros((2, 1, d))
        if mu < mu_max:
            y_norm = float(np.linalg.norm(b) / np.sqrt(G.diagonal().mean()))
            accuracy = 1e3 * self.accuracy(d)
            now = mu if start.any() else mu_max
            mus = np.array([mu])
            self.follow(G, b, y_norm, accuracy, now, mus, start.copy(), W, C, allocate(d))
        return np.asarray(W[0])

    def by_working_sets(
        self, X: Floats, Y: Floats, lambdas: Floats, threads: int, most_free: int | None = None
    ) -> Floats:
        """Needs no d × d matrix, and corrects round-off in the Gram matrix against X itself."""
        n, d = X.shape
        norms = np.sqrt(np.einsum("nd,nd->d", X, X))
        # A long path gathers columns often enough to pay for a copy that keeps each together.
        columns = X.T.copy() if d > n and len(lambdas) > 1 else X.T
        W = np.zeros((Y.shape[1], len(lambdas), d))

        def run(labels: range) -> None:
            for i in labels:
                y = Y[:, i].copy()
                C = np.empty_like(W[i])
                at = _Point(np.zeros(d), y @ X, np.zeros(n))
                now = float(self._mu_max(at.c))
                # Below this μ the free set hardly changes any more, so the strides may be long.
                settled = 1e-6 * np.linalg.norm(y) * norms.max()
                for point, mu in enumerate(lambdas / 2):
                    while mu < now:
                        ratio = self.stride if now > settled else 1e-3
                        stride = _Stride(y, now, max(mu, now * ratio), self.accuracy(d))
                        at = self._descend(stride, columns, norms, d, at)
                        now = stride.mu
                        if most_free and self.status(at.w, at.c, now).free.sum() > most_free:
                            raise _TooManyFreeError
                    W[i, point] = at.w
                    C[point] = at.c
                self.choose(W[i], C, norms**2, Gram(columns.T))

        share_out(run, Y.shape[1], threads)
        return W.transpose(1, 2, 0)

    def weighted_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        """Each problem is solved on working sets, from the solution of the one before."""
        d = X.shape[1]
        columns = np.empty(X.T.shape)
        w = start

        def solve(scales: Floats, b: Floats, lam: float) -> Floats:
            nonlocal w
            np.multiply(X.T, scales, out=columns)
            squares = np.vecdot(columns, columns)
            fitted = w @ columns
            c = columns @ (b - fitted)
            mu = lam / 2
            now = mu if w.any() else max(mu, float(self._mu_max(c)))
            stride = _Stride(b, now, mu, self.accuracy(d))
            w, c, _ = self._descend(stride, columns, np.sqrt(squares), d, _Point(w, c, fitted))
            # The choice is made on a copy, since the next start needs independent free columns.
            W = np.array([w])
            self.choose(W, c[None], squares, Gram(columns.T))
            return np.asarray(W[0])

        return solve

    def _descend(
        self, stride: _Stride, columns: Floats, norms: Floats, movable: int, start: _Point
    ) -> _Point:
        """Solve on a working set, and repeat until every column meets its optimality condition.

        The working set is the free columns and those with least slack. A column past `movable`
        stays on the boundary. Among very many columns, the working set is large, and is itself
        solved in this way.
        """
        y, now, mu, accuracy = stride
        w, c, fitted = start
        y_norm = float(np.linalg.norm(y))
        blank = norms == 0
        held = blank | (np.arange(len(w)) >= movable)
        for repeat in range(_MAX_ROUNDS):
            free, sign, slack = self.status(w, c, mu)
            sign[movable:] = 1.0
            sign[blank] = 0.0
            free[held] = False
            slack[held] = np.inf
            # The allowance for round-off grows with each round, so that the rounds end.
            terms = y_norm + float(np.linalg.norm(norms * w))
            noise = 4 * EPS * terms * repeat
            if repeat and not np.any(slack < -np.maximum(noise * norms, 2 * accuracy * mu)):
                break

            # The set grows too, since many copies of a few columns could fill it in every round.
            m = int(free.sum())
            spare = max(64 + m // 2, min(32 * 2 ** (repeat // 3), _LARGEST_SPARE))
            nested = len(w) > _NESTED * _NESTED * spare
            if nested:
                spare = len(w) // _NESTED
            count = min(m + spare, len(w) - held.sum())
            distance = np.where(free, -np.inf, slack / np.where(held, 1.0, norms))
            chosen = np.sort(np.argpartition(distance, count - 1)[:count])

            sign[chosen] = 0.0
            A, at = _restricted(columns, chosen, sign, _Point(w, c, fitted), terms)
            if nested:
                inner_norms = np.append(norms[chosen], np.linalg.norm(A[-1]))
                v, _, fitted = self._descend(stride._replace(now=now), A, inner_norms, count, at)
            else:
                G = A @ A.T
                v = at.w  # `follow` moves it to the solution
                b = at.c + G @ v
                W, C = np.empty((2, 1, count))
                work = allocate(count + 1)
                self.follow(G, b, y_norm, accuracy, now, np.array([mu]), v, W, C, work)
                fitted = v @ A
            w = sign * v[-1] + 0.0  # adding 0.0 turns −0.0 into 0.0
            w[chosen] = v[:-1]
            c = columns @ (y - fitted)
            now = mu
        return _Point(w, c, fitted)


class L1(Homotopy):
    follow = staticmethod(l1_path.follow)
    dual_order = np.inf
    stride = 0.1

    def status(self, w: Floats, c: Floats, mu: float) -> _Status:
        free = w != 0
        slack = mu - np.abs(c)
        slack[free] = -np.abs(c[free] - mu * np.sign(w[free]))
        return _Status(free, np.zeros(len(w)), slack)


class Linf(Homotopy):
    follow = staticmethod(linf_path.follow)
    dual_order = 1
    stride = 0.7

    def whole_path(self, path: _Path, W: Floats, C: Floats, work: Work) -> None:
        """Reading a large factor takes most of the time, so it is kept in single precision.

        w and c stay in double precision, and meet the same tolerance.
        """
        G, b, y_norm, mu_max, mus = path
        d = len(b)
        accuracy = self.accuracy(d)

        def go_on(done: int, work: Work) -> int:
            w = W[done - 1].copy() if done else np.zeros(d)
            now = min(mus[done - 1], mu_max) if done else mu_max
            rest = slice(done, None)
            solved = linf_path.follow(
                G, b, y_norm, accuracy, now, mus[rest], w, W[rest], C[rest], work
            )
            return done + solved

        done = go_on(0, work._replace(most_free=_MANY_FREE))
        if done < len(mus):
            done = go_on(done, allocate(d, np.float32))
        if done < len(mus):
            go_on(done, work)

    def choose(self, W: Floats, C: Floats, squares: Floats, gram: Gram) -> None:
        least_norm(W, C, squares, gram, vertices=True)

    def status(self, w: Floats, c: Floats, mu: float) -> _Status:
        t = np.abs(w).max()
        free = np.abs(w) < t
        # At w = 0, each weight is about to move in the direction of its c.
        direction = w if t > 0 else c
        sign = np.where(direction < 0, -1.0, 1.0)
        return _Status(free, sign, np.where(free, -np.abs(c), sign * c))


def _restricted(
    columns: Floats, chosen: Integers, sign: Floats, at: _Point, terms: float
) -> tuple[Floats, _Point]:
    """The problem on the chosen columns, as its columns and the point in their terms.

    The weights left out are fixed, so they act together as one extra column, which comes last.
    `sign` is zero for the chosen columns, and `terms` is the size of the terms of y − Xw.
    """
    A = columns[np.append(chosen, 0)]
    v = np.append(at.w[chosen], np.abs(at.w).max() if sign.any() else 0.0)
    rest = at.fitted - v[:-1] @ A[:-1]
    if v[-1] and 30 * np.linalg.norm(rest) > terms:
        # This spares a pass over all the columns, but only if the subtraction kept its digits.
        A[-1] = rest / v[-1]
    elif sign.any():
        A[-1] = sign @ columns
    else:
        A[-1] = 0.0
    return A, _Point(v, np.append(at.c[chosen], sign @ at.c), at.fitted)
