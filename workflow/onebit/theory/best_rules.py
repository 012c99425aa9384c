"""How much of the margin the best one-bit and sparse rules keep, if they treat each feature alone.

A feature's k posterior means m are standard normal, and centred over the classes. A rule turns them
into k weights w, and keeps the cosine between m and the centred w, taken over all features.
"""

import math
from functools import cache

import numpy as np

from onebit.common.arrays import Floats

# One mean of each sampled feature is drawn this much wider, since sparse rules live in the tails.
_WIDENING = 2.5
_PRICE_STEPS = 30
_BISECTIONS = 30


@cache
def one_bit_cosine(k: int) -> float:
    """For the signs b that maximise m·b − κ‖b − mean(b)‖², at the best κ."""
    means, weights = _sampled_features(k)
    # Column j is for the pattern that makes the j smallest means negative.
    negatives = np.arange(k)
    products = -2 * _partial_sums(means)[:, :k]
    norms = 4 * negatives * (k - negatives) / k
    features = np.arange(len(means))
    kappa = 0.45
    for _ in range(_PRICE_STEPS):
        best = np.argmax(products - kappa * norms, axis=1)
        product = weights @ products[features, best]
        norm = weights @ norms[best]
        kappa = float(product / (2 * norm))
    return float(product / math.sqrt(norm * (weights @ np.sum(means**2, axis=1))))


def sparse_cosine(k: int, share: float) -> float:
    """For the weights that keep most of ‖m‖², less a price for each non-zero one."""
    # A constant can be added to a feature's weights, so one of them is zero at no cost.
    if share >= (k - 1) / k:
        return 1.0
    means, weights = _sampled_features(k)
    kept = _kept_by_count(means)
    counts = np.arange(k)
    low = 0.0
    high = kept.max()
    for _ in range(_BISECTIONS):
        price = (low + high) / 2
        if weights @ np.argmax(kept - price * counts, axis=1) > share * k:
            low = price
        else:
            high = price
    # The dual value is exact even where the sample's share jumps past the one asked for.
    value = weights @ np.max(kept - high * counts, axis=1) + high * share * k
    return math.sqrt(min(float(value / (weights @ kept[:, -1])), 1.0))


def _kept_by_count(means: Floats) -> Floats:
    """(features, k): the most of ‖m‖² that 0 to k − 1 non-zero weights can keep.

    The classes with no weight share one value, so they lose their scatter. It is least for
    neighbours in the order of m.
    """
    k = means.shape[1]
    sums = _partial_sums(means)
    squares = _partial_sums(means**2)
    kept = np.zeros_like(means)
    for count in range(1, k):
        zeros = k - count
        total = sums[:, zeros:] - sums[:, :-zeros]
        scatter = squares[:, zeros:] - squares[:, :-zeros] - total**2 / zeros
        kept[:, count] = squares[:, -1] - scatter.min(axis=1)
    return kept


def _partial_sums(values: Floats) -> Floats:
    return np.pad(np.cumsum(values, axis=1), [(0, 0), (1, 0)])


def _sampled_features(k: int) -> tuple[Floats, Floats]:
    """Fixed Sobol points for m, centred and in ascending order, and their importance weights."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    # The sparse rule costs k² a point, and a point of many classes varies less.
    exponent = int(np.clip(24 - 2 * math.log2(k), 6, 15))
    means = ndtri(Sobol(k, seed=0).random_base2(exponent) + 2.0**-31)
    means[:, 0] *= _WIDENING
    density_ratios = np.exp(means**2 * (1 - _WIDENING**-2) / 2)
    weights = 1 / density_ratios.mean(axis=1)
    centred = means - means.mean(axis=1, keepdims=True)
    return np.sort(centred, axis=1), weights / weights.sum()
