"""Tuned logistic regression, and the three usual ways to give it weights of few bits.

Each works on standardised features, with a scale for each class and float biases.
"""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegressionCV

Linear = tuple[np.ndarray, np.ndarray]


def tuned(Z: np.ndarray, y: np.ndarray) -> LogisticRegressionCV:
    """scikit-learn's default grid of ten C, on five folds."""
    return LogisticRegressionCV(cv=5, max_iter=200, scoring="accuracy").fit(Z, y)


def weights_of(model: LogisticRegressionCV) -> Linear:
    W, b = model.coef_.T, model.intercept_
    return (np.c_[-W, W] / 2, np.r_[-b, b] / 2) if len(b) == 1 else (W, b)


def _round(W: np.ndarray, step: np.ndarray, bits: int) -> np.ndarray:
    top = (2**bits - 1) / 2
    return (np.floor(W / step) + 0.5).clip(-top, top) * step


def _step(W: np.ndarray, bits: int) -> np.ndarray:
    """Each class's spacing of least rounding error."""
    steps = np.geomspace(0.03, 2, 40)[:, None] * np.abs(W).max(axis=0) / 2 ** (bits - 1) + 1e-30
    errors = [((_round(W, step, bits) - W) ** 2).sum(axis=0) for step in steps]
    return steps[np.argmin(errors, axis=0), np.arange(W.shape[1])]


def nearest(start: Linear, _Z: np.ndarray, _y: np.ndarray, bits: int) -> Linear:
    return _round(start[0], _step(start[0], bits), bits), start[1]


def error_feedback(start: Linear, Z: np.ndarray, _y: np.ndarray, bits: int) -> Linear:
    """GPTQ (Frantar et al., 2022): the weights still free make up for each rounding error."""
    W, step, gram = start[0].astype(float), _step(start[0], bits), (Z.T @ Z).astype(float)
    damped = gram + 0.01 * gram.diagonal().mean() * np.eye(len(W))
    U = np.linalg.cholesky(np.linalg.inv(damped)).T
    for j in range(len(W)):
        W[j:] -= np.outer(U[j, j:] / U[j, j], W[j] - _round(W[j], step, bits))
    return W, start[1]


def straight_through(start: Linear, Z: np.ndarray, y: np.ndarray, bits: int) -> Linear:
    """Adam through the rounding. A fifth of the rows chooses the rate and when to stop."""
    rng, step = np.random.default_rng(0), _step(start[0], bits)
    held, kept = np.split(rng.permutation(len(y)), [len(y) // 5])
    seen = []
    for rate in (0.003, 0.03):
        latent = np.vstack([start[0] / step, start[1]])
        mean, square = np.zeros_like(latent), np.zeros_like(latent)
        for turn in range(1, 1001):
            W, rows = _round(latent[:-1] * step, step, bits), rng.choice(kept, 256)
            if turn % 100 == 0:
                error = np.mean((Z[held] @ W + latent[-1]).argmax(axis=1) != y[held])
                seen.append((error, W, latent[-1].copy()))
            residual = softmax(Z[rows] @ W + latent[-1], axis=1)
            residual[np.arange(256), y[rows]] -= 1
            gradient = np.vstack([Z[rows].T @ residual, residual.sum(axis=0)])
            mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
            latent -= rate * (1 - turn / 1000) * mean / (np.sqrt(square / (1 - 0.99**turn)) + 1e-9)
            latent[:-1] = latent[:-1].clip(-(2 ** (bits - 1)), 2 ** (bits - 1))
    return min(seen, key=lambda each: each[0])[1:]


ROUNDINGS = {
    "rounded": nearest,
    "error feedback": error_feedback,
    "straight-through": straight_through,
}
