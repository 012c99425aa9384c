"""What a kind of data declares. Each subclass in this folder is a `kind` that a config can name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from numpy.typing import ArrayLike

from onebit.common.arrays import Labels
from onebit.common.words import spelt
from onebit.datasets.moments import Moments
from onebit.datasets.trials import Trial

CORRUPTION = "Share of the training labels to corrupt, below (k−1)/k."
SAMPLING = (
    "`iid` draws every flip, and a mixture's classes, independently (eq. 1). "
    "`balanced` has exact counts, as in the proofs."
)


def setting(description: str, default: Any = MISSING, **limits: float) -> Any:
    """A field that is a key of the config. `limits`, such as `ge=1`, hold only in a config."""
    return field(default=default, metadata={"description": description, "limits": limits})


class NoMomentsError(Exception):
    """Its message says why the moment theory cannot be used."""


class Shape(NamedTuple):
    """Rows, features and classes."""

    n: int
    d: int
    k: int


@dataclass(frozen=True)
class Block:
    """Some trials of a dataset, the names of its classes, and any arrays that the trials share.

    `can_redraw` says that each X is `Gaussians.rows` of its trial's noise stream.
    """

    classes: ArrayLike
    trials: Iterable[Trial]
    shared: Mapping[str, ArrayLike] = field(default_factory=dict)
    can_redraw: bool = False


@dataclass(frozen=True)
class DataKind(ABC):
    """A frozen dataclass, whose fields are the keys under `data`. A `Path` among them is a file.

    Its docstring and its fields' descriptions make its section of config/README.md.
    """

    kind: ClassVar[str]
    rule: ClassVar[str] = "mixture"  # the rule of workflow/rules/datasets.smk that makes it
    usual_trials: ClassVar[int] = 20

    @abstractmethod
    def shape(self) -> Shape:
        """It only sizes the jobs, so an estimate will do."""

    @abstractmethod
    def block(self, seed: int, trials: Sequence[int], files: Sequence[Path]) -> Block:
        """These trials. `files` are its own, or else those that were downloaded for it."""

    def check_for_study(self) -> None:  # noqa: B027
        """Raise InputError for what cannot be run, before any job starts."""

    def files(self) -> tuple[Path, ...]:
        """The files that it reads. They count by their content, and not by their names."""
        return tuple(value for value in self.settings().values() if isinstance(value, Path))

    def needs_mnist(self) -> bool:
        """Whether MNIST's original files must be downloaded for it."""
        return False

    def moments(self, trial: Trial, labels: Labels | None, files: Sequence[Path]) -> Moments:
        """For the moment theory of training sets like this trial's.

        `labels` are the block's shared ones, and `files` are `moment_files` or the downloads.
        """
        raise NoMomentsError("this kind of data does not give its moments")

    def moment_files(self) -> tuple[Path, ...]:
        return ()

    def is_random(self) -> bool:
        """Whether its trials differ."""
        return True

    def folder_name(self) -> str:
        """What follows the kind in the name of its folder in the cache."""
        return "data"

    def describe(self) -> str:
        """A few words for the captions."""
        given = {name: value for name, value in self.settings().items() if value is not None}
        return ", ".join(f"{name} = {spelt(value)}" for name, value in given.items())

    def settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def sampling_suffix(sampling: str, separator: str) -> str:
    """Names and captions mention the sampling only if it is not the default."""
    return "" if sampling == "iid" else separator + sampling
