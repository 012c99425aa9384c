"""The Gaussian mixture of section 3.1, with the correlated means of assumption A2."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.gaussians import Gaussians
from onebit.datasets.labels import class_sizes, corrupt, equal_sizes, flips_per_class, relabel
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


def draw_basis(mixture: Mixture, rng: np.random.Generator) -> NDArray[np.float64] | None:
    """The noise's eigenvectors, as columns, if it has a spectrum."""
    if not np.any(mixture.spectrum):
        return None
    return np.linalg.qr(rng.standard_normal((mixture.d, mixture.d)))[0]


def mixture_trial(mixture: Mixture, seed: int, trial: int) -> MixtureTrial:
    """X = ỸM + A (eq. 2), and its corrupted labels."""
    stream, k, sampling = partial(generator, seed, trial), mixture.k, mixture.sampling
    means = draw_means(mixture.d, k, mixture.r, stream(Stream.MEANS))
    basis = draw_basis(mixture, stream(Stream.BASIS))
    true_labels = np.repeat(np.arange(k), class_sizes(mixture, stream(Stream.CLASSES)))
    X = Gaussians.of(mixture, means, basis).noise(true_labels, stream(Stream.NOISE))
    X += means[true_labels]
    if mixture.transition:
        labels = relabel(true_labels, mixture.transition, sampling, stream(Stream.CORRUPTION))
    else:
        labels = corrupt(true_labels, k, mixture.c, sampling, stream(Stream.CORRUPTION))
    return MixtureTrial(X, labels, true_labels, means, basis)


def draw_mixture(*, seed: int, trial: int, **mixture: Any) -> MixtureTrial:
    """Draw one trial of a Gaussian mixture, exactly as the workflow does.

    `mixture` has the keys of a config's `kind: gmm`: `d`, `n` and `k`, and any of `r`, `c`,
    `sigma`, `sampling`, `priors`, `transition` and `spectrum`. The result has the rows `X`, their
    `labels` and `true_labels`, the class `means`, and with a spectrum the noise's `basis`.

    >>> draw_mixture(d=20, n=50, k=3, priors=[0.6, 0.3, 0.1], seed=0, trial=0).X.shape
    (50, 20)
    """
    return mixture_trial(Mixture(**mixture), seed, trial)
