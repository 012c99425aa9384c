"""The Gaussian mixture of section 3.1, with the correlated means of assumption A2."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.labels import Labels, corrupt, flips_per_class
from onebit.datasets.randomness import Stream, generator


@dataclass(frozen=True)
class Mixture:
    X: NDArray[np.float64]
    labels: Labels
    true_labels: Labels
    means: NDArray[np.float64]


def class_sizes(n: int, k: int) -> Labels:
    return n // k + (np.arange(k) < n % k)


def corrupted_share(n: int, k: int, c: float) -> float:
    """The share of labels really corrupted, which rounding moves away from c."""
    return int(flips_per_class(class_sizes(n, k), c).sum()) / n


def draw_means(d: int, k: int, r: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """M (k × d) with columns N(0, (1−r)I + r11ᵀ), through the two eigenspaces of that matrix."""
    Z = rng.standard_normal((k, d))
    shared = Z.mean(axis=0)
    return np.sqrt(1 - r) * (Z - shared) + np.sqrt(max(1 + (k - 1) * r, 0)) * shared


def draw_mixture(
    *, d: int, n: int, k: int, r: float, c: float, sigma: float, seed: int, trial: int
) -> Mixture:
    """X = ỸM + A (eq. 2), and its corrupted labels."""
    means = draw_means(d, k, r, generator(seed, trial, Stream.MEANS))
    true_labels = np.repeat(np.arange(k), class_sizes(n, k))
    X = generator(seed, trial, Stream.NOISE).normal(scale=sigma, size=(n, d))
    X += means[true_labels]
    labels = corrupt(true_labels, k, c, generator(seed, trial, Stream.CORRUPTION))
    return Mixture(X, labels, true_labels, means)
