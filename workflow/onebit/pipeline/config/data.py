"""The kinds of dataset."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)

from onebit.datasets.classes import MAX_CLASSES
from onebit.datasets.mixture import corrupted_share
from onebit.datasets.mnist import SUBSET_DIGITS, SUBSET_PER_CLASS
from onebit.datasets.parameters import Mixture, Mnist, OwnData, Reading
from onebit.paper.experiments import EXPERIMENTS
from onebit.pipeline.config.fields import (
    Count,
    File,
    Folder,
    Number,
    Sampling,
    Section,
    Share,
    Text,
    Whole,
)
from onebit.pipeline.locations import MNIST_SUBSET
from onebit.readers.idx import part_files
from onebit.readers.limits import check_file_size
from onebit.readers.npz import has_test_set

_CORRUPTION = "Share of the training labels to corrupt, below (k−1)/k."
_PAPER = [name for name, data in EXPERIMENTS.items() if data.sampling == "iid"]


def _check_rounding(data: Mixture | Mnist) -> None:
    if data.sampling == "iid" or getattr(data, "priors", None):
        return
    if (share := corrupted_share(data.n, data.k, data.c)) >= (chance := 1 - 1 / data.k) - 1e-12:
        raise ValueError(
            f"c = {data.c:g} rounds to {share:.4g} of {data.n} labels, "
            f"but must be below (k−1)/k = {chance:.4g}"
        )


def _marked(data: "MixtureConfig | MnistConfig | OwnConfig", separator: str) -> str:
    """Names and captions mention the sampling only if it is not the default."""
    return "" if data.sampling == "iid" else separator + data.sampling


def _corruption(data: "MnistConfig | OwnConfig") -> str:
    return f"c = {data.c:g}{_marked(data, ', ')}"


def _spelt(value: Any) -> str:
    return f"({', '.join(map(_spelt, value))})" if isinstance(value, list) else f"{value:g}"


def _by_class(low: float, high: float) -> BeforeValidator:
    """One number or a list of them, with errors that name no union of types."""
    number = Annotated[Number, Field(ge=low, le=high)]

    @cache
    def adapter(listed: bool) -> TypeAdapter:
        return TypeAdapter(list[number] if listed else number)

    def checked(given: Any) -> Any:
        if given is None:
            return None
        return adapter(isinstance(given, list)).validate_python(given)

    return BeforeValidator(checked, json_schema_input_type=float | list[float] | None)


class MixtureConfig(Section):
    """A Gaussian mixture. Every trial draws new means, noise and corruption."""

    kind: Literal["gmm"]
    d: Count = Field(le=10**7, description="Features, at most 10 million.")
    n: Count = Field(description="Training rows, at least k.")
    k: Count = Field(ge=2, le=MAX_CLASSES, description="Classes, at most 1,000.")
    r: Number = Field(0.0, description="Correlation of the class means, from −1/(k−1) to 1.")
    c: Number = Field(0.0, description=_CORRUPTION)
    sigma: Annotated[Any, _by_class(1e-3, 1e6)] = Field(
        1.0, description="Deviation of the noise, from 0.001 to 1e6; or a list, with one a class."
    )
    sampling: Sampling = "iid"
    priors: list[Number] | None = Field(None, description="The classes' shares. By default equal.")
    transition: list[list[Number]] | None = Field(
        None, description="In place of `c`: a row for each true class, with its labels' shares."
    )
    spectrum: Annotated[Any, _by_class(0, 4)] = Field(
        None,
        description="The noise's eigenvalues fall as j to minus this power, from 0 to 4, with mean "
        "σ², in a random basis; or a list, with one a class. It needs d of at most 5,000.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _check_rounding(self.parameters())
        return self

    def parameters(self) -> Mixture:
        return Mixture(**self.model_dump(exclude={"kind"}))

    def files(self, part: str) -> tuple[Path, ...]:
        return ()

    def is_random(self) -> bool:
        return True

    def short_name(self) -> str:
        return f"gmm-d{self.d}-n{self.n}-k{self.k}-c{self.c:g}{_marked(self, '-')}"

    def describe(self) -> str:
        symbols: dict[str, Any] = {"d": self.d, "n": self.n, "k": self.k, "r": self.r}
        symbols |= {"transition": self.transition} if self.transition else {"c": self.c}
        symbols |= {"σ": self.sigma, "priors": self.priors, "spectrum": self.spectrum}
        given = (
            f"{name} = {_spelt(value)}" for name, value in symbols.items() if value is not None
        )
        return ", ".join(given) + _marked(self, ", ")


class MnistConfig(Section):
    """MNIST as the paper treats it: pixels over 255, no intercept, every test image."""

    kind: Literal["mnist"]
    digits: list[Whole] = Field([0, 1, 2, 3, 4], description="The classes.")
    per_class: Count = Field(100, description="How many of each digit's first training images.")
    c: Number = Field(0.0, description=_CORRUPTION)
    gaussian: bool = Field(
        False, description="Replace the images by Gaussians with their class means and covariances."
    )
    sampling: Sampling = "iid"

    @field_validator("digits")
    @classmethod
    def _distinct(cls, digits: list[int]) -> list[int]:
        if len(set(digits)) < 2 or max(digits) > 9:
            raise ValueError("must be two or more of the digits 0 to 9")
        return sorted(set(digits))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _check_rounding(self.parameters())
        return self

    def parameters(self) -> Mnist:
        return Mnist(tuple(self.digits), self.per_class, self.c, self.gaussian, self.sampling)

    def files(self, part: str) -> tuple[Path, ...]:
        """The committed subset, if that has the images."""
        committed = max(self.digits) in SUBSET_DIGITS and self.per_class <= SUBSET_PER_CLASS
        return (MNIST_SUBSET,) if committed and part == "train" else ()

    def is_random(self) -> bool:
        return self.c > 0 or self.gaussian

    def short_name(self) -> str:
        what = "mnist-gaussian" if self.gaussian else "mnist"
        return f"{what}-n{self.parameters().n}-c{self.c:g}{_marked(self, '-')}"

    def describe(self) -> str:
        what = "Gaussians like MNIST" if self.gaussian else "MNIST"
        digits = "".join(map(str, self.digits))
        return f"{what}, digits {digits}, n = {self.parameters().n}, {_corruption(self)}"


class OwnConfig(Section):
    """Keys that `table`, `npz` and `idx` share."""

    c: Number = Field(0.0, ge=0, lt=1, description=_CORRUPTION)
    sampling: Sampling = "iid"
    classes: list[Text] | None = Field(None, min_length=2, description="Keep only these classes.")
    n: Count | None = Field(None, description="Train on a stratified sample of this many rows.")
    test_share: Share = Field(0.2, description="Share held out when there is no test file.")
    intercept: bool = Field(True, description="Fit an unpenalised intercept.")
    scale: bool = Field(
        True, description="False if features share a unit, as for `idx` by default."
    )

    def parameters(self) -> OwnData:
        keys = self.model_dump(exclude={"train", "test", "folder"})
        keys |= {name: tuple(value) for name, value in keys.items() if isinstance(value, list)}
        reading = {name: keys.pop(name) for name in vars(Reading()) if name in keys}
        return OwnData(**keys, reading=Reading(**reading))

    def files(self, part: str) -> tuple[Path, ...]:
        """The files of `train` or of `test`."""
        return tuple(filter(None, [getattr(self, part)]))

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for path in self.files("train") + self.files("test"):
            check_file_size(path)
        return self

    def is_random(self) -> bool:
        tested = self.files("test") or has_test_set(self.files("train")[0])
        return self.c > 0 or self.n is not None or not tested

    def short_name(self) -> str:
        return f"{self.parameters().kind}-c{self.c:g}{_marked(self, '-')}"

    def describe(self) -> str:
        source = getattr(self, "folder", None) or self.files("train")[0]
        return f"{source.name}{f', n = {self.n}' if self.n else ''}, {_corruption(self)}"


class TableConfig(OwnConfig):
    """A CSV, TSV, xlsx, Parquet or `.npy` table."""

    kind: Literal["table"]
    train: File = Field(description="The training table.")
    test: File | None = Field(None, description="The test table.")
    label: Text = Field(description="The column that holds the class.")
    ignore: list[Text] = Field([], description="Columns to leave out.")
    categorical: list[Text] = Field(
        [], description="Columns to read as categories, whatever they hold."
    )
    keep: list[Text] = Field(
        [], description="Columns to use, though they look like ids or free text."
    )
    header: bool = Field(True, description="If false, the columns are named 0, 1, 2, …")
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, if the file leaves it in doubt."
    )


class NpzConfig(OwnConfig):
    """NumPy archives that hold `X` (rows × features) and `y`, and perhaps `X_test` and `y_test`."""

    kind: Literal["npz"]
    train: File = Field(description="The training archive.")
    test: File | None = Field(None, description="The test archive.")


class IdxConfig(OwnConfig):
    """A folder of files in MNIST's format, packed or not."""

    kind: Literal["idx"]
    folder: Folder = Field(description="Holds `train-images-idx3-ubyte` and its companions.")
    scale: bool = Field(False, description="Pixels already share one unit.")

    def files(self, part: str) -> tuple[Path, ...]:
        return part_files(self.folder, part)


