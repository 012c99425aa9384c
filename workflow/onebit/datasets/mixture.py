"""The Gaussian mixture of section 3.1, with the correlated means of assumption A2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.common.checks import checked_shares, has_length, is_number
from onebit.common.randomness import Stream, generator
from onebit.common.words import spelt
from onebit.datasets.gaussians import ByClass, Gaussians
from onebit.datasets.kind import (
    CORRUPTION,
    SAMPLING,
    Block,
    DataKind,
    Shape,
    sampling_suffix,
    setting,
)
from onebit.datasets.trials import MixtureTrial
from onebit.errors import InputError
from onebit.features.classes import MAX_CLASSES
from onebit.labels.noise import (
    Sampling,
    Transition,
    apportion,
    check_rounded_corruption,
    checked_noise,
    corrupt,
    corrupted_share,
    label_counts,
    relabel,
)

__all__ = ["Mixture", "corrupted_share", "draw_means", "draw_mixture"]

MOST_CORRELATED = 5000  # features; each trial then holds a d × d basis


@dataclass(frozen=True)
class Mixture(DataKind):
    """A Gaussian mixture. Every trial draws new means, noise and corruption."""

    kind = "gmm"

    d: int = setting("Features, at most 10 million.", le=10**7)
    n: int = setting("Training rows, at least k.")
    k: int = setting("Classes, at most 1,000.", le=MAX_CLASSES)
    r: float = setting("Correlation of the class means, from −1/(k−1) to 1.", 0.0)
    c: float = setting(CORRUPTION, 0.0)
    sigma: ByClass = setting(
        "Standard deviation of the noise, from 0.001 to 1e6; or a list, with one for each class.",
        1.0,
        ge=1e-3,
        le=1e6,
    )
    sampling: Sampling = setting(SAMPLING, "iid")
    priors: tuple[float, ...] | None = setting("The classes' shares. By default equal.", None)
    transition: Transition | None = setting(
        "In place of `c`: a k × k matrix, whose row a has the shares of class a's labels.", None
    )
    spectrum: ByClass | None = setting(
        "Correlates the noise. The j-th eigenvalue of its covariance falls as j to minus this "
        "power, which is from 0 to 4; their mean is σ², and the eigenvectors are random. A list "
        "gives one power for each class. It needs d of at most 5,000.",
        None,
    )

    def __post_init__(self) -> None:
        """Lists become tuples, so that a mixture can be hashed."""
        assign = partial(object.__setattr__, self)
        assign("d", _whole("d", self.d, 1, "1"))
        assign("k", _whole("k", self.k, 2, "2"))
        k = self.k
        assign("n", _whole("n", self.n, k, f"k = {k}"))
        if not (is_number(self.r) and -1 / (k - 1) <= self.r <= 1):
            raise InputError(f"r must be from −1/(k−1) = {-1 / (k - 1):.6g} to 1; got {self.r!r}")
        assign("sigma", _by_class("sigma", self.sigma, k, 1e-30, 1e30))
        if self.spectrum is not None:
            assign("spectrum", _by_class("spectrum", self.spectrum, k, 0, 4))
            if self.d > MOST_CORRELATED:
                raise InputError(f"spectrum needs d of at most {MOST_CORRELATED:,}; got {self.d:,}")
        if self.priors is not None:
            assign("priors", checked_shares("priors", self.priors, k))
        assign("transition", checked_noise(self.c, self.transition, self.sampling, k))

    @property
    def is_standard(self) -> bool:
        """Whether it is the paper's: equal classes, uniform flips, and one isotropic noise."""
        general = (self.priors, self.transition, self.spectrum)
        return is_number(self.sigma) and all(option is None for option in general)

    @property
    def common_sigma(self) -> float:
        """σ, for the theories of the paper's mixture, whose classes share it."""
        if isinstance(self.sigma, tuple):
            raise InputError("this needs one sigma for all classes")
        return self.sigma

    @property
    def m(self) -> float:
        """The mean size of a class."""
        return self.n / self.k

    def as_corrupted(self) -> Mixture:
        """With the share that is really corrupted as its c, which is what the theory needs."""
        if self.sampling == "balanced" and self.is_standard:
            return replace(self, c=corrupted_share(self.n, self.k, self.c))
        return self

    def gaussians(self, means: Floats, basis: Floats | None) -> Gaussians:
        return Gaussians.of(means, self.sigma, self.priors, self.spectrum, basis)

    def draw_basis(self, rng: np.random.Generator) -> Floats | None:
        """The noise's eigenvectors, as columns, if it has a spectrum."""
        if self.spectrum is None or not np.any(self.spectrum):
            return None
        return np.linalg.qr(rng.standard_normal((self.d, self.d)))[0]

    def draw_sizes(self, rng: np.random.Generator) -> Labels:
        """The rows of each class."""
        return apportion(self.n, self.priors or np.full(self.k, 1 / self.k), self.sampling, rng)

    def draw_counts(self, rng: np.random.Generator) -> Labels:
        """The rows of each class (k) with each label (k)."""
        return label_counts(self.draw_sizes(rng), self.c, self.transition, self.sampling, rng)

    def trial(self, seed: int, number: int) -> MixtureTrial:
        """X = ỸM + A (eq. 2), and its corrupted labels."""
        stream = partial(generator, seed, number)
        means = draw_means(self.d, self.k, self.r, stream(Stream.MEANS))
        basis = self.draw_basis(stream(Stream.BASIS))
        true_labels = np.repeat(np.arange(self.k), self.draw_sizes(stream(Stream.CLASSES)))
        X = self.gaussians(means, basis).rows(true_labels, stream(Stream.NOISE))
        flips = stream(Stream.CORRUPTION)
        if self.transition:
            labels = relabel(true_labels, self.transition, self.sampling, flips)
        else:
            labels = corrupt(true_labels, self.k, self.c, self.sampling, flips)
        return MixtureTrial(
            X, labels, true_labels, means, self.sigma, self.priors, self.spectrum, basis
        )

    def block(self, seed: int, trials: Sequence[int], files: Sequence[Path]) -> Block:
        classes = np.arange(self.k).astype(str)
        drawn = (self.trial(seed, number) for number in trials)
        # A subclass may draw other rows. A spectrum's rows are slow, and round as the BLAS does.
        can_redraw = type(self) is Mixture and self.spectrum is None
        return Block(classes, drawn, can_redraw=can_redraw)

    def shape(self) -> Shape:
        return Shape(self.n, self.d, self.k)

    def check_for_study(self) -> None:
        if self.sampling == "balanced" and not self.priors:
            check_rounded_corruption(self.n, self.k, self.c)

    def folder_name(self) -> str:
        return f"d{self.d}-n{self.n}-k{self.k}-c{self.c:g}{sampling_suffix(self.sampling, '-')}"

    def describe(self) -> str:
        symbols = {
            "d": self.d,
            "n": self.n,
            "k": self.k,
            "r": self.r,
            "c": None if self.transition else self.c,
            "transition": self.transition,
            "σ": self.sigma,
            "priors": self.priors,
            "spectrum": self.spectrum,
        }
        given = [f"{name} = {spelt(value)}" for name, value in symbols.items() if value is not None]
        return ", ".join(given) + sampling_suffix(self.sampling, ", ")


