"""A temperature and a noise floor, fitted by likelihood to held-out scores.

The labels are taken to be right but for a share `floor`, which were drawn from all k classes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar

from onebit.classifier.problem import softmax
from onebit.common.arrays import Floats, Integers

_MOST_SCORES = 2**17
_HIGHEST_FLOOR = 0.95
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
    scores, labels = np.ascontiguousarray(scores[:, ::step]), labels[::step]
    spread = float(np.median(scores.max(axis=0) - scores.mean(axis=0))) or 1.0
    tried = []

    def loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness) / spread
        own = Calibration(sharpness, 0, 0).label_chances(scores, labels).astype(float)
        floor = _best_floor(own, k)
        total = -np.log((1 - floor) * own + floor / k).sum() + _SHARPNESS_COST * sharpness * spread
        tried.append(Calibration(float(sharpness), floor, total / len(labels)))
        return tried[-1].loss

    minimize_scalar(loss, bounds=(-3, 5), method="bounded", options={"xatol": 0.05})
    return min(tried, key=lambda calibration: calibration.loss)


def _best_floor(own: Floats, k: int) -> float:
    """The likelihood is concave in the floor."""

    def slope(floor: float) -> float:
        return float(np.sum((1 / k - own) / ((1 - floor) * own + floor / k)))

    if slope(1e-5) <= 0 or slope(_HIGHEST_FLOOR) >= 0:
        return 0.0 if slope(1e-5) <= 0 else _HIGHEST_FLOOR
    return float(brentq(slope, 1e-5, _HIGHEST_FLOOR, xtol=1e-3))
