"""The paper's cut of MNIST (appendix J), and Gaussians that imitate it (section 3.2)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.columns import Columns
from onebit.datasets.labels import Labels, corrupt
from onebit.datasets.moments import sums_of
from onebit.datasets.parameters import Mnist
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.trials import SplitTrial
from onebit.errors import InputError

# What data/mnist_subset.npz holds.
SUBSET_DIGITS, SUBSET_PER_CLASS = range(5), 100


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


def cut_sums(images: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """What data/mnist_moments.npz holds: the upper triangles of `class_sums`, which are whole."""
    return {"sums": np.triu(class_sums(images, SUBSET_DIGITS)).astype(np.uint32)}


def class_sums(stored: Mapping[str, NDArray], digits: Sequence[int]) -> NDArray[np.float64]:
    """`sums_of` all the training images of these digits, from the originals or from `cut_sums`."""
    if "sums" not in stored:
        return sums_of(stored["X_train"], stored["y_train"], digits)
    upper = stored["sums"][list(digits)].astype(float)
    return np.asarray(upper + np.triu(upper, 1).mT)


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


def mnist_trials(
    images: Mapping[str, NDArray], data: Mnist, seed: int, trials: Sequence[int]
) -> list[SplitTrial]:
    """Trials that share one matrix: the test rows, and then the training rows."""
    chosen = cut(images, data.digits, data.per_class)
    train, test = (np.searchsorted(data.digits, chosen[f"y_{part}"]) for part in ("train", "test"))
    X = np.vstack([chosen["X_test"], chosen["X_train"]])
    if data.gaussian:
        # The test images count too: 100 images alone would span only 99 directions a class.
        labels = np.concatenate([test, train])
        draws = [(test, generator(seed, 0, Stream.TEST_SET))]
        draws += [(train, generator(seed, trial, Stream.NOISE)) for trial in trials]
        X = np.vstack([gaussian_twins(X, labels, wanted, rng) for wanted, rng in draws])
    pixels = Preprocessing(np.zeros(X.shape[1]), np.full(X.shape[1], 255.0), np.zeros(data.k))
    return [
        SplitTrial(
            raw=Columns(X, []),
            rows=len(test) + data.gaussian * position * data.n + np.arange(data.n),
            labels=corrupt(
                train, data.k, data.c, data.sampling, generator(seed, trial, Stream.CORRUPTION)
            ),
            true_labels=train,
            test_rows=np.arange(len(test)),
            test_labels=test,
            preprocessing=pixels,
        )
        for position, trial in enumerate(trials)
    ]
