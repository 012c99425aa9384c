"""Values with standard errors, and 95% intervals for the summaries that claims are judged by."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from onebit.common.arrays import Floats
from onebit.metrics.symmetric import finite_margin_of

Z = float(ndtri(0.975))
_TINY = 1e-300


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def exp(self) -> Interval:
        with np.errstate(over="ignore"):
            return Interval(*np.exp(self))


@dataclass(frozen=True)
class Estimates:
    """Two of them are combined as if independent.

    Curves on the same trials rise and fall together, so the interval of their difference is
    wider than it need be.
    """

    value: Floats
    stderr: Floats

    def __len__(self) -> int:
        return len(self.value)

    def __abs__(self) -> Estimates:
        return Estimates(np.abs(self.value), self.stderr)

    def __sub__(self, other: Estimates | float) -> Estimates:
        other = _as_estimates(other)
        return Estimates(self.value - other.value, np.hypot(self.stderr, other.stderr))

    def __mul__(self, factor: float) -> Estimates:
        return Estimates(self.value * factor, self.stderr * abs(factor))

    def __truediv__(self, other: Estimates | float) -> Estimates:
        other = _as_estimates(other)
        divisor = np.maximum(other.value, _TINY**0.25)
        ratio = self.value / divisor
        return Estimates(ratio, np.hypot(self.stderr, ratio * other.stderr) / divisor)

    def singly(self) -> list[Estimates]:
        return [Estimates(self.value[[at]], self.stderr[[at]]) for at in range(len(self))]

    def mean(self) -> Estimates:
        """Of points of one curve, whose errors do not average out."""
        return Estimates(self.value.mean(keepdims=True), self.stderr.mean(keepdims=True))

    def margins(self, k: int) -> Estimates:
        """Q_k⁻¹ of these errors. A tiny error is uncertain by a factor, not by a difference."""
        error = np.maximum(self.value, _TINY)
        # A mean of errors has a standard error of at most itself, before Student's t widens it.
        factor = np.exp(Z * np.minimum(self.stderr / error, 2))
        width = finite_margin_of(error / factor, k) - finite_margin_of(error * factor, k)
        stderr = np.where(np.isinf(self.stderr), np.inf, width / (2 * Z))
        return Estimates(finite_margin_of(error, k), stderr)


def _as_estimates(given: Estimates | float) -> Estimates:
    return given if isinstance(given, Estimates) else Estimates(np.array([given]), np.zeros(1))


def widened(stderr: ArrayLike, trials: ArrayLike) -> Floats:
    """So that Z of them is Student's interval. One trial says nothing about the spread."""
    freedom = np.asarray(trials, dtype=float) - 1
    factor = stdtrit(np.maximum(freedom, 1), 0.975) / Z
    return np.where(freedom > 0, factor * np.asarray(stderr), np.inf)


def mean_of(samples: Floats) -> Estimates:
    stderr = samples.std(ddof=1, keepdims=True) / np.sqrt(len(samples))
    return Estimates(samples.mean(keepdims=True), widened(stderr, len(samples)))


def joined(parts: Iterable[Estimates]) -> Estimates:
    parts = list(parts)
    return Estimates(
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.stderr for part in parts]),
    )


def largest(estimates: Estimates) -> Interval:
    """Any one of many values may be high by chance, so the low end has Bonferroni's correction."""
    value = estimates.value
    corrected = -ndtri(0.025 / len(value))
    low = np.max(value - corrected * estimates.stderr)
    return Interval(value.max(), low, np.max(value + Z * estimates.stderr))


def smallest(estimates: Estimates) -> Interval:
    negated = largest(estimates * -1)
    return Interval(-negated.value, -negated.high, -negated.low)


def largest_size(estimates: Estimates) -> Interval:
    size = largest(abs(estimates))
    return size._replace(low=max(size.low, 0))


def average(estimates: Estimates, curves: NDArray) -> Interval:
    """The points of one of the `curves` are taken to err together."""
    value = estimates.value.mean()
    reach = Z * _over_curves(estimates.stderr, curves) / len(estimates)
    return Interval(value, value - reach, value + reach)


def root_mean_square(estimates: Estimates, curves: NDArray) -> Interval:
    """As for `average`. Noise alone gives a size above zero, which the low end leaves out."""
    sizes = np.maximum(np.abs(estimates.value), _TINY**0.25)
    value = np.sqrt(np.mean(sizes**2))
    reach = Z * _over_curves(sizes * estimates.stderr, curves) / (len(sizes) * value)
    signal = max(value - reach, 0) ** 2 - np.mean(estimates.stderr**2)
    return Interval(value, np.sqrt(max(signal, 0)), value + reach)


def _over_curves(stderrs: Floats, curves: NDArray) -> float:
    """The standard error of a sum whose terms err together within a curve, and apart otherwise."""
    _, positions = np.unique(curves, return_inverse=True)
    return float(np.linalg.norm(np.bincount(positions, stderrs)))
