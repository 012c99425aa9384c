"""Which training labels look wrong, by the scores of models that have not seen their rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.calibration import calibrate
from onebit.common.arrays import Floats, Integers, Labels


@dataclass(frozen=True)
class LabelCheck:
    """The share of wrong labels, and each label's chance of being wrong."""

    noise: float
    doubt: Floats

    @property
    def doubtful(self) -> Integers:
        """The rows whose label is more likely wrong than right, the surest first."""
        return np.argsort(-self.doubt, kind="stable")[: np.count_nonzero(self.doubt > 0.5)]


def check_labels(scores: NDArray, labels: Labels) -> LabelCheck:
    """`scores` is (k, rows)."""
    k, n = scores.shape
    calibration = calibrate(scores, labels)
    # The likelihood counts a linear model's own mistakes as noise. Its surest rows have fewest.
    second, first = np.partition(scores, k - 2, axis=0)[-2:]
    count = max(n // 10, min(n // 4, 500)) + 1
    surest = np.argsort(second - first)[:count]
    wrong = float(np.mean(scores[:, surest].argmax(axis=0) != labels[surest]))
    ceiling = wrong + math.sqrt(max(wrong * (1 - wrong), 1 / count) / count)
    noise = min(calibration.floor * (k - 1) / k, ceiling)
    capped = calibration._replace(floor=noise * k / (k - 1))
    return LabelCheck(noise, capped.doubt(scores, labels))
