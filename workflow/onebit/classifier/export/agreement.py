"""How closely the integer header's answers match the model's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from onebit.classifier.export.integer_model import IntegerModel

_RANDOM_ROWS = 2000
_MOST_RANDOM_VALUES = 10**7
_BATCH = 1024  # rows
_GAP_SHARE = 0.1
_SPARSE_FEATURES = 20  # in a random sparse row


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
        # A narrow model quantises sparse rows as dense ones, so it gets a few at a time.
        batches = (X[start : start + _BATCH] for start in range(0, X.shape[0], _BATCH))
        scores = np.vstack([integer.scores(integer.inputs.quantise(batch)) for batch in batches])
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


def random_rows(integer: IntegerModel) -> Any:
    """Each feature is uniform over its training range, and has gaps if it had any."""
    inputs = integer.inputs
    d = integer.model.feature_count
    rng = np.random.default_rng(0)
    if integer.model.takes_sparse_rows:
        return _random_sparse_rows(integer, rng)
    count = min(_RANDOM_ROWS, _MOST_RANDOM_VALUES // d + 1)
    q = inputs.centre[:d] + inputs.radius[:d] * rng.uniform(-1, 1, (count, d))
    X = integer.offsets + integer.steps * np.where(inputs.whole[:d], np.rint(q), q)
    for j in integer.model.arrays.get("flagged", ()):
        X[rng.random(count) < _GAP_SHARE, j] = np.nan
    return X


def _random_sparse_rows(integer: IntegerModel, rng: np.random.Generator) -> Any:
    """Each has a few of the features that have weights."""
    ranges = integer.ranges
    count = min(_SPARSE_FEATURES, len(ranges.positions))
    chosen = np.ravel(
        [rng.choice(len(ranges.positions), count, replace=False) for _ in range(_RANDOM_ROWS)]
    )
    values = rng.uniform(ranges.low[chosen], ranges.high[chosen])
    values = np.where(ranges.whole[chosen], np.rint(values), values)
    parts = (values, ranges.positions[chosen], count * np.arange(_RANDOM_ROWS + 1))
    return sparse.csr_array(parts, shape=(_RANDOM_ROWS, integer.model.feature_count))
