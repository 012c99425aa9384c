"""A study: its experiments, their λ grids and their sweeps."""

from collections import Counter
from itertools import product
from math import ceil, prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from onebit.common.sizes import LEVELS, Budget
from onebit.pipeline.config.data import Data, MixtureConfig, OwnConfig
from onebit.pipeline.config.fields import (
    Count,
    Folder,
    Lambda,
    Name,
    Positive,
    Section,
    Share,
    Text,
    Whole,
    is_file,
    located,
)
from onebit.solvers.grids import AUTO_POINTS, log_grid
from onebit.solvers.penalties import PENALTIES, solver_for

LARGE_SWEEP, MAX_SWEEP = 12, 1000
MAX_TRIALS = 10_000
MAX_JOBS = 100_000
MAX_LAMBDAS = 1_000_000
BLOCK = 10  # trials to a job


class Range(Section):
    """λ values evenly spaced on a log axis."""

    start: Lambda = Field(alias="from", description="The first λ.")
    to: Lambda = Field(description="The last λ.")
    points: Count = Field(40, ge=2, le=10_000, description="How many.")

    def values(self) -> list[float]:
        return log_grid(self.start, self.to, self.points)


def _grid_form(grid: Any) -> str | None:
    if isinstance(grid, dict | Range):
        return "range"
    return "list" if isinstance(grid, list) else "auto" if grid == "auto" else None


Grid = Annotated[
    Annotated[Literal["auto"], Tag("auto")]
    | Annotated[list[Lambda], Field(min_length=1), Tag("list")]
    | Annotated[Range, Tag("range")],
    Discriminator(
        _grid_form,
        custom_error_type="grid",
        custom_error_message="must be auto, a list of positive numbers, or {from, to, points}",
    ),
    AfterValidator(lambda grid: sorted(set(grid)) if isinstance(grid, list) else grid),
]


_Bits = Literal["auto", 1, "ternary", 2, 4, 8, 32]


def _bits(given: Any) -> Any:
    listed = isinstance(given, list)
    known = {str(bits): bits for bits in LEVELS if LEVELS[bits] or not listed}
    if given == "auto":
        return given
    if not all(str(each) in known for each in (given if listed else [given])):
        raise ValueError(f"must be {'some' if listed else 'one'} of {', '.join(known)}")
    return (
        [known[name] for name in known if name in map(str, given)] if listed else known[str(given)]
    )


class Experiment(Section):
    """One dataset, solved along one λ grid for each penalty."""

    name: Name = Field(description="Names its rows in the tables, its figures and its models.")
    data: Data = Field(description="The dataset: see the kinds below.")
    lambdas: dict[str, Grid] = Field(
        {name: "auto" for name, penalty in PENALTIES.items() if penalty.has_path},
        min_length=1,
        description="For each penalty to run: `auto`, a list, or a range.",
    )
    trials: Count | None = Field(None, le=MAX_TRIALS, description="Overrides the study's.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Keys of `data` with lists of values: one experiment per combination."
    )
    per_point: bool = Field(
        False,
        description=f"Give each point a figure and advice, even in a sweep of over {LARGE_SWEEP}.",
    )
    moment_theory: bool = Field(
        False,
        description="Also predict the curves from class means and covariances. "
        "A general mixture always does.",
    )
    cross_check: bool | None = Field(
        None,
        description="Re-solve two λ of each curve with CVXPY. "
        "By default on for `gmm` and `mnist` while n·d·k is at most 10 million.",
    )
    simulate: bool = Field(True, description="`gmm` only: false leaves just the theory.")
    maps: bool = Field(False, description="`gmm` only: map compression over c and d/n.")
    target_error: Share = Field(0.01, description="`gmm` only: the error that sparsity must keep.")
    nonzeros: Count | None = Field(
        None,
        description="Own data only: the most non-zero weights in the sparse and compact models.",
    )
    bits: Annotated[Any, BeforeValidator(_bits, json_schema_input_type=_Bits | list[_Bits])] = (
        Field(
            "auto",
            description="A list such as `[1, ternary, 2, 4]` also scores every penalty's weights "
            "rounded so. For own data, a single value, up to 32, is the compact model's bits.",
        )
    )
    max_bytes: Count | None = Field(
        None, description="Own data only: the most bytes of the compact model."
    )
    random_features: Literal["auto"] | Whole = Field(
        "auto",
        description="Own data only: how many it has. `auto` considers them under `max_bytes`.",
    )
    class_weight: Literal["balanced"] | dict[Text, Positive] | None = Field(
        None, description="Own data only: `balanced`, or the cost of missing a row of each class."
    )
    random_state: Whole | None = Field(
        None, description="Own data only: the models' seed. By default the study's."
    )

    def budget(self) -> Budget:
        bits = "auto" if self.rounded() or self.bits == [] else self.bits
        return Budget(bits, self.nonzeros, self.max_bytes, self.random_features)

    def rounded(self) -> tuple[int | str, ...]:
        """The bits to which the curves' weights are rounded."""
        if isinstance(self.bits, list):
            return tuple(self.bits)
        return () if isinstance(self.data, OwnConfig) or self.bits in ("auto", 32) else (self.bits,)

    def is_large(self) -> bool:
        return prod(map(len, self.sweep.values())) > LARGE_SWEEP and not self.per_point

    @model_validator(mode="before")
    @classmethod
    def _swept_keys_may_be_left_out(cls, given: Any) -> Any:
        match given:
            case {"data": dict(data), "sweep": dict(sweep)}:
                first = {key: v[0] for key, v in sweep.items() if isinstance(v, list) and v}
                return given | {"data": first | data}
        return given

    @field_validator("lambdas")
    @classmethod
    def _known_penalties(cls, lambdas: dict[str, Any]) -> dict[str, Any]:
        if unknown := lambdas.keys() - PENALTIES.keys():
            raise ValueError(f"unknown penalty {min(unknown)!r}; choose {', '.join(PENALTIES)}")
        return {name: lambdas[name] for name in PENALTIES if name in lambdas}

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        if not isinstance(self.data, MixtureConfig) and (self.maps or not self.simulate):
            raise ValueError("maps and simulate: false need the theory, so data of kind gmm")
        if (
            isinstance(self.data, MixtureConfig)
            and self.maps
            and not self.data.parameters().is_standard
        ):
            raise ValueError(
                "maps need a mixture with no priors, transition, spectrum or list of sigma"
            )
        if isinstance(self.data, MixtureConfig) and self.target_error >= 1 - 1 / self.data.k:
            raise ValueError("target_error must be below (k−1)/k, the error of guessing")
        fitting = self.budget() != Budget() or self.class_weight or self.random_state is not None
        if fitting and not isinstance(self.data, OwnConfig):
            raise ValueError(
                "nonzeros needs data of kind table, npz or idx, as do bits: 32, max_bytes, "
                "random_features, class_weight and random_state"
            )
        if fixed := self.sweep.keys() & {"kind", "train", "test", "folder"}:
            raise ValueError(f"sweep cannot vary {min(fixed)}: write one experiment for each")
        if (size := prod(map(len, self.sweep.values()))) > MAX_SWEEP:
            raise ValueError(f"sweep has {size} combinations; the limit is {MAX_SWEEP}")
        return self

    def combinations(self) -> list[dict[str, Any]]:
        return [dict(zip(self.sweep, v, strict=True)) for v in product(*self.sweep.values())]


