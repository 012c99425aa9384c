"""Centring and scaling, fitted to training rows only."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Labels


def varies(X: NDArray) -> NDArray[np.bool_]:
    """Which columns differ by more than round-off, such as that between 0.3 and 0.1 + 0.2."""
    low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    size = np.maximum(np.abs(low), np.abs(high))
    varying = high - low > 1e-13 * size
    # Round-off in single precision leaves a few neighbouring values that are not whole.
    for column in np.flatnonzero(varying & (high - low < 5e-7 * size)):
        values = np.unique(X[:, column])
        varying[column] = len(values) > 5 or not np.any(values % 1)
    return varying


@dataclass(frozen=True)
class Preprocessing:
    """Scores are ((x − offset) / scale)·W + intercept."""

    offset: Floats
    scale: Floats
    intercept: Floats

    @classmethod
    def fit(cls, X: NDArray, labels: Labels, k: int, *, intercept: bool, scale: bool) -> Self:
        """Centring X and Y is the same as fitting an intercept that is not penalised.

        The scale is the range: a standard deviation would blow up features that are nearly always
        blank, such as border pixels. It is infinite for a constant feature, which is thus ignored.
        """
        low, high = X.min(axis=0).astype(np.float64), X.max(axis=0).astype(np.float64)
        if intercept:
            # Clipping makes a constant column exactly zero.
            offset = np.clip(X.mean(axis=0, dtype=np.float64), low, high)
            shares = np.bincount(labels, minlength=k) / len(labels)
        else:
            offset, shares = np.zeros(X.shape[1]), np.zeros(k)
            low, high = np.minimum(low, 0), np.maximum(high, 0)
        spread = np.where(high > low, high - low, np.inf) if scale else np.ones(X.shape[1])
        if intercept and scale:
            spread[~varies(X)] = np.inf
        return cls(offset, spread, shares)

    def apply(self, X: NDArray) -> Floats:
        centred = X - self.offset
        centred /= self.scale
        return centred
