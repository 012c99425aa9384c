"""Linear discriminant analysis with a shrunk covariance, for every model of a stack.

It assumes more than softmax regression does, and so needs fewer rows where that is nearly true.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import FINAL, Float32s, Stack
from onebit.common.arrays import Floats

_SHRINKAGES = (0.03, 0.3, 3.0, 100.0)  # times the features' mean variance
_MOST_RANK = 2100
_MOST_ROWS = 20_000
_MOST_VALUES = 10**7


def is_small(problem: Problem) -> bool:
    """Whether the covariance is cheap to factor, and the rows so few that it could help."""
    n = problem.n
    d = problem.d
    return min(n, d) <= _MOST_RANK and n <= _MOST_ROWS and n * d <= _MOST_VALUES


def discriminant_stacks(problem: Problem, targets: Float32s) -> list[Stack]:
    """One for each shrinkage. `targets` (models, k, n) are the rows' shares in the classes."""
    X = problem.dense_rows(np.arange(problem.n))
    variance = float(np.mean(X**2))
    basis = None
    if problem.d > problem.n:
        # The weights lie in the span of the rows, which has fewer dimensions.
        basis, triangle = np.linalg.qr(X.T)
        X = triangle.T

    weights = problem.training[FINAL]
    whole = _gram(X, weights)
    W = np.empty((len(_SHRINKAGES), len(targets), problem.k, problem.d), np.float32)
    b = np.zeros(W.shape[:-1], np.float32)
    for model, shares in enumerate(targets):
        is_used = problem.training[model] > 0
        memberships = shares * (weights * is_used)
        # One extra row at the centre gives an empty class a mean.
        sizes = memberships.sum(axis=1, dtype=float) + 1
        means = memberships @ X / sizes[:, None]
        scatter = whole - _gram(X[~is_used], weights[~is_used]) - (means.T * sizes) @ means
        covariance = scatter / sizes.sum()
        for at, shrinkage in enumerate(_SHRINKAGES):
            slopes = (1 + shrinkage) * _solve(covariance, shrinkage * variance, means.T).T
            W[at, model] = slopes if basis is None else slopes @ basis.T
            if problem.intercept:
                b[at, model] = problem.calibrator.log_sizes - np.vecdot(slopes, means) / 2
    return [Stack(*pair) for pair in zip(W, b, strict=True)]


def _gram(X: Floats, weights: Float32s) -> Floats:
    scaled = X * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def _solve(covariance: Floats, ridge: float, right: Floats) -> Floats:
    shrunk = covariance.copy()
    shrunk.flat[:: len(shrunk) + 1] += ridge
    factor = cho_factor(shrunk.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)
