"""Validates a stack of models on the rows that its folds have held out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.calibration import Calibrated
from onebit.classifier.training.problem import Problem, softmax
from onebit.classifier.training.weights import Float32s, Stack
from onebit.common.arrays import Floats
from onebit.labels.calibration import Calibration

# A row's smoothed error is the probability of the wrong classes, at a temperature this many times
# lower than the calibrated one. Its mean is close to the error rate, but varies less.
_COOLING = 4
_TOLERANCE = 0.005
# Where errors are rare, half a point would multiply them, so the tolerance is relative there.
_RELATIVE_TOLERANCE = 0.25
_LEAST_TOLERANCE = 2e-4
_MARGIN_TO_LOSE_A_CLASS = 10 * _TOLERANCE
_FAR_BEHIND = 0.03


@dataclass(frozen=True)
class Validation:
    """The mean of `losses` estimates the smoothed and weighted error on the rows' true classes.

    `error` is the share of answers that differ from the labels. `hits` counts those that do not,
    for each label.
    """

    calibration: Calibrated
    losses: Floats
    error: float
    hits: NDArray

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def keeps_classes_of(self, other: Validation) -> bool:
        """Whether every class that `other` finds twice or more is found at least half as often."""
        return bool(np.all((2 * self.hits >= other.hits) | (other.hits < 2)))

    def beats(self, other: Validation, margin: float) -> bool:
        if not self.keeps_classes_of(other):
            margin = _MARGIN_TO_LOSE_A_CLASS
        return self.loss < other.loss - margin

    def is_far_behind(self, best: Validation) -> bool:
        return self.loss - best.loss > _FAR_BEHIND

    def is_as_good_as(self, best: Validation) -> bool:
        """Within the tolerance, or twice that if chance can explain it; and no class is lost."""
        tolerance = min(_TOLERANCE, _LEAST_TOLERANCE + _RELATIVE_TOLERANCE * best.error)
        change = self.losses - best.losses
        standard_error = change.std() / np.sqrt(len(change))
        allowed = tolerance + min(standard_error, tolerance)
        return bool(change.mean() <= allowed) and self.keeps_classes_of(best)


@dataclass(frozen=True)
class Validator:
    """Judges models on the held-out rows of a problem, as the dense model sees those rows.

    `posterior` (k, n) has each row's chances of its true class, given its label and its held-out
    scores. Where there is no `noise` it is the labels. Plain agreement with wrong labels would
    reward a model for repeating them, and would vary far more.

    Calibrated scores are multiplied by `confidence` before the class weights are added.
    """

    problem: Problem
    noise: Calibration
    posterior: Float32s
    confidence: float
    class_weights: Floats

    def on_folds(self, folds: int) -> Validator:
        """For only the first folds."""
        return replace(self, problem=replace(self.problem, folds=folds))

    def with_view_of(self, other: Validator) -> Validator:
        """To compare models of different features: on the folds that both have, by both posteriors.

        A posterior favours the models that learnt from its own dense model.
        """
        folds = min(self.problem.folds, other.problem.folds)
        return replace(self.on_folds(folds), posterior=(self.posterior + other.posterior) / 2)

    def __call__(self, stack: Stack) -> Validation:
        problem = self.problem
        scores = problem.held_out_scores(stack)
        calibration = self._calibrate(scores)
        logits = self.confidence * calibration.logits(scores)
        # Class weights multiply the probabilities, as Bayes's rule says.
        logits += np.log(self.class_weights, dtype=np.float32)[:, None]

        labels = problem.calibrator.labels
        right = logits.argmax(axis=0) == labels
        missed = 1 - softmax(_COOLING / self.confidence * logits)
        return Validation(
            calibration,
            losses=np.einsum("kn,kn->n", missed, self._costs),
            error=float(np.average(~right, weights=problem.calibrator.weights)),
            hits=np.bincount(labels, right, problem.k),
        )

    def _calibrate(self, scores: Float32s) -> Calibrated:
        calibrator = self.problem.calibrator
        if not np.ptp(self.class_weights):
            return calibrator.with_known_noise(self.noise, scores)
        label_weights = self.problem.label_weights(self.class_weights)
        return calibrator.with_label_weights(self.noise, label_weights, scores)

    @cached_property
    def _costs(self) -> Floats:
        """(k, held-out rows): the expected cost of not answering each class."""
        costs = self.posterior[:, self.problem.held_out] * self.class_weights[:, None]
        costs *= self.problem.calibrator.weights
        return costs / costs.sum(axis=0).mean()
