"""What each rule's script is told. A job's key is a hash of these, so they hold no path or date."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from onebit.common.sizes import Budget
from onebit.datasets.parameters import Mixture, Mnist, OwnData

Data = TypeVar("Data", Mixture, Mnist, OwnData)
# None stands for the `auto` grid of real data, which the rule `grid` works out.
Lambdas = tuple[float, ...] | None
Bits = tuple[int | str, ...]


@dataclass(frozen=True)
class Block(Generic[Data]):
    """Up to ten trials of a dataset."""

    data: Data
    seed: int
    trials: tuple[int, ...]


@dataclass(frozen=True)
class Solve:
    """Solve a penalty's whole grid, or only its λ at `index`.

    With `check`, solve only the first trial, at the λ that `check_point` finds at that position.
    """

    penalty: str
    solver: str
    lambdas: Lambdas
    index: int | None = None
    check: float | None = None


@dataclass(frozen=True)
class Score(Solve):
    """Score the weights of a solve, and also when rounded to each of `bits`."""

    bits: Bits = ()


@dataclass(frozen=True)
class Predict:
    mixture: Mixture
    penalty: str
    lambdas: tuple[float, ...]
    theories: tuple[str, ...]
    bits: Bits = ()
    most_draws: int = 1000


@dataclass(frozen=True)
class PredictData:
    """The curve of training sets that are like the first trial of a block."""

    block: Block[Any]
    penalty: str
    lambdas: Lambdas
    bits: Bits


@dataclass(frozen=True)
class Advise:
    mixture: Mixture
    target_error: float


@dataclass(frozen=True)
class Fit:
    """The models of a block's first trial."""

    block: Block[OwnData]
    budget: Budget
    class_weight: str | dict[str, float] | None
    seed: int


@dataclass(frozen=True)
class Caption:
    """Says whose results one input file holds. `about` is its data in a few words.

    `swept` has its values of a sweep's keys, and `part` its group in a file of several curves.
    `published` is the paper's name for its data, if it has one.
    """

    experiment: str
    about: str
    trials: int
    penalty: str = ""
    swept: tuple[tuple[str, Any], ...] = ()
    part: str = ""
    published: str = ""


@dataclass(frozen=True)
class Table:
    """A caption for each input file; or, for the table of experiments, the rows themselves."""

    name: str
    captions: tuple[Caption, ...] = ()
    rows: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Figure:
    """`drawing` is the kind of figure, and there is a caption for each input file.

    `style` is the name of a Matplotlib style, or of the file that holds one.
    """

    name: str
    drawing: str
    captions: tuple[Caption, ...]
    mixture: Mixture | None = None
    width: float = 3.4
    style: str | None = None


@dataclass(frozen=True)
class Report:
    study: str
    figures: tuple[Figure, ...]
