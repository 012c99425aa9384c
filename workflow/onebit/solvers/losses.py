"""All that differs between losses ℓ in Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w), and their registry.

A score is xᵀw + offset, and a target y lies in [0, 1]. Methods act on each entry of their arrays,
which broadcast against each other.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.registry import Registry

_LARGEST_INTERCEPT = 30.0
_BISECTIONS = 60
_DIFFERENCE_STEP = 1e-6


class Loss(ABC):
    """A convex, differentiable, non-negative loss.

    The abstract methods are enough to solve through CVXPY and certify, for every penalty.
    """

    name: str
    label: str = ""  # for figures; by default its name
    has_theory: bool = False
    has_path: bool = False  # it is smooth enough for the solver `path`
    is_least_squares: bool = False  # the penalties' own solvers then apply as they are

    def __init__(self) -> None:
        self.label = self.label or self.name

    @abstractmethod
    def value(self, scores: Floats, Y: Floats) -> Floats:
        """ℓ of each score."""

    @abstractmethod
    def residual(self, scores: Floats, Y: Floats) -> Floats:
        """−½ the derivative of ℓ in the score, which is y − score for squares."""

    @abstractmethod
    def conjugate(self, slopes: Floats, Y: Floats) -> Floats:
        """The convex conjugate ℓ*(u): the largest value of u·score − ℓ(score).

        It is only asked for slopes u between 0 and a derivative of ℓ, where it is finite.
        """

    @abstractmethod
    def expression(self, cp: Any, scores: Any, y: Floats) -> Any:
        """The sum of ℓ over the CVXPY vector `scores`, `cp` being the cvxpy module."""

    def curvature(self, scores: Floats, Y: Floats) -> Floats:
        """½ the second derivative of ℓ. By default it is a central difference."""
        below = self.residual(scores - _DIFFERENCE_STEP, Y)
        above = self.residual(scores + _DIFFERENCE_STEP, Y)
        return (below - above) / (2 * _DIFFERENCE_STEP)

    def intercept(self, shares: Floats) -> Floats:
        """Find the constant scores of least loss, to pass as the `offset` of `solve_path`.

        By default they are found by bisection within ±30, for targets that are 0 or 1. That holds
        for soft targets too if the residual is linear in y.

        Parameters
        ----------
        shares : ndarray of shape (k,)
            The mean of each class's targets.

        Returns
        -------
        ndarray of shape (k,)
            One score for each class.

        Examples
        --------
        >>> import numpy as np
        >>> from onebit.solvers.losses import LOSSES
        >>> LOSSES["logistic"].intercept(np.array([0.2, 0.8])).round(2).tolist()
        [-1.39, 1.39]
        """
        shares = np.asarray(shares, dtype=np.float64)
        low = np.full(shares.shape, -_LARGEST_INTERCEPT)
        high = np.full(shares.shape, _LARGEST_INTERCEPT)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            of_ones = self.residual(middle, np.ones_like(shares))
            of_zeros = self.residual(middle, np.zeros_like(shares))
            too_low = shares * of_ones + (1 - shares) * of_zeros > 0
            low = np.where(too_low, middle, low)
            high = np.where(too_low, high, middle)
        return (low + high) / 2


class Squares(Loss):
    """(score − y)², the paper's loss. Its targets may be any real numbers."""

    name = "squares"
    label = "least squares"
    has_theory = True
    has_path = True
    is_least_squares = True

    def value(self, scores: Floats, Y: Floats) -> Floats:
        return (scores - Y) ** 2

    def residual(self, scores: Floats, Y: Floats) -> Floats:
        return Y - scores

    def conjugate(self, slopes: Floats, Y: Floats) -> Floats:
        return slopes * Y + slopes**2 / 4

    def expression(self, cp: Any, scores: Any, y: Floats) -> Any:
        return cp.sum_squares(scores - y)

    def intercept(self, shares: Floats) -> Floats:
        return np.array(shares, dtype=np.float64)


class Logistic(Loss):
    """log(1 + exp(score)) − y·score: the cross-entropy of one class against the rest.

    With p = 1 / (1 + exp(−score)), the methods never subtract p from 1, which would lose the
    digits of a confident row.
    """

    name = "logistic"
    has_path = True

    def value(self, scores: Floats, Y: Floats) -> Floats:
        shared = np.log1p(np.exp(-np.abs(scores)))
        return np.asarray(shared + np.where(scores > 0, 1 - Y, -Y) * scores)

    def residual(self, scores: Floats, Y: Floats) -> Floats:
        """(y − p) / 2."""
        unlikely = _smaller_probability(scores)
        return np.where(scores > 0, (Y - 1) + unlikely, Y - unlikely) / 2

    def conjugate(self, slopes: Floats, Y: Floats) -> Floats:
        """Minus the entropy of the probability y + slope."""
        # Round-off can make a probability of 0 negative.
        unlikely = np.minimum(Y + slopes, (1 - Y) - slopes).clip(0)
        logarithm = np.log(np.where(unlikely > 0, unlikely, 1.0))
        return np.asarray(unlikely * logarithm + (1 - unlikely) * np.log1p(-unlikely))

    def expression(self, cp: Any, scores: Any, y: Floats) -> Any:
        return cp.sum(cp.logistic(scores)) - y @ scores

    def curvature(self, scores: Floats, Y: Floats) -> Floats:
        """p(1 − p) / 2."""
        unlikely = _smaller_probability(scores)
        return unlikely * (1 - unlikely) / 2


def _smaller_probability(scores: Floats) -> Floats:
    """The smaller of p and 1 − p."""
    odds = np.exp(-np.abs(scores))
    return np.asarray(odds / (1 + odds))


LOSSES: Registry[Loss] = Registry(Loss)
