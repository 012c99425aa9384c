"""An oracle for `least_error`: a mean-field estimate of the class means that knows r, c and σ.

It works on drawn rows, and shares no code with the theory.
"""

import numpy as np
from scipy.special import softmax

from onebit.metrics.mixture import class_errors

ROUNDS = 20


def oracle_error(mixture, trial, rule=None):
    """The exact error of the estimated means, or of the weights that a rule makes of them."""
    means = estimate_means(trial.X, trial.labels, mixture)
    centre = means.mean(axis=1, keepdims=True)
    W = means - centre
    if rule is not None:
        W = rule(W)
    # Each class's boundary lies halfway from the centre to its mean.
    bias = -np.sum((W - W.mean(axis=1, keepdims=True)) * (means + centre), axis=0) / 2
    return class_errors(W[None], trial.gaussians(), bias).mean()


def estimate_means(X, labels, mixture):
    """The posterior means (d, k) of the classes."""
    k = mixture.k
    variance = mixture.sigma**2
    prior = (1 - mixture.r) * np.eye(k) + mixture.r
    likelihoods = np.where(np.eye(k), 1 - mixture.c, mixture.c / (k - 1))[labels]
    R = likelihoods
    for _ in range(ROUNDS):
        shares = R @ np.linalg.inv(R.T @ R + variance * np.linalg.inv(prior))
        means = X.T @ shares
        # Without row i, class a's mean is less by shares[i, a] times this residual.
        residuals = (X - R @ means.T) / (1 - np.sum(R * shares, axis=1, keepdims=True))
        products = X @ means - shares * np.sum(X * residuals, axis=1, keepdims=True)
        norms = np.sum(means**2, axis=0) - 2 * shares * (residuals @ means)
        norms += shares**2 * np.sum(residuals**2, axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            R = softmax((products - norms / 2) / variance + np.log(likelihoods), axis=1)
    return means


def one_bit(means, kappa=0.45):
    """For each feature, the signs b that maximise m·b − κ‖b − mean(b)‖²."""
    k = means.shape[1]
    standard = means / np.sqrt(np.mean(means**2) * k / (k - 1))
    ranks = standard.argsort(axis=1).argsort(axis=1)
    patterns = np.where(ranks >= np.arange(k)[:, None, None], 1.0, -1.0)
    gains = np.sum(patterns * standard, axis=2) - kappa * k * patterns.var(axis=2)
    return patterns[gains.argmax(axis=0), np.arange(len(means))]


def sparse(means, share):
    """Try every support of every feature, and raise a non-zero's price until the share is met."""
    k = means.shape[1]
    supports = (np.arange(2**k - 1)[:, None, None] >> np.arange(k)) & 1
    rest = 1 - supports
    levels = np.sum(rest * means, axis=2, keepdims=True) / rest.sum(axis=2, keepdims=True)
    losses = np.sum(rest * (means - levels) ** 2, axis=2)
    candidates = supports * (means - levels)
    for price in np.mean(means**2) * np.geomspace(1e-3, 100, 1000):
        best = np.argmin(losses + price * supports.sum(axis=2), axis=0)
        W = candidates[best, np.arange(len(means))]
        if np.mean(W != 0) <= share:
            return W
    raise AssertionError("no price meets the share")