class Study(Section):
    """The top level of a config file."""

    study: Name = Field(
        "paper", description="The folder under `results/`. By default the config file's stem."
    )
    solver: Literal["path", "cvxpy"] = Field(
        "path", description="Exact paths, or the paper's method with one job per λ."
    )
    seed: Whole = Field(0, description="Decides every random draw.")
    trials: Count | None = Field(
        None,
        le=MAX_TRIALS,
        description="Trials to average: 20 by default, 5 for own data, "
        "and always 1 where nothing is random.",
    )
    experiments: list[Experiment] = Field(
        min_length=1, description="Replaces the paper's, which run if this key is absent."
    )
    figure_width: Positive = Field(
        3.4, ge=3, le=20, description="In inches: 3.4 is one column of a journal, and 7 is two."
    )
    style: Text | None = Field(
        None, description="A Matplotlib style to apply over ours: its name, or an `.mplstyle` file."
    )
    max_memory_gb: Positive | None = Field(
        None, description="Refuse mixtures that need more. By default this machine's memory."
    )
    mnist_folder: Folder | None = Field(
        None, description="MNIST's four original files, for other digits or sizes."
    )
    mnist_mirrors: list[str] = Field(
        [
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        description="Where to download them, in order, if there is no `mnist_folder`.",
    )

    @field_validator("study")
    @classmethod
    def _not_the_cache(cls, study: str) -> str:
        if study.casefold() in ("cache", "readme.md"):
            raise ValueError(f"results/{study} is taken: set the key study to another name")
        return study

    @field_validator("style")
    @classmethod
    def _known_style(cls, style: str | None, info: ValidationInfo) -> str | None:
        if style and style.endswith(".mplstyle"):
            return str(is_file(located(Path(style), info)))
        if style:
            from matplotlib.style import available

            if style not in ("default", *available):
                raise ValueError(f"must end in .mplstyle, or be one of {', '.join(available)}")
        return style

    def trials_of(self, experiment: Experiment) -> int:
        """How many trials an experiment has, if anything in it is random."""
        usual = 5 if isinstance(experiment.data, OwnConfig) else 20
        return (experiment.trials or self.trials or usual) if experiment.simulate else 0

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        """Counted from the sizes alone, since planning too large a study would take minutes."""
        jobs = lambdas = 0
        for experiment in self.experiments:
            members = prod(map(len, experiment.sweep.values()))
            blocks = ceil(self.trials_of(experiment) / BLOCK)
            jobs += members * (blocks + 2)
            for penalty, grid in experiment.lambdas.items():
                points = (
                    len(grid) if isinstance(grid, list) else getattr(grid, "points", AUTO_POINTS)
                )
                solves = 1 if solver_for(penalty, self.solver) == "path" else points
                jobs += members * (solves * 2 * (blocks + 1) + 1)
                lambdas += members * points
        for total, limit, what in (jobs, MAX_JOBS, "jobs"), (lambdas, MAX_LAMBDAS, "values of λ"):
            if total > limit:
                raise ValueError(
                    f"the study has about {total:,} {what}; the limit is {limit:,}. Use fewer "
                    "trials, λ or combinations, or split it into several configs"
                )
        return self

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [experiment.name for experiment in self.experiments]
        for experiment in self.experiments:
            if experiment.sweep:
                names += [member_name(experiment.name, c) for c in experiment.combinations()]
        # Some file systems take names that differ only in case for one.
        counts = Counter(name.casefold() for name in names)
        for name in names:
            if counts[name.casefold()] > 1:
                raise ValueError(f"experiments: two have the name {name!r}; each needs its own")
        return self


def member_name(sweep: str, combination: dict[str, Any]) -> str:
    """`hard` at c = 0.2 is `hard_c0.2`."""

    def spelt(value: Any) -> str:
        if isinstance(value, list):
            return "-".join(map(spelt, value))
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    return sweep + "".join(f"_{key}{spelt(value)}" for key, value in combination.items())
