"""Judges a stack of models by the rows that its folds have held out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.calibration import Calibration, calibrate
from onebit.classifier.problem import Problem, Stack, softmax
from onebit.common.arrays import Floats

_SHARPER = 4  # so sharpened, the chance of a wrong class is a count of errors with less noise
_TOLERANCE = 0.005
# Where errors are rare, half a point would be many times as many.
_RELATIVE_TOLERANCE = 0.25
_LEAST_TOLERANCE = 2e-4
_FAR_BEHIND = 0.03


@dataclass(frozen=True)
class Verdict:
    """`losses` has each held-out row's smoothed error, weighted; `hits` each class's right rows."""

    calibration: Calibration
    losses: Floats
    error: float
    hits: NDArray

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def keeps_classes_of(self, other: "Verdict") -> bool:
        """Whether every class that `other` finds is found at least half as often."""
        return bool(np.all((2 * self.hits >= other.hits) | (other.hits < 2)))

    def beats(self, other: "Verdict", margin: float) -> bool:
        if self.keeps_classes_of(other):
            return self.loss < other.loss - margin
        return self.loss < other.loss - 10 * _TOLERANCE

    def is_far_behind(self, best: "Verdict") -> bool:
        return self.loss - best.loss > _FAR_BEHIND * (1 - best.calibration.floor)

    def is_as_good_as(self, best: "Verdict") -> bool:
        """Within the tolerance, or twice that if chance can explain it; and no class is lost."""
        tolerance = min(_TOLERANCE, _LEAST_TOLERANCE + _RELATIVE_TOLERANCE * best.loss)
        # Wrong labels hide a share of any difference.
        change = (self.losses - best.losses) / (1 - best.calibration.floor)
        chance = min(change.std() / np.sqrt(len(change)), tolerance)
        return change.mean() <= tolerance + chance and self.keeps_classes_of(best)


def judge(problem: Problem, stack: Stack, class_weights: Floats) -> Verdict:
    """Class weights multiply the calibrated probabilities, as Bayes's rule says."""
    scores, labels = problem.held_out_scores(stack), problem.labels[problem.held_out]
    calibration = calibrate(scores, labels)
    scores = (
        np.float32(calibration.sharpness) * scores
        + np.log(class_weights, dtype=np.float32)[:, None]
    )
    right = scores.argmax(axis=0) == labels
    weights = class_weights[labels] / class_weights[labels].mean()
    losses = weights * (1 - softmax(_SHARPER * scores)[labels, np.arange(len(labels))])
    hits = np.bincount(labels, right, problem.k)
    return Verdict(calibration, losses, float(np.mean(~right)), hits)
