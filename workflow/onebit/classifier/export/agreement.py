"""How closely the integer header's answers match the model's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onebit.classifier.export.integer_model import IntegerModel
from onebit.common.arrays import Floats

_RANDOM_ROWS = 2000
_MOST_RANDOM_VALUES = 10**7
_GAP_SHARE = 0.1


@dataclass(frozen=True)
class Agreement:
    """Of so many `rows`, the `same` get the model's answer. Differences are in its scores."""

    rows: int
    same: int
    median_difference: float
    largest_difference: float

    @classmethod
    def on(cls, integer: IntegerModel, X: Any) -> Self:
        """X has the model's features, with NaN for a gap."""
        wanted = integer.model.scores(X)
        scores = integer.scores(integer.inputs.quantise(X))
        same = np.sum(scores.argmax(axis=1) == wanted.argmax(axis=1))
        differences = np.abs(scores * integer.score_step - wanted).max(axis=1)
        return cls(len(wanted), int(same), float(np.median(differences)), float(differences.max()))

    def describe(self, rows: str) -> str:
        """`rows` says which they were."""
        return (
            f"It gives the model's answer for {self.same:,} of {self.rows:,} {rows}.\n"
            f"A row's scores are typically off by {self.median_difference:.2g}, "
            f"and at most by {self.largest_difference:.2g}.\n"
        )


def random_rows(integer: IntegerModel) -> Floats:
    """Each feature is uniform over its training range, and has gaps if it had any."""
    inputs = integer.inputs
    d = len(integer.model.features)
    rng = np.random.default_rng(0)
    count = min(_RANDOM_ROWS, _MOST_RANDOM_VALUES // d + 1)
    q = inputs.centre[:d] + inputs.radius[:d] * rng.uniform(-1, 1, (count, d))
    X = integer.offsets + integer.steps * np.where(inputs.whole[:d], np.rint(q), q)
    for j in integer.model.encoding.flagged:
        X[rng.random(count) < _GAP_SHARE, j] = np.nan
    return X