def draw_means(d: int, k: int, r: float, rng: np.random.Generator) -> Floats:
    """M (k × d) with columns N(0, (1−r)I + r11ᵀ), through the two eigenspaces of that matrix."""
    Z = rng.standard_normal((k, d))
    shared = Z.mean(axis=0)
    return np.sqrt(1 - r) * (Z - shared) + np.sqrt(max(1 + (k - 1) * r, 0)) * shared


def draw_mixture(*, seed: int, trial: int, **mixture: Any) -> MixtureTrial:
    """Draw one trial of a Gaussian mixture, exactly as the workflow does.

    Parameters
    ----------
    seed : int
        The study's seed.
    trial : int
        The trial's number, from 0. Each trial has new means, noise and wrong labels.
    **mixture
        The keys of `kind: gmm` in config/README.md. The numbers of features `d`, training rows `n`
        and classes `k` are required. The correlation `r` of the class means and the share `c` of
        wrong labels are 0 by default, and the noise's standard deviation `sigma` is 1. The others
        are `sampling`, `priors`, `transition` and `spectrum`.

    Returns
    -------
    MixtureTrial
        The training rows, their labels and the class means.

    Examples
    --------
    >>> from onebit.datasets.mixture import draw_mixture
    >>> draw_mixture(d=20, n=50, k=3, priors=[0.6, 0.3, 0.1], seed=0, trial=0).X.shape
    (50, 20)
    """
    return Mixture(**mixture).trial(seed, trial)


def _whole(name: str, value: object, least: int, least_in_words: str) -> int:
    if not (is_number(value) and value >= least and float(value).is_integer()):
        raise InputError(f"{name} must be a whole number, at least {least_in_words}; got {value!r}")
    return int(value)


def _by_class(name: str, given: object, k: int, low: float, high: float) -> ByClass:
    if is_number(given) and low <= given <= high:
        return given
    if has_length(given, k) and all(is_number(value) and low <= value <= high for value in given):
        return tuple(map(float, given))
    raise InputError(
        f"{name} must be a number from {low:g} to {high:g}, or one for each of the {k} "
        f"classes; got {given!r}"
    )
