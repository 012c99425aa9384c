"""An oracle for `least_error`: a mean-field estimate of the class means that knows r, c and σ.

It works on drawn rows, and shares no code with the theory.
"""

import numpy as np
from scipy.special import softmax

ROUNDS = 30


def estimate_means(X, labels, mixture):
    """The posterior means (d, k), centred over the classes."""
    k = mixture.k
    c = mixture.c
    variance = mixture.sigma**2
    transition = np.where(np.eye(k), 1 - c, c / (k - 1))
    with np.errstate(divide="ignore"):
        log_likelihoods = np.log(transition.T[labels])
    X = X - X.mean(axis=0)
    # Without its diagonal, the Gram matrix scores each row by the other rows alone.
    gram = X @ X.T
    np.fill_diagonal(gram, 0)
    # Centring leaves each row's own norm in the others, with a minus sign.
    gram -= (1 - np.eye(len(X))) * gram.sum() / (len(X) * (len(X) - 1))
    posterior = transition.T[labels]
    for _ in range(ROUNDS):
        shares = _shares(posterior, mixture)
        overlaps = shares.T @ gram @ shares
        scores = (gram @ shares - np.diag(overlaps) / 2) / variance
        posterior = (posterior + softmax(scores + log_likelihoods, axis=1)) / 2
    return X.T @ _shares(posterior, mixture)


def _shares(posterior, mixture):
    """What each row adds to each class's posterior mean."""
    centred = posterior - posterior.mean(axis=0)
    prior = mixture.sigma**2 / (1 - mixture.r) * np.eye(mixture.k)
    return centred @ np.linalg.inv(centred.T @ centred + prior)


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
