"""Recover the true labels from the features, or keep the given ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import run


@dataclass(frozen=True)
class RecoveredLabels:
    """What `recover_labels` found."""

    posterior: Floats
    transition: Floats
    is_recovered: bool
    reason: str


def recover_labels(
    X: ArrayLike, labels: ArrayLike, *, k: int | None = None, seed: int = 0
) -> RecoveredLabels:
    """Each row's probabilities of its true class."""
    X = np.asarray(X, dtype=float)
    labels = np.asarray(labels)
    k = k or int(labels.max()) + 1
    posterior, transition = run(Ridge(X, X[:0]), labels, k)
    if np.mean(posterior.argmax(axis=1) != labels) < 0.02:
        reason = "The given labels were kept, because few of them look wrong."
        return RecoveredLabels(np.eye(k)[labels], np.eye(k), False, reason)
    return RecoveredLabels(posterior, transition, True, "The labels were recovered.")
