"""A temperature and a noise floor, fitted by likelihood to held-out scores.

The labels are taken to be right but for a share `floor`, which were drawn from all k classes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from onebit.classifier.training.problem import clipped_exp, softmax
from onebit.common.arrays import Floats, Integers

# Larger sets of scores are sampled down to about this many, but to no fewer rows than this.
_SAMPLE_SCORES = 2**17
_LEAST_SAMPLE_ROWS = 2000
_LOWEST_FLOOR = 1e-5
_HIGHEST_FLOOR = 0.95
_NEWTON_STEPS = 30
# Without a small cost, data that is perfectly separated would get infinitely confident scores.
_CONFIDENCE_COST = 0.02


class Calibration(NamedTuple):
    """Probabilities are softmax(inverse_temperature·scores). `loss` is the mean log loss."""

    inverse_temperature: float
    floor: float
    loss: float

    def doubt(self, scores: NDArray, labels: Integers) -> Floats:
        """The chance that each label is wrong, given the features and the label itself."""
        calibrated = np.float32(self.inverse_temperature) * scores
        p = label_probabilities(calibrated, labels).astype(float)
        # Keep the noise above 0, so that the doubts still rank the rows where none was found.
        noise = max(self.floor / len(scores), 1e-9)
        return noise * (1 - p) / ((1 - self.floor) * p + noise)


def label_probabilities(scores: NDArray, labels: Integers) -> NDArray:
    """The probability that softmax gives each row's label. It overwrites `scores` (k, rows)."""
    return softmax(scores)[labels, np.arange(len(labels))]


def calibrate(scores: NDArray, labels: Integers) -> Calibration:
    """Search for the temperature, with the best floor for each. `scores` is (k, rows)."""
    k = len(scores)
    step = max(1, min(scores.size // _SAMPLE_SCORES, len(labels) // _LEAST_SAMPLE_ROWS))
    scores = scores[:, ::step]
    labels = labels[::step]

    # Subtract each row's largest score here, so that it is not done for every temperature.
    shifted = np.ascontiguousarray(scores - scores.max(axis=0))
    at_label = shifted[labels, np.arange(len(labels))]
    # The search is relative to the scores' typical spread, so one range suits every model.
    spread = float(-np.median(shifted.mean(axis=0))) or 1.0
    tried: list[Calibration] = []

    def loss(log_factor: float) -> float:
        inverse_temperature = np.exp(log_factor) / spread
        factor = np.float32(inverse_temperature)
        p = clipped_exp(factor * at_label) / clipped_exp(factor * shifted).sum(axis=0)
        p = p.astype(float)
        guess = tried[-1].floor if tried else 0.1
        floor = _best_floor(p, k, guess)
        total = -np.log((1 - floor) * p + floor / k).sum()
        total += _CONFIDENCE_COST * inverse_temperature * spread
        tried.append(Calibration(float(inverse_temperature), floor, total / len(labels)))
        return tried[-1].loss

    minimize_scalar(loss, bounds=(-3, 5), method="bounded", options={"xatol": 0.05})
    return min(tried, key=lambda calibration: calibration.loss)


def _best_floor(p: Floats, k: int, guess: float) -> float:
    """The likeliest floor, where the model gives the labels the probabilities p.

    The log likelihood is concave in the floor, so the sign of its slope narrows a bracket. Newton's
    method takes the steps, and bisection replaces any step that leaves the bracket.
    """
    low, high = 0.0, 1.0
    gain = 1 / k - p
    floor = guess
    for _ in range(_NEWTON_STEPS):
        floor = min(max(floor, _LOWEST_FLOOR), _HIGHEST_FLOOR)
        slopes = gain / (p + floor * gain)
        slope = float(slopes.sum())
        if slope > 0:
            low = floor
        else:
            high = floor
        if high == _LOWEST_FLOOR or low == _HIGHEST_FLOOR:
            return low

        # Seek the root of floor × slope, which unlike the slope is nearly straight close to zero.
        # `fall` is minus its derivative.
        fall = floor * float(slopes @ slopes) - slope
        target = floor * (1 + slope / fall) if fall > 0 else high
        if abs(target - floor) < 0.03 * floor and low <= target <= high:
            return min(target, _HIGHEST_FLOOR)
        if low < target < high:
            floor = target
        elif low > 0:
            floor = (low + high) / 2
        else:
            floor = _LOWEST_FLOOR
    return floor
