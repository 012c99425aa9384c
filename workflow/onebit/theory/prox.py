"""Each penalty's proximal operator: the η that minimises ‖η − u‖² + ρλ·f(η/ρ).

A column of weights is η(u)/ρ. A `Prox` gives the Gaussian moments of η for the limit theories, and
applies η to drawn fields for the finite-size model. The free share F is the mean slope of η.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import erfcinv, erfinv, roots_legendre

from onebit.common.arrays import Floats
from onebit.errors import InputError


class Response(NamedTuple):
    """η of each row of u, and its Jacobian diag(slope) + coupling·couplingᵀ."""

    value: Floats
    slope: Floats
    coupling: Floats | None = None


class Prox(ABC):
    """η on standard normal fields G, G′, set so that its mean slope is `free`.

    `fixed` is 1 − `free`, given apart since either may be below round-off.
    """

    share_name: ClassVar[str | None] = None  # the share of weights that the limit predicts

    def __init__(self, free: Floats, fixed: Floats) -> None:
        self.free, self.fixed = free, fixed

    @property
    def share(self) -> Floats:
        """The predicted value of the quantity `share_name`."""
        return self.free

    @staticmethod
    def fewest_free(k: int) -> int:
        """The free weights a class needs for the limit to describe it."""
        return 0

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

    @staticmethod
    @abstractmethod
    def respond(u: Floats, lambdas: Floats, rho: Floats) -> Response:
        """η of each row of u (rows, d), with its own λ and ρ (rows, 1)."""


class Shrink(Prox):
    """`l2`: η(u) = u·ρ/(ρ + λ)."""

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return rho * self.fixed / self.free

    def shortfall(self) -> Floats:
        return self.free * self.fixed

    def spread(self, gap: Floats) -> Floats:
        return self.free**2 * gap

    def spread_shortfall(self, gap: Floats) -> tuple[Floats, Floats]:
        return self.shortfall() * gap, self.shortfall()

    @staticmethod
    def respond(u: Floats, lambdas: Floats, rho: Floats) -> Response:
        slope = rho / (rho + lambdas)
        return Response(slope * u, np.broadcast_to(slope, u.shape))


_LEGENDRE = roots_legendre(48)
_NODES, _WEIGHTS = (_LEGENDRE[0] + 1) / 2, _LEGENDRE[1] / 2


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
        half, square = self.t[:, None] ** 2 / 2, v**2
        same_side = np.exp(-half * (1 + square)) / (1 + square)
        return -2 / np.pi * same_side * np.expm1(half * (square - 1 / square))


class SoftThreshold(Kinked):
    """`l1`: η moves u towards 0 by λ/2."""

    share_name = "nonzero_share"

    @staticmethod
    def fewest_free(k: int) -> int:
        return 1

    def _inside_and_outside(self) -> tuple[Floats, Floats]:
        return self.fixed, self.free

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return 2 * S * self.t

    @staticmethod
    def respond(u: Floats, lambdas: Floats, rho: Floats) -> Response:
        value = u - np.maximum(np.minimum(u, lambdas / 2), -lambdas / 2)
        return Response(value, (value != 0).astype(float))


class Clip(Kinked):
    """`linf`: η clips u at the level that cuts off λ/2 in all."""

    share_name = "boundary_share"

    @property
    def share(self) -> Floats:
        return self.fixed

    @staticmethod
    def fewest_free(k: int) -> int:
        # The free weights alone must even out the k class scores.
        return max(20, 4 * k)

    def _inside_and_outside(self) -> tuple[Floats, Floats]:
        return self.free, self.fixed

    def lambdas(self, S: Floats, rho: Floats, d: int) -> Floats:
        return 2 * d * S * self.excess

    @staticmethod
    def respond(u: Floats, lambdas: Floats, rho: Floats) -> Response:
        size = np.abs(u)
        largest = np.cumsum(np.sort(size, axis=1)[:, ::-1], axis=1)
        # The level that cuts λ/2 off the j largest is highest for the right j.
        levels = (largest - lambdas / 2) / np.arange(1, u.shape[1] + 1)
        level = np.maximum(levels.max(axis=1, keepdims=True), 0)
        value = np.maximum(np.minimum(u, level), -level)
        clipped = size >= level
        count = np.maximum(np.count_nonzero(clipped, axis=1, keepdims=True), 1)
        scale = np.divide(1, level * np.sqrt(count), out=np.zeros_like(level), where=level > 0)
        return Response(value, (~clipped).astype(float), value * clipped * scale)


PROXES: dict[str, type[Prox]] = {"l2": Shrink, "l1": SoftThreshold, "linf": Clip}


def prox_for(penalty: str) -> type[Prox]:
    if not isinstance(penalty, str) or penalty not in PROXES:
        raise InputError(f"penalty must be one of {', '.join(PROXES)}; got {penalty!r}")
    return PROXES[penalty]
