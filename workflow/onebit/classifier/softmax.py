"""Softmax regression with a noise floor and a ridge penalty, by L-BFGS in single precision.

With a floor the loss is not convex, so its minimisers have no certificate.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property

import numpy as np

from onebit.classifier.problem import Problem, Singles, Stack

_MOST_FEATURES_TO_WHITEN, _ROWS_TO_WHITEN = 2100, 20_000
_CURVATURE = 0.05  # of the loss, on a typical row
_MEMORY, _STEPS = 8, 40


class Softmax:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def _spectrum(self) -> tuple[Singles, Singles | None]:
        """The eigenvalues and eigenvectors of the features' second moments, if they are few."""
        problem = self.problem
        if problem.d > _MOST_FEATURES_TO_WHITEN or problem.shift is not None:
            return np.ones(problem.d, np.float32), None
        Z = problem.Z[:: problem.n // _ROWS_TO_WHITEN + 1]
        values, vectors = np.linalg.eigh(Z.T @ Z / np.float32(len(Z)))
        return values.clip(0), vectors

    def start(self) -> Stack:
        problem = self.problem
        shape = problem.folds + 1, problem.k
        shares = np.log(np.bincount(problem.labels, minlength=problem.k) + 0.5) * problem.intercept
        b = np.broadcast_to(shares - shares.mean(), shape).astype(np.float32)
        return Stack(np.zeros((*shape, problem.d), np.float32), b)

    def solve(self, start: Stack, alpha: float, floor: float, tolerance: float = 1e-3) -> Stack:
        """Minimise each model's mean loss plus α‖W‖²/2."""
        problem, (values, vectors) = self.problem, self._spectrum
        scale = 1 / (_CURVATURE * values + np.float32(alpha + 1e-6))

        def unpack(x: Singles) -> Stack:
            W, b = np.split(x, [start.W.size])
            return Stack(W.reshape(start.W.shape), b.reshape(start.b.shape))

        def objective(x: Singles) -> tuple[float, Singles]:
            stack, value, gradient = unpack(x), 0.0, np.zeros_like(x)
            total = unpack(gradient)
            for rows in problem.chunks():
                loss, part = problem.loss(stack, floor, rows)
                value += loss
                total.W[...] += part.W
                total.b[...] += part.b
            gradient /= problem.n
            total.W[...] += np.float32(alpha) * stack.W
            return value / problem.n + alpha / 2 * float(np.vdot(stack.W, stack.W)), gradient

        def precondition(x: Singles) -> Singles:
            stack = unpack(x)
            W = stack.W.reshape(-1, problem.d)
            W = W * scale if vectors is None else W @ vectors * scale @ vectors.T
            return np.concatenate([W.ravel(), stack.b.ravel() / np.float32(_CURVATURE)])

        x = np.concatenate([start.W.ravel(), start.b.ravel()])
        return unpack(_lbfgs(objective, precondition, x, tolerance))


def _lbfgs(
    objective: Callable[[Singles], tuple[float, Singles]],
    precondition: Callable[[Singles], Singles],
    x: Singles,
    tolerance: float,
) -> Singles:
    """It stops once its last step and its next would lower the value by less than this share."""
    value, gradient = objective(x)
    # Each pair holds a step s, the change y of the gradient, y preconditioned, and sᵀy.
    pairs, length, gained = deque[tuple[Singles, Singles, Singles, float]](maxlen=_MEMORY), 0.3, 0.0
    scaled = precondition(gradient)
    for count in range(_STEPS):
        descent, step, weights = -gradient, -scaled, []
        for s, y, scaled_y, curvature in reversed(pairs):
            weights.append(float(s @ descent) / curvature)
            descent -= weights[-1] * y
            step -= weights[-1] * scaled_y
        step *= length
        for (s, y, _, curvature), weight in zip(pairs, reversed(weights), strict=True):
            step += (weight - float(y @ step) / curvature) * s
        if count > 1 and gained - float(gradient @ step) / 2 < tolerance * value:
            return x + step
        for _ in range(12):
            new_value, new_gradient = objective(x + step)
            if new_value <= value + 1e-4 * float(gradient @ step):
                break
            step *= 0.3
        else:
            break
        change, new_scaled = new_gradient - gradient, precondition(new_gradient)
        scaled_change = new_scaled - scaled
        curvature, size = float(step @ change), float(change @ scaled_change)
        if curvature > 1e-12 and size > 0:
            pairs.append((step, change, scaled_change, curvature))
            length = curvature / size
        x, gradient, scaled = x + step, new_gradient, new_scaled
        gained, value = value - new_value, new_value
    return x
