"""Validates a stack of models on the rows that its folds have held out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.calibration import Calibration, calibrate, label_probabilities
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import Stack
from onebit.common.arrays import Floats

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
    """`losses` has each held-out row's smoothed error, times the weight of its class.

    `error` is the plain error rate, and `hits` counts each class's rows that were answered right.
    """

    calibration: Calibration
    losses: Floats
    error: float
    hits: NDArray

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def keeps_classes_of(self, other: "Validation") -> bool:
        """Whether every class that `other` finds twice or more is found at least half as often."""
        return bool(np.all((2 * self.hits >= other.hits) | (other.hits < 2)))

    def beats(self, other: "Validation", margin: float) -> bool:
        if not self.keeps_classes_of(other):
            margin = _MARGIN_TO_LOSE_A_CLASS
        return self.loss < other.loss - margin

    def is_far_behind(self, best: "Validation") -> bool:
        return self.loss - best.loss > _FAR_BEHIND * (1 - best.calibration.floor)

    def is_as_good_as(self, best: "Validation") -> bool:
        """Within the tolerance, or twice that if chance can explain it; and no class is lost."""
        tolerance = min(_TOLERANCE, _LEAST_TOLERANCE + _RELATIVE_TOLERANCE * best.loss)
        # Rows with random labels show no difference between models, so scale up the others'.
        change = (self.losses - best.losses) / (1 - best.calibration.floor)
        standard_error = change.std() / np.sqrt(len(change))
        allowed = tolerance + min(standard_error, tolerance)
        return change.mean() <= allowed and self.keeps_classes_of(best)


def validate(problem: Problem, stack: Stack, class_weights: Floats) -> Validation:
    """Class weights multiply the calibrated probabilities, as Bayes's rule says."""
    scores = problem.held_out_scores(stack)
    labels = problem.labels[problem.held_out]
    calibration = calibrate(scores, labels)
    scores *= np.float32(calibration.inverse_temperature)
    scores += np.log(class_weights, dtype=np.float32)[:, None]

    right = scores.argmax(axis=0) == labels
    smoothed_errors = 1 - label_probabilities(_COOLING * scores, labels)
    row_weights = class_weights[labels] / class_weights[labels].mean()
    return Validation(
        calibration,
        losses=row_weights * smoothed_errors,
        error=float(np.mean(~right)),
        hits=np.bincount(labels, right, problem.k),
    )
