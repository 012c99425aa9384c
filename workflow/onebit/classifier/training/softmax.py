"""Softmax regression with a ridge penalty, on labels that may be wrong.

With wrong labels the loss is not convex, so its minimisers have no certificate.
"""

import math
from dataclasses import dataclass

import numpy as np

from onebit.classifier.training import lbfgs
from onebit.classifier.training.problem import Problem, clipped_exp
from onebit.classifier.training.weights import FINAL, Float32s, Stack
from onebit.common.arrays import Floats, Labels

_CURVATURE = 0.05  # of the loss in a score, on a typical row


@dataclass(frozen=True)
class LabelLoss:
    """−log (pT)[label]. With the identity as T, it is the loss of logistic regression."""

    labels: Labels
    transition: Floats

    def __call__(self, scores: Float32s, weights: Float32s, rows: slice) -> tuple[float, Float32s]:
        """The weighted sum over models and these rows, and its slopes in their scores.

        The slopes are p minus the posterior. They overwrite the scores (models, k, rows).
        """
        columns = self.transition.astype(np.float32).take(self.labels[rows], axis=1)
        scores -= scores.max(axis=1, keepdims=True)
        odds = clipped_exp(scores)
        total = odds.sum(axis=1)
        joint = odds * columns
        explained = joint.sum(axis=1)
        loss = float(np.sum(weights * np.log(total / explained), dtype=float))
        odds *= (weights / total)[:, None]
        joint *= (weights / explained)[:, None]
        odds -= joint
        return loss, odds


class Softmax:
    """The optimiser sees all the weights and biases of a stack as one vector x."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def start(self) -> Stack:
        """No weights, and biases that give each class its share of the labels."""
        problem = self.problem
        models = problem.folds + 1
        W = np.zeros((models, *problem.weight_shape), np.float32)
        b = np.zeros((models, problem.k), np.float32)
        if problem.intercept:
            log_counts = np.log(
                np.bincount(problem.labels, problem.training[FINAL], problem.k) + 0.5
            )
            b[:] = log_counts - log_counts.mean()
        return Stack(W, b)

    def solve(
        self,
        start: Stack,
        alpha: float,
        loss: LabelLoss,
        relevance: Float32s | float = 1.0,
        tolerance: float = 1e-3,
    ) -> Stack:
        """Minimise each model's mean loss plus α‖W/relevance‖²/2.

        `relevance` may have a value for each model and feature, as (models, 1, d).
        """
        penalties = np.asarray(alpha / relevance**2, np.float32)
        solution = lbfgs.minimise(
            lambda x: self._objective(x, penalties, loss),
            lambda x: self._precondition(x, alpha, relevance),
            _flatten(start),
            tolerance,
        )
        return self._unflatten(solution)

    def _objective(
        self, x: Float32s, penalties: Float32s, loss: LabelLoss
    ) -> tuple[float, Float32s]:
        problem = self.problem
        stack = self._unflatten(x)
        total = 0.0
        gradient = np.zeros_like(x)
        views = self._unflatten(gradient)
        for rows in problem.chunks():
            Z = problem.Z[rows]
            chunk_loss, slopes = loss(problem.scores(stack, Z), problem.training[:, rows], rows)
            chunk_gradient = problem.gradient(slopes, Z)
            total += chunk_loss
            views.W[...] += chunk_gradient.W
            views.b[...] += chunk_gradient.b
        gradient /= problem.n
        pull = penalties * stack.W
        views.W[...] += pull
        return total / problem.n + float(np.vdot(pull, stack.W)) / 2, gradient

    def _precondition(self, x: Float32s, alpha: float, relevance: Float32s | float) -> Float32s:
        """Multiply by the inverse of the Hessian that the same curvature on every row gives."""
        eigenvalues, eigenvectors = self.problem.spectrum
        inverse = 1 / (_CURVATURE * eigenvalues + np.float32(alpha + 1e-6))
        stack = self._unflatten(x)
        W = (stack.W * relevance).reshape(-1, len(eigenvalues))
        W = W * inverse if eigenvectors is None else (W @ eigenvectors * inverse) @ eigenvectors.T
        W = W.reshape(stack.W.shape) * relevance
        return _flatten(Stack(W, stack.b / np.float32(_CURVATURE)))

    def _unflatten(self, x: Float32s) -> Stack:
        """Views of x, so that writing to them changes it."""
        k = self.problem.k
        shape = self.problem.weight_shape
        models = len(x) // (math.prod(shape) + k)
        W, b = np.split(x, [-models * k])
        return Stack(W.reshape(models, *shape), b.reshape(models, k))


def _flatten(stack: Stack) -> Float32s:
    return np.concatenate([stack.W.ravel(), stack.b.ravel()])