class PaperData(Section):
    """One of the paper's datasets. Any other key of its kind changes that parameter."""

    model_config = ConfigDict(extra="allow")

    paper: str = Field(description=f"One of {', '.join(f'`{name}`' for name in _PAPER)}.")


KINDS = ("gmm", "mnist", "table", "npz", "idx")


def _with_kind(given: Any) -> Any:
    """Fill in the parameters of a dataset of the paper, and make sure that there is a kind."""
    kinds = ", ".join(map(repr, KINDS))
    if not isinstance(given, dict):
        raise ValueError(f"must be a set of keys, with a kind among {kinds}")
    if "paper" in given:
        given = dict(given)
        if not isinstance(name := given.pop("paper"), str) or name not in _PAPER:
            raise ValueError(f"paper is {name!r}, but must be one of {', '.join(_PAPER)}")
        kind = "gmm" if isinstance(EXPERIMENTS[name], Mixture) else "mnist"
        return {"kind": kind} | asdict(EXPERIMENTS[name]) | given
    if given.get("kind") not in KINDS:
        found = f"kind is {given['kind']!r}" if "kind" in given else "the key kind is missing"
        raise ValueError(f"{found}; it must be one of {kinds}")
    return given


_Kinds = MixtureConfig | MnistConfig | TableConfig | NpzConfig | IdxConfig
Data = Annotated[
    _Kinds,
    Field(discriminator="kind"),
    BeforeValidator(_with_kind, json_schema_input_type=_Kinds | PaperData),
]
