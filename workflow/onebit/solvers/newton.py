"""Proximal Newton steps, which reduce any smooth loss to a few weighted least-squares problems."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Objective:
    """Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w), for one class and one λ."""

    X: Floats
    y: Floats
    offset: float
    loss: Loss
    penalty: Penalty
    lam: float

    def scores(self, w: Floats) -> Floats:
        return self.X @ w + self.offset

    def value(self, w: Floats, scores: Floats) -> float:
        fit = self.loss.value(scores, self.y).sum()
        return float(fit + self.lam * self.penalty.value(w[:, None])[0])

    def row_weights(self, scores: Floats, residual: Floats) -> Floats:
        """Each row's curvature, kept positive so that a Newton step is finite."""
        weights = self.loss.curvature(scores, self.y)
        weights = np.maximum(weights, _FLOOR_BY_RESIDUAL * np.abs(residual))
        return np.maximum(weights, _FLOOR_BY_LARGEST * (weights.max() or 1.0))

    def least_squares_model(self, w: Floats) -> tuple[Floats, Floats]:
        """A and b such that ‖Av − b‖² matches the loss to second order at v = w."""
        scores = self.scores(w)
        residual = self.loss.residual(scores, self.y)
        roots = np.sqrt(self.row_weights(scores, residual))
        A = roots[:, None] * self.X
        return A, A @ w + residual / roots

    def line_search(self, w: Floats, scores: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Step from w to `target`, halving the step while it raises the objective.

        Return the new weights and their scores. A full step keeps the exact zeros of `target`.
        """
        limit = self.value(w, scores) * (1 + _ROUNDOFF)
        target_scores = self.scores(target)
        for _ in range(_HALVINGS):
            if self.value(target, target_scores) <= limit:
                return target, target_scores
            target = (w + target) / 2
            target_scores = (scores + target_scores) / 2
        return w, scores


def polish(objective: Objective, w: Floats) -> Floats:
    """Finish a nearly optimal w by the penalty's own polishing. X has no blank column."""
    scores = objective.scores(w)
    for _ in range(_POLISHING_STEPS):
        A, b = objective.least_squares_model(w)
        target = objective.penalty.polish(A, b, w, objective.lam)
        step = np.linalg.norm(A @ (target - w))
        if step <= _CONVERGED * np.linalg.norm(A @ w):
            return target
        w, scores = objective.line_search(w, scores, target)
    return w
