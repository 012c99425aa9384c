"""The `l2` path."""

import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers.reduction import reduce_rows
from onebit.solvers.shifted import reduced, times

_EPS = np.finfo(np.float64).eps


def by_gram(
    X: Floats, Y: Floats, lambdas: Floats, threads: int, known: Floats | None = None
) -> Floats:
    """One reduction of the smaller Gram matrix serves every λ and class."""
    n, d = X.shape
    if d > n:
        gram = X @ X.T
    elif known is None:
        gram = X.T @ X
    else:
        gram = known
    if len(lambdas) <= 4 and lambdas.min() > 1e-7 * gram.trace():
        return np.array([_by_elimination(X, Y, gram, lam) for lam in lambdas])

    solutions = len(lambdas) * Y.shape[1]
    form = reduced(gram, solutions)
    if d <= n:
        W = form.rotate_back(form.solve(form.rotate(Y.T @ X), lambdas))
        W[..., gram.diagonal() == 0] = 0
        return W.transpose(0, 2, 1)

    # One product for all the solutions, in whichever order is cheaper.
    rotated = form.solve(form.rotate(Y.T), lambdas)
    if solutions > d:
        rotated_X = form.rotate(X.T).T
        W = times(rotated, rotated_X)
    else:
        W = times(form.rotate_back(rotated), X)
    # Going from the dual to w magnifies round-off at small λ; one refinement undoes that.
    largest = form.spectrum[-1] + lambdas
    smallest = form.spectrum[0] + lambdas
    rough = _EPS * largest * np.sqrt(largest / smallest) > 1e-5 * lambdas
    if rough.any():
        dual = form.rotate_back(rotated[rough])
        residual = Y.T - times(W[rough], X.T) - lambdas[rough, None, None] * dual
        correction = form.solve(form.rotate(residual), lambdas[rough])
        W[rough] += times(form.rotate_back(correction), X)
    return W.transpose(0, 2, 1)


def _by_elimination(X: Floats, Y: Floats, gram: Floats, lam: float) -> Floats:
    """Cheaper than that reduction for a few λ, and as good if they are not tiny."""
    shifted = gram.copy()
    shifted.flat[:: len(gram) + 1] += lam
    # The matrix is symmetric, and its transpose is in the memory order that LAPACK wants.
    if len(gram) < X.shape[1]:
        return X.T @ np.linalg.solve(shifted.T, Y)
    return np.asarray(np.linalg.solve(shifted.T, X.T @ Y), dtype=np.float64)


def by_qr(X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
    """One QR factor per λ: slower, but no small column is lost beside the large ones."""
    from scipy.linalg import cho_solve, qr

    n, d = X.shape
    if d > n:
        # w lies in the row space of X. Sorted and pivoted, its basis is accurate in every entry.
        order = np.argsort(-np.einsum("nd,nd->d", X, X), kind="stable")
        basis = np.empty((d, n))
        basis[order], R, _ = qr(X.T[order], mode="economic", pivoting=True)
        R = R.T
    else:
        basis = np.eye(d)
        R = reduce_rows(X, Y)[0]

    W = np.zeros((len(lambdas), d, Y.shape[1]))
    for lam, w in zip(lambdas, W, strict=True):
        factor = np.linalg.qr(np.vstack([R, np.sqrt(lam) * np.eye(len(R))]), mode="r")
        for _ in range(4):
            descent = basis.T @ (X.T @ (Y - X @ w) - lam * w)
            w += basis @ cho_solve((factor, False), descent, check_finite=False)
    W[:, ~X.any(axis=0)] = 0
    return W


class WeightedRidge:
    """A `WeightedSolver`. It solves for the change from its last w, which corrects round-off."""

    def __init__(self, X: Floats, start: Floats) -> None:
        self.X = X
        self.kernel = X @ X.T if X.shape[1] > len(X) else None
        self.w = start

    def __call__(self, scales: Floats, b: Floats, lam: float) -> Floats:
        X = self.X
        descent = (scales * (b - scales * (X @ self.w))) @ X - lam * self.w
        if self.kernel is None:
            A = scales[:, None] * X
            step = _solve_shifted(A.T @ A, lam, descent)
        else:
            # The Woodbury identity, which needs only an n × n system.
            gram = self.kernel * scales
            gram *= scales[:, None]
            dual = _solve_shifted(gram, lam, scales * (X @ descent))
            step = (descent - (scales * dual) @ X) / lam
        self.w = self.w + step
        return self.w


def _solve_shifted(gram: Floats, lam: float, vector: Floats) -> Floats:
    """(gram + λI)⁻¹·vector, overwriting `gram`. It is NaN if λ is lost in round-off."""
    from scipy.linalg import lapack

    gram.flat[:: len(gram) + 1] += lam
    _, solution, failed = lapack.dposv(gram.T, vector, lower=True, overwrite_a=True)
    return np.full(len(vector), np.nan) if failed else np.asarray(solution)
