"""The Gaussian mixture of section 3.1, with the correlated means of assumption A2."""

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.labels import class_sizes, corrupt, equal_sizes, flips_per_class
from onebit.datasets.parameters import Mixture
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.trials import MixtureTrial


def corrupted_share(n: int, k: int, c: float) -> float:
    """The share that `balanced` sampling really corrupts, which rounding moves away from c."""
    return int(flips_per_class(equal_sizes(n, k), c).sum()) / n


def draw_means(d: int, k: int, r: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """M (k × d) with columns N(0, (1−r)I + r11ᵀ), through the two eigenspaces of that matrix."""
    Z = rng.standard_normal((k, d))
    shared = Z.mean(axis=0)
    return np.sqrt(1 - r) * (Z - shared) + np.sqrt(max(1 + (k - 1) * r, 0)) * shared


def mixture_trial(mixture: Mixture, seed: int, trial: int) -> MixtureTrial:
    """X = ỸM + A (eq. 2), and its corrupted labels."""
    d, n, k = mixture.d, mixture.n, mixture.k
    means = draw_means(d, k, mixture.r, generator(seed, trial, Stream.MEANS))
    sizes = class_sizes(n, k, mixture.sampling, generator(seed, trial, Stream.CLASSES))
    true_labels = np.repeat(np.arange(k), sizes)
    X = generator(seed, trial, Stream.NOISE).normal(scale=mixture.sigma, size=(n, d))
    X += means[true_labels]
    labels = corrupt(
        true_labels, k, mixture.c, mixture.sampling, generator(seed, trial, Stream.CORRUPTION)
    )
    return MixtureTrial(X, labels, true_labels, means)


def draw_mixture(
    *,
    d: int,
    n: int,
    k: int,
    r: float,
    c: float,
    sigma: float,
    seed: int,
    trial: int,
    sampling: str = "iid",
) -> MixtureTrial:
    """Draw one trial of a Gaussian mixture, exactly as the workflow does."""
    return mixture_trial(Mixture(d, n, k, r, c, sigma, sampling), seed, trial)
