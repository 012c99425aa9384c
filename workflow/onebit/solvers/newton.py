"""Proximal Newton steps, which reduce any smooth loss to a few weighted least-squares problems."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers.losses import Loss
from onebit.solvers.penalties import Penalty

_ROUNDOFF = 1e-13  # a relative rise of the objective that does not count as one
_HALVINGS = 30
_POLISHING_STEPS = 12
_CONVERGED = 1e-7  # after a relative step this small, the next would be lost in round-off
# Floors on a row's curvature: beside its own residual, and beside the largest curvature.
_FLOOR_BY_RESIDUAL = 1e-4
_FLOOR_BY_LARGEST = 1e-12


class Iterate(NamedTuple):
    w: Floats
    scores: Floats  # Xw + offset


class Model(NamedTuple):
    """‖diag(scales)·Xw − b‖², which stands in for the loss up to a constant."""

    scales: Floats
    b: Floats

    def residual(self, fitted: Floats) -> Floats:
        """What it predicts for the loss's residual where Xw = `fitted`."""
        return self.scales * (self.b - self.scales * fitted)


@dataclass(frozen=True)
class Objective:
    """Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w), for one class and one λ."""

    X: Floats
    y: Floats
    offset: float
    loss: Loss
    penalty: Penalty
    lam: float

    def at(self, w: Floats) -> Iterate:
        return Iterate(w, self.X @ w + self.offset)

    def value(self, iterate: Iterate) -> float:
        fit = self.loss.value(iterate.scores, self.y).sum()
        return float(fit + self.lam * self.penalty.value(iterate.w[:, None])[0])

    def model(self, scores: Floats) -> Model:
        """The quadratic that matches the loss at these scores."""
        residual = self.loss.residual(scores, self.y)
        # Curvature is kept positive, so that a Newton step is finite.
        curvature = self.loss.curvature(scores, self.y)
        curvature = np.maximum(curvature, _FLOOR_BY_RESIDUAL * np.abs(residual))
        curvature = np.maximum(curvature, _FLOOR_BY_LARGEST * (curvature.max() or 1.0))
        scales = np.sqrt(curvature)
        return Model(scales, scales * (scores - self.offset) + residual / scales)

    def line_search(self, start: Iterate, target: Iterate) -> Iterate:
        """Step to `target`, halving the step while it raises the objective.

        A full step keeps the exact zeros of `target`.
        """
        limit = self.value(start) * (1 + _ROUNDOFF)
        for _ in range(_HALVINGS):
            if self.value(target) <= limit:
                return target
            target = Iterate((start.w + target.w) / 2, (start.scores + target.scores) / 2)
        return start


def polish(objective: Objective, w: Floats) -> Floats:
    """Finish a nearly optimal w by the penalty's own polishing. X has no blank column."""
    current = objective.at(w)
    for _ in range(_POLISHING_STEPS):
        scales, b = objective.model(current.scores)
        A = scales[:, None] * objective.X
        target = objective.penalty.polish(A, b, current.w, objective.lam)
        if np.linalg.norm(A @ (target - current.w)) <= _CONVERGED * np.linalg.norm(A @ target):
            return target
        current = objective.line_search(current, objective.at(target))
    return current.w
