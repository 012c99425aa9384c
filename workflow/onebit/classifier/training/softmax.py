"""Softmax regression with a noise floor and a ridge penalty.

With a floor the loss is not convex, so its minimisers have no certificate.
"""

from functools import cached_property

import numpy as np

from onebit.classifier.training import lbfgs
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import Float32s, Stack

_MOST_FEATURES_TO_WHITEN = 2100
_ROWS_TO_WHITEN = 20_000
_CURVATURE = 0.05  # of the loss in a score, on a typical row


class Softmax:
    """The optimiser sees all the weights and biases of a stack as one vector x."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def start(self) -> Stack:
        """No weights, and biases that give each class its share of the labels."""
        problem = self.problem
        models = problem.folds + 1
        W = np.zeros((models, problem.k, problem.d), np.float32)
        b = np.zeros((models, problem.k), np.float32)
        if problem.intercept:
            log_counts = np.log(np.bincount(problem.labels, minlength=problem.k) + 0.5)
            b[:] = log_counts - log_counts.mean()
        return Stack(W, b)

    def solve(self, start: Stack, alpha: float, floor: float, tolerance: float = 1e-3) -> Stack:
        """Minimise each model's mean loss plus α‖W‖²/2."""
        solution = lbfgs.minimise(
            lambda x: self._objective(x, alpha, floor),
            lambda x: self._precondition(x, alpha),
            _flatten(start),
            tolerance,
        )
        return self._unflatten(solution)

    def _objective(self, x: Float32s, alpha: float, floor: float) -> tuple[float, Float32s]:
        problem = self.problem
        stack = self._unflatten(x)
        loss = 0.0
        gradient = np.zeros_like(x)
        views = self._unflatten(gradient)
        for rows in problem.chunks():
            chunk_loss, chunk_gradient = problem.loss(stack, floor, rows)
            loss += chunk_loss
            views.W[...] += chunk_gradient.W
            views.b[...] += chunk_gradient.b
        gradient /= problem.n
        views.W[...] += np.float32(alpha) * stack.W
        penalty = alpha / 2 * float(np.vdot(stack.W, stack.W))
        return loss / problem.n + penalty, gradient

    def _precondition(self, x: Float32s, alpha: float) -> Float32s:
        """Multiply by the inverse of the Hessian that the same curvature on every row gives."""
        eigenvalues, eigenvectors = self._spectrum
        inverse = 1 / (_CURVATURE * eigenvalues + np.float32(alpha + 1e-6))
        stack = self._unflatten(x)
        W = stack.W.reshape(-1, self.problem.d)
        W = W * inverse if eigenvectors is None else (W @ eigenvectors * inverse) @ eigenvectors.T
        return _flatten(Stack(W, stack.b / np.float32(_CURVATURE)))

    @cached_property
    def _spectrum(self) -> tuple[Float32s, Float32s | None]:
        """The eigenvalues and eigenvectors of the features' second moments.

        For many features, or sparse ones, those cost too much, and the identity stands in.
        """
        problem = self.problem
        if problem.d > _MOST_FEATURES_TO_WHITEN or problem.shift is not None:
            return np.ones(problem.d, np.float32), None
        Z = problem.Z[:: problem.n // _ROWS_TO_WHITEN + 1]
        eigenvalues, eigenvectors = np.linalg.eigh(Z.T @ Z / np.float32(len(Z)))
        return eigenvalues.clip(0), eigenvectors

    def _unflatten(self, x: Float32s) -> Stack:
        """Views of x, so that writing to them changes it."""
        k = self.problem.k
        d = self.problem.d
        models = len(x) // (k * (d + 1))
        W, b = np.split(x, [models * k * d])
        return Stack(W.reshape(models, k, d), b.reshape(models, k))


def _flatten(stack: Stack) -> Float32s:
    return np.concatenate([stack.W.ravel(), stack.b.ravel()])
