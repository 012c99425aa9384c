"""The class means and covariances of real data, and the training set to predict for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError
from onebit.labels.noise import checked_noise


@dataclass(frozen=True)
class Moments:
    """Means (k, d), covariances (k, d, d), and how many training rows each class has (k)."""

    means: Floats
    covariances: Floats
    counts: Integers
    c: float = 0.0
    transition: ArrayLike | None = None
    sampling: str = "iid"
    intercept: bool = False

    def __post_init__(self) -> None:
        means = self.means
        covariances = self.covariances
        counts = self.counts
        k, d = means.shape if means.ndim == 2 else (0, 0)
        if k < 2 or covariances.shape != (k, d, d) or counts.shape != (k,):
            raise InputError(
                "means must be (k, d), covariances (k, d, d) and counts (k,), with k ≥ 2; got "
                f"{means.shape}, {covariances.shape} and {counts.shape}"
            )
        if not (np.isfinite(means).all() and np.isfinite(covariances).all() and covariances.any()):
            raise InputError("means and covariances must be finite, and some feature must vary")
        slack = 1e-5 * np.abs(covariances).max()
        asymmetry = np.abs(covariances - covariances.mT).max()
        if asymmetry > slack or np.linalg.eigvalsh(covariances).min() < -slack:
            raise InputError("covariances must be symmetric and positive semi-definite")
        if not (np.all(counts % 1 == 0) and counts.min() >= 0 and counts.sum() >= k):
            raise InputError(f"counts must be whole numbers of rows, {k} or more in all")
        transition = checked_noise(self.c, self.transition, self.sampling, k)
        object.__setattr__(self, "transition", transition)
        object.__setattr__(self, "counts", counts.astype(np.int64))


def sums_of(X: np.ndarray, labels: Integers, classes: Iterable[int]) -> Floats:
    """For each class, the sum of zzᵀ over its rows z = (1, x). Those of bytes are exact."""
    rows = (np.c_[np.ones(np.sum(labels == each)), X[labels == each]] for each in classes)
    return np.array([Z.T @ Z for Z in rows])


def means_and_covariances(sums: Floats) -> tuple[Floats, Floats]:
    counts = sums[:, :1, :1]
    means = sums[:, :1, 1:] / counts
    return means[:, 0], (sums[:, 1:, 1:] - counts * means.mT * means) / (counts - 1).clip(1)
