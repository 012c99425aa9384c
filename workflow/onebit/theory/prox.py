"""Each penalty's proximal operator: the η that minimises ‖η − u‖² + ρλ·f(η/ρ).

A column of weights is η(u)/ρ. A `Prox` gives the Gaussian moments of η for the limit theories.
The free share F is the mean slope of η.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy.special import erfcinv, erfinv, roots_legendre

from onebit.common.arrays import Floats
from onebit.errors import InputError


class Prox(ABC):
    """η on standard normal fields G, G′, set so that its mean slope is `free`.

    `fixed` is 1 − `free`, given apart since either may be below round-off.
    """

    share_name: ClassVar[str | None] = None  # the share of weights that the limit predicts
    share_at_zero: ClassVar[float] = 0.0  # that share when W = 0
    is_linear: ClassVar[bool] = False  # η is linear, so no λ makes the weights zero
    clips: ClassVar[bool] = False  # η keeps the part of u within a threshold, not that beyond it
    # If s equal features are merged into one that is √s times as large, λ changes by √s to this.
    merging_power: ClassVar[int]

    def __init__(self, free: Floats, fixed: Floats) -> None:
        self.free = free
        self.fixed = fixed

    @property
    def share(self) -> Floats:
        """The predicted value of the quantity `share_name`."""
        return self.free

    @abstractmethod
    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        """The λ at which the penalty acts like this on d fields of deviation S."""

    @abstractmethod
    def shortfall(self) -> Floats:
        """F − E η(G)²."""

    @abstractmethod
    def spread(self, gap: Floats) -> Floats:
        """½ E(η(G) − η(G′))², when G and G′ have correlation 1 − gap ≥ 0."""

    @abstractmethod
    def spread_shortfall(self, gap: Floats) -> tuple[Floats, Floats]:
        """F·gap − spread, without cancellation, and its derivative in the gap."""


class Shrink(Prox):
    """`l2`: η(u) = u·ρ/(ρ + λ)."""

    is_linear = True
    merging_power = 0

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return rho * self.fixed / self.free

    def shortfall(self) -> Floats:
        return self.free * self.fixed

    def spread(self, gap: Floats) -> Floats:
        return self.free**2 * gap

    def spread_shortfall(self, gap: Floats) -> tuple[Floats, Floats]:
        return self.shortfall() * gap, self.shortfall()


_LEGENDRE = roots_legendre(48)
# Gauss–Legendre quadrature on [0, 1].
_NODES = (_LEGENDRE[0] + 1) / 2
_WEIGHTS = _LEGENDRE[1] / 2


class Kinked(Prox):
    """A proximal operator whose slope switches between 0 and 1 at ±t.

    By Price's theorem the second derivative of E η(G)η(G′) in the correlation s is the same for
    all of them, and elementary. In v = √((1 − s)/(1 + s)) it is smooth, so the moments are
    single integrals of positive terms.
    """

    def __init__(self, free: Floats, fixed: Floats) -> None:
        super().__init__(free, fixed)
        inside, outside = self._inside_and_outside()
        self.t = np.sqrt(2) * np.where(inside < 0.5, erfinv(inside), erfcinv(outside))
        # E(|G| − t)₊
        self.excess = np.sqrt(2 / np.pi) * np.exp(-(self.t**2) / 2) - self.t * outside

    @abstractmethod
    def _inside_and_outside(self) -> tuple[Floats, Floats]:
        """P(|G| < t) and P(|G| > t)."""

    def shortfall(self) -> Floats:
        return self.t * self.excess

    def spread(self, gap: Floats) -> Floats:
        apart, mass = self._closer_than(gap)
        reach = np.log(gap / (2 - gap))[:, None] / 2
        v = np.exp(reach * _NODES)
        beyond = -reach * v * self._curvature(v) * _WEIGHTS
        return gap * (self.free**2 + beyond.sum(axis=1)) + (apart * mass).sum(axis=1)

    def spread_shortfall(self, gap: Floats) -> tuple[Floats, Floats]:
        apart, mass = self._closer_than(gap)
        return ((gap[:, None] - apart) * mass).sum(axis=1), mass.sum(axis=1)

    def _closer_than(self, gap: Floats) -> tuple[Floats, Floats]:
        """Nodes 1 − s from 0 to the gap, and the curvature that each carries."""
        # Even up to v = t, where the curvature turns, and geometric beyond.
        knee = np.clip(self.t, 1e-12, 1)[:, None]
        span = np.arcsinh(np.sqrt(gap / (2 - gap))[:, None] / knee)
        v = knee * np.sinh(span * _NODES**2)
        width = 2 * span * _NODES * _WEIGHTS * np.sqrt(knee**2 + v**2)
        return 2 * v**2 / (1 + v**2), width * self._curvature(v)

    def _curvature(self, v: Floats) -> Floats:
        half = self.t[:, None] ** 2 / 2
        square = v**2
        same_side = np.exp(-half * (1 + square)) / (1 + square)
        return -2 / np.pi * same_side * np.expm1(half * (square - 1 / square))


class SoftThreshold(Kinked):
    """`l1`: η moves u towards 0 by λ/2."""

    share_name = "nonzero_share"
    merging_power = 1

    def _inside_and_outside(self) -> tuple[Floats, Floats]:
        return self.fixed, self.free

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return 2 * S * self.t


class Clip(Kinked):
    """`linf`: η clips u at the level that cuts off λ/2 in all."""

    share_name = "boundary_share"
    share_at_zero = np.nan
    clips = True
    merging_power = -1

    @property
    def share(self) -> Floats:
        return self.fixed

    def _inside_and_outside(self) -> tuple[Floats, Floats]:
        return self.free, self.fixed

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return 2 * d * S * self.excess


PROXES: dict[str, type[Prox]] = {"l2": Shrink, "l1": SoftThreshold, "linf": Clip}


def prox_for(penalty: str) -> type[Prox]:
    if not isinstance(penalty, str) or penalty not in PROXES:
        raise InputError(f"penalty must be one of {', '.join(PROXES)}; got {penalty!r}")
    return PROXES[penalty]
