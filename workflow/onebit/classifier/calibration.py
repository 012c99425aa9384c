"""A temperature and a noise floor, fitted by likelihood to held-out scores.

The labels are taken to be right but for a share `floor`, which were drawn from all k classes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from onebit.classifier.problem import exponentials, softmax
from onebit.common.arrays import Floats, Integers

_MOST_SCORES = 2**17
_LOWEST_FLOOR, _HIGHEST_FLOOR, _FLOOR_STEPS = 1e-5, 0.95, 30
# Without a small cost, data that is perfectly separated would get infinitely confident scores.
_SHARPNESS_COST = 0.02


class Calibration(NamedTuple):
    """Probabilities are softmax(sharpness·scores). `loss` is the labels' mean log loss."""

    sharpness: float
    floor: float
    loss: float

    def label_chances(self, scores: NDArray, labels: Integers) -> Floats:
        """The chance, by the features alone, that each row is of the class that its label says."""
        return softmax(np.float32(self.sharpness) * scores)[labels, np.arange(len(labels))]

    def doubt(self, scores: NDArray, labels: Integers) -> Floats:
        """The chance that each label is wrong, given the features and the label itself."""
        own, stray = self.label_chances(scores, labels).astype(float), self.floor / len(scores)
        # With no sign of noise the doubts are tiny, but still put the rows in order.
        stray = max(stray, 1e-9)
        return stray * (1 - own) / ((1 - self.floor) * own + stray)


def calibrate(scores: NDArray, labels: Integers, most: int = _MOST_SCORES) -> Calibration:
    """`scores` is (k, rows), of which an even sample is used."""
    k, step = len(scores), max(1, min(scores.size // most, len(labels) // 2000))
    # Measured from each row's best score, once for every sharpness that is tried.
    behind = np.ascontiguousarray(scores[:, ::step] - scores[:, ::step].max(axis=0))
    labels = labels[::step]
    own_behind, spread = behind[labels, np.arange(len(labels))], -np.median(behind.mean(axis=0))
    spread, tried = float(spread) or 1.0, list[Calibration]()

    def loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness) / spread
        own, everyone = (exponentials(np.float32(sharpness) * s) for s in (own_behind, behind))
        own = (own / everyone.sum(axis=0)).astype(float)
        floor = _best_floor(own, k, tried[-1].floor if tried else 0.1)
        total = -np.log((1 - floor) * own + floor / k).sum() + _SHARPNESS_COST * sharpness * spread
        tried.append(Calibration(float(sharpness), floor, total / len(labels)))
        return tried[-1].loss

    minimize_scalar(loss, bounds=(-3, 5), method="bounded", options={"xatol": 0.05})
    return min(tried, key=lambda calibration: calibration.loss)


def _best_floor(own: Floats, k: int, floor: float) -> float:
    """From a guess, by Newton's method within a bracket. The likelihood is concave in the floor."""
    low, high, gain = 0.0, 1.0, 1 / k - own
    for _ in range(_FLOOR_STEPS):
        floor = min(max(floor, _LOWEST_FLOOR), _HIGHEST_FLOOR)
        slopes = gain / (own + floor * gain)
        slope = float(slopes.sum())
        low, high = (floor, high) if slope > 0 else (low, floor)
        if high == _LOWEST_FLOOR or low == _HIGHEST_FLOOR:
            return low
        # The root of floor × slope, which unlike the slope is nearly straight close to zero.
        fall = floor * float(slopes @ slopes) - slope
        target = floor * (1 + slope / fall) if fall > 0 else high
        if abs(target - floor) < 0.03 * floor and low <= target <= high:
            return min(target, _HIGHEST_FLOOR)
        fallback = (low + high) / 2 if low else _LOWEST_FLOOR
        floor = target if low < target < high else fallback
    return floor
