"""The rows that are trained on: those that have weight, with copies merged into one row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onebit.classifier.wide_rows import is_wide, take_columns
from onebit.common.arrays import Floats, Integers, Labels
from onebit.features.sampling import copies


@dataclass(frozen=True)
class TrainingRows:
    """Rows with the same `unit` are held out together: a group, or equal rows with other labels.

    `positions` has the place here of each row that was given, or −1 if it has no weight.
    """

    X: Any
    labels: Labels
    weights: Floats
    units: Integers
    positions: Integers

    @classmethod
    def of(cls, X: Any, labels: Labels, weights: Floats | None, groups: Integers | None) -> Self:
        """A weight of 2 gives the same rows as a copy does, and a weight of 0 as no row."""
        n = len(labels)
        if weights is None:
            weights = np.ones(n)
        kept = np.flatnonzero(weights)
        if len(kept) < n:
            X = X[kept]
        originals = copies(X, labels[kept])
        units = originals if groups is None else groups[kept]
        if np.ptp(weights) == 0 and np.array_equal(originals, np.arange(n)):
            return cls(X, labels, np.ones(n), units, np.arange(n))

        # Sort by a projection of the features, so that it does not matter where the copies stood.
        narrow = take_columns(X, np.unique(X.indices)) if is_wide(X) else X
        direction = np.random.default_rng(0).normal(size=narrow.shape[1])
        projection = narrow @ direction.astype(np.float32)
        keys = np.c_[projection[originals], originals, labels[kept], units]
        _, first, merged = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        positions = np.full(n, -1)
        positions[kept] = merged
        totals = np.bincount(merged, weights[kept] / weights.max())
        return cls(X[first], labels[kept][first], totals / totals.mean(), units[first], positions)
