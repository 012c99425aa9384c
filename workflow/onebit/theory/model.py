"""The mixture's parameters, and the two eigenvalues that describe each of its k × k matrices.

Relabelling the classes changes nothing, so every such matrix has one eigenvalue along 1
(`COMMON`) and another on the k − 1 directions across it (`CONTRAST`). They are kept on axis 0.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from onebit.arrays import Floats
from onebit.errors import InputError

COMMON, CONTRAST = 0, 1


@dataclass(frozen=True)
class Mixture:
    """n points in d dimensions from k classes: means correlated by r, noise σ, corruption c."""

    d: int
    n: int
    k: int
    r: float
    c: float
    sigma: float

    def __post_init__(self) -> None:
        for name, least in (("d", 1), ("k", 2), ("n", self.k)):
            value = getattr(self, name)
            if not (is_number(value) and value >= least and float(value).is_integer()):
                raise InputError(f"{name} must be a whole number, at least {least}; got {value!r}")
            object.__setattr__(self, name, int(value))
        k = self.k
        if not (is_number(self.r) and -1 / (k - 1) <= self.r <= 1):
            raise InputError(f"r must be from −1/(k−1) = {-1 / (k - 1):.6g} to 1; got {self.r!r}")
        if not (is_number(self.c) and 0 <= self.c < (k - 1) / k):
            raise InputError(f"c must be from 0 to below (k−1)/k = {1 - 1 / k:.6g}; got {self.c!r}")
        if not (is_number(self.sigma) and 1e-30 <= self.sigma <= 1e30):
            raise InputError(f"sigma must be positive, from 1e-30 to 1e30; got {self.sigma!r}")

    @property
    def m(self) -> float:
        """The size of a class."""
        return self.n / self.k

    @property
    def C(self) -> Floats:
        """The covariance of one coordinate of the means, as eigenvalues (2, 1)."""
        return np.array([[max(1 + (self.k - 1) * self.r, 0)], [1 - self.r]], dtype=float)

    @property
    def P(self) -> Floats:
        """The chance of each label given the class, as eigenvalues (2, 1)."""
        return np.array([[1], [1 - self.c * self.k / (self.k - 1)]], dtype=float)

    def diagonal(self, eigenvalues: Floats) -> Floats:
        """The diagonal entry of the matrix with these eigenvalues."""
        return (eigenvalues[COMMON] + (self.k - 1) * eigenvalues[CONTRAST]) / self.k


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def margin_bound(*, d: int, n: int, k: int, r: float, sigma: float) -> float:
    """Theorem 4.1, with its missing 1/σ: the margin that no penalty can exceed."""
    m = Mixture(d, n, k, r, 0.0, sigma).m
    return (1 - r) * math.sqrt(d / (2 * (1 - r + sigma**2 / m))) / sigma
