"""The kinds of dataset."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from onebit.config.fields import Count, File, Folder, Number, Section, Share, Text, Whole
from onebit.datasets.classes import MAX_CLASSES
from onebit.datasets.mixture import corrupted_share

_CORRUPTION = "Share of each class's training labels to corrupt, below (k−1)/k."


def _check_corruption(c: float, n: int, k: int) -> None:
    chance = (k - 1) / k
    if not 0 <= c < chance:
        raise ValueError(f"c is {c:g}, but must be at least 0 and below (k−1)/k = {chance:.4g}")
    if (share := corrupted_share(n, k, c)) >= chance:
        raise ValueError(
            f"c = {c:g} rounds to {share:.4g} of {n} labels, "
            f"but must be below (k−1)/k = {chance:.4g}"
        )


class Mixture(Section):
    """A Gaussian mixture. Every trial draws new means, noise and corruption."""

    kind: Literal["gmm"]
    d: Count = Field(le=10**7, description="Features, at most 10 million.")
    n: Count = Field(description="Training rows, at least k. Class sizes differ by at most one.")
    k: Count = Field(ge=2, le=MAX_CLASSES, description="Classes, at most 1,000.")
    r: Number = Field(0.0, description="Correlation of the class means, from −1/(k−1) to 1.")
    c: Number = Field(0.0, description=_CORRUPTION)
    sigma: Number = Field(
        1.0, ge=1e-3, le=1e6, description="Standard deviation of the noise, from 0.001 to 1e6."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.n < self.k:
            raise ValueError(f"n is {self.n}, but must be at least k = {self.k}")
        if not (lowest := -1 / (self.k - 1)) <= self.r <= 1:
            raise ValueError(f"r is {self.r:g}, but must be from −1/(k−1) = {lowest:.4g} to 1")
        _check_corruption(self.c, self.n, self.k)
        return self


class Mnist(Section):
    """MNIST as the paper treats it: pixels over 255, no intercept, every test image."""

    kind: Literal["mnist"]
    digits: list[Whole] = Field([0, 1, 2, 3, 4], description="The classes.")
    per_class: Count = Field(100, description="How many of each digit's first training images.")
    c: Number = Field(0.0, description=_CORRUPTION)
    gaussian: bool = Field(
        False, description="Replace the images by Gaussians with their class means and covariances."
    )

    @field_validator("digits")
    @classmethod
    def _distinct(cls, digits: list[int]) -> list[int]:
        if len(set(digits)) < 2 or max(digits) > 9:
            raise ValueError("must be two or more of the digits 0 to 9")
        return sorted(set(digits))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _check_corruption(self.c, self.per_class * len(self.digits), len(self.digits))
        return self


class OwnData(Section):
    """Keys that `table`, `npz` and `idx` share."""

    c: Number = Field(0.0, ge=0, lt=1, description=_CORRUPTION)
    classes: list[Text] | None = Field(None, min_length=2, description="Keep only these classes.")
    n: Count | None = Field(None, description="Train on a stratified sample of this many rows.")
    test_share: Share = Field(0.2, description="Share held out when there is no test file.")
    intercept: bool = Field(True, description="Fit an unpenalised intercept.")
    scale: bool = Field(True, description="Put features on one scale. Off by default for `idx`.")


class Table(OwnData):
    """A CSV, TSV or Parquet table with a header."""

    kind: Literal["table"]
    train: File = Field(description="The training table.")
    test: File | None = Field(None, description="The test table.")
    label: Text = Field(description="The column that holds the class.")
    ignore: list[Text] = Field([], description="Columns that are not features, such as an id.")


class Npz(OwnData):
    """NumPy archives that hold `X` (rows × features) and `y`."""

    kind: Literal["npz"]
    train: File = Field(description="The training archive.")
    test: File | None = Field(None, description="The test archive.")


class Idx(OwnData):
    """A folder of files in MNIST's format, packed or not."""

    kind: Literal["idx"]
    folder: Folder = Field(description="Holds `train-images-idx3-ubyte` and its companions.")
    scale: bool = Field(False, description="Pixels already share one unit.")


Data = Annotated[Mixture | Mnist | Table | Npz | Idx, Field(discriminator="kind")]
