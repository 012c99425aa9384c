"""The paper's cut of MNIST (appendix J), and Gaussians that imitate it (section 3.2)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Labels
from onebit.common.atomic import read_npz
from onebit.common.locations import MNIST_MOMENTS, MNIST_SUBSET
from onebit.common.randomness import Stream, generator
from onebit.datasets.kind import (
    CORRUPTION,
    SAMPLING,
    Block,
    DataKind,
    Shape,
    sampling_suffix,
    setting,
)
from onebit.datasets.moments import Moments, means_and_covariances, sums_of
from onebit.datasets.trials import SplitTrial, Trial
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.preprocessing import Preprocessing
from onebit.labels.noise import Sampling, check_corruption, check_rounded_corruption, corrupt

# What data/mnist_subset.npz holds.
SUBSET_DIGITS = range(5)
SUBSET_PER_CLASS = 100
_PIXELS = 784


@dataclass(frozen=True)
class Mnist(DataKind):
    """MNIST as the paper treats it: pixels over 255, no intercept, every test image."""

    kind = "mnist"
    rule = "mnist"

    digits: tuple[int, ...] = setting("The classes.", (0, 1, 2, 3, 4))
    per_class: int = setting("How many of each digit's first training images.", 100, ge=1)
    c: float = setting(CORRUPTION, 0.0)
    gaussian: bool = setting(
        "Replace the images by Gaussians with their class means and covariances.", False
    )
    sampling: Sampling = setting(SAMPLING, "iid")

    def __post_init__(self) -> None:
        digits = set(self.digits)
        if len(digits) < 2 or not digits <= set(range(10)):
            raise InputError("digits must be two or more of the digits 0 to 9")
        object.__setattr__(self, "digits", tuple(sorted(digits)))
        check_corruption(self.c, self.k)

    @property
    def d(self) -> int:
        return _PIXELS

    @property
    def k(self) -> int:
        return len(self.digits)

    @property
    def n(self) -> int:
        return self.k * self.per_class

    def shape(self) -> Shape:
        return Shape(self.n, self.d, self.k)

    def check_for_study(self) -> None:
        if self.sampling == "balanced":
            check_rounded_corruption(self.n, self.k, self.c)

    def files(self) -> tuple[Path, ...]:
        """The committed subset, if that has the images. Otherwise the originals are downloaded."""
        if max(self.digits) in SUBSET_DIGITS and self.per_class <= SUBSET_PER_CLASS:
            return (MNIST_SUBSET,)
        return ()

    def needs_mnist(self) -> bool:
        return not self.files()

    def moment_files(self) -> tuple[Path, ...]:
        return () if self.needs_mnist() else (MNIST_MOMENTS,)

    def moments(self, trial: Trial, labels: Labels | None, files: Sequence[Path]) -> Moments:
        """Of all the training images of its digits."""
        means, covariances = means_and_covariances(class_sums(read_npz(files[0]), self.digits))
        counts = np.bincount(trial.true_labels, minlength=self.k)
        return Moments(means / 255, covariances / 255**2, counts, self.c, None, self.sampling)

    def is_random(self) -> bool:
        return self.c > 0 or self.gaussian

    def folder_name(self) -> str:
        name = f"n{self.n}-c{self.c:g}{sampling_suffix(self.sampling, '-')}"
        return f"gaussian-{name}" if self.gaussian else name

    def describe(self) -> str:
        what = "Gaussians like MNIST" if self.gaussian else "MNIST"
        digits = "".join(map(str, self.digits))
        corruption = f"c = {self.c:g}{sampling_suffix(self.sampling, ', ')}"
        return f"{what}, digits {digits}, n = {self.n}, {corruption}"

    def block(self, seed: int, trials: Sequence[int], files: Sequence[Path]) -> Block:
        """The trials share one matrix: the test rows, and then the training rows."""
        images = cut(read_npz(files[0]), self.digits, self.per_class)
        train = np.searchsorted(self.digits, images["y_train"])
        test = np.searchsorted(self.digits, images["y_test"])
        X = np.vstack([images["X_test"], images["X_train"]])
        if self.gaussian:
            # The test images count too: 100 images alone would span only 99 directions a class.
            twins = partial(gaussian_twins, X, np.concatenate([test, train]))
            parts = [twins(test, generator(seed, 0, Stream.TEST_SET))]
            parts += [twins(train, generator(seed, number, Stream.NOISE)) for number in trials]
            X = np.vstack(parts)
        pixels = Preprocessing(np.zeros(_PIXELS), np.full(_PIXELS, 255.0), np.zeros(self.k))
        made = []
        for position, number in enumerate(trials):
            # Gaussians have training rows of their own in each trial.
            first = len(test) + (position * self.n if self.gaussian else 0)
            flips = generator(seed, number, Stream.CORRUPTION)
            trial = SplitTrial(
                raw=Columns(X, []),
                rows=first + np.arange(self.n),
                labels=corrupt(train, self.k, self.c, self.sampling, flips),
                true_labels=train,
                test_rows=np.arange(len(test)),
                test_labels=test,
                preprocessing=pixels,
            )
            made.append(trial)
        return Block([str(digit) for digit in self.digits], made)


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
