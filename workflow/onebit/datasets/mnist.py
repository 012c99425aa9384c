"""The paper's cut of MNIST (appendix J), and Gaussians that imitate it (section 3.2)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.labels import Labels
from onebit.errors import InputError


def cut(images: Mapping[str, NDArray], digits: Sequence[int], per_class: int) -> dict[str, NDArray]:
    """The first `per_class` training images of each digit, and all their test images."""
    train: list[int] = []
    for digit in digits:
        rows = np.flatnonzero(images["y_train"] == digit)
        if len(rows) < per_class:
            raise InputError(
                f"per_class is {per_class}, but MNIST has {len(rows)} training images of {digit}."
            )
        train.extend(rows[:per_class])
    parts = {"train": np.array(train), "test": np.isin(images["y_test"], digits)}
    return {
        f"{array}_{part}": images[f"{array}_{part}"][rows]
        for part, rows in parts.items()
        for array in "Xy"
    }


def gaussian_twins(
    X: NDArray, labels: Labels, wanted: Labels, rng: np.random.Generator
) -> NDArray[np.float32]:
    """One Gaussian row for each label in `wanted`, with that class's mean and covariance in X."""
    twins = np.empty((len(wanted), X.shape[1]), dtype=np.float32)
    for label in np.unique(wanted):
        members = X[labels == label].astype(np.float64)
        mean = members.mean(axis=0)
        # Mixing the centred rows needs no square root of a singular covariance.
        mix = rng.standard_normal((np.count_nonzero(wanted == label), len(members)))
        twins[wanted == label] = mean + mix @ (members - mean) / np.sqrt(len(members) - 1)
    return twins
