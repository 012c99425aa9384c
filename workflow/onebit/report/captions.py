"""What tables, figures and the report are told about the results that they gather."""

from dataclasses import dataclass

from onebit.datasets.mixture import Mixture

Value = bool | float | str | tuple["Value", ...] | None  # of a key of the config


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
    swept: tuple[tuple[str, Value], ...] = ()
    part: str = ""
    published: str = ""


@dataclass(frozen=True)
class Figure:
    """`drawing` is the kind of figure. Each input file has a caption: a curve's, or `limits`."""

    name: str
    drawing: str
    captions: tuple[Caption, ...]
    limits: tuple[Caption, ...] = ()
    mixture: Mixture | None = None
