"""A study: its experiments, their λ grids and their sweeps."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain
from math import ceil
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
from onebit.compression import COMPRESSIONS
from onebit.config import sweeps
from onebit.config.data import Data, keys_of
from onebit.config.fields import (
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
from onebit.config.problems import explained
from onebit.datasets.mixture import Mixture
from onebit.datasets.own import OwnData
from onebit.solvers.grids import AUTO_POINTS, log_grid
from onebit.solvers.losses import LOSSES
from onebit.solvers.penalties import PENALTIES, solver_for

LARGE_SWEEP = 12
MAX_SWEEP = 1000
USUAL_LOSS = "squares"
MAX_TRIALS = 10_000
MAX_JOBS = 100_000
MAX_LAMBDAS = 1_000_000
BLOCK = 10  # trials to a job


class Range(Section):
    """λ values evenly spaced on a log axis."""

    start: Lambda = Field(alias="from", description="The first λ.")
    to: Lambda = Field(description="The last λ.")
    points: Count = Field(40, ge=2, le=10_000, description="The number of values.")

    def values(self) -> list[float]:
        return log_grid(self.start, self.to, self.points)


def _grid_form(grid: Any) -> str | None:
    if isinstance(grid, dict | Range):
        return "range"
    if isinstance(grid, list):
        return "list"
    return "auto" if grid == "auto" else None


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


Solver = Literal["path", "cvxpy"]
Bits = Literal["auto", 1, "ternary", 2, 4, 8, 32]


def _bits(given: object) -> object:
    """`--config` delivers numbers as text. A list is put in order, and cannot hold 32."""
    if given == "auto":
        return given
    if isinstance(given, list):
        rounded = {str(bits): bits for bits, levels in LEVELS.items() if levels}
        names = set(map(str, given))
        if not names <= rounded.keys():
            raise ValueError(f"must be some of {', '.join(rounded)}")
        return [bits for name, bits in rounded.items() if name in names]
    known = {str(bits): bits for bits in LEVELS}
    if str(given) not in known:
        raise ValueError(f"must be one of {', '.join(known)}")
    return known[str(given)]


def _check_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"unknown {what} {name!r}; choose {', '.join(known)}")


class ExperimentConfig(Section):
    """One dataset, solved along one λ grid for each penalty."""

    name: Name = Field(description="Its name in the tables, the figures and the models' folder.")
    data: Data = Field(description="The dataset: see the kinds below.")
    lambdas: dict[str, Grid] = Field(
        {name: "auto" for name, penalty in PENALTIES.items() if penalty.has_path},
        min_length=1,
        description="The penalties to run, each with its λ values: `auto`, a list, or a range.",
    )
    labels: Literal["given", "recovered", "clean"] = Field(
        "given",
        description="The labels that the curves are solved on: `given`, `recovered` by "
        "`recover_labels`, or `clean`, as they were before `c` corrupted them.",
    )
    loss: str = Field(USUAL_LOSS, description="The loss, for each class against the rest.")
    compressions: tuple[str, ...] = Field(
        (), description="Also score every penalty's weights after each of these."
    )
    trials: Count | None = Field(None, le=MAX_TRIALS, description="Overrides the study's `trials`.")
    trials_factor: Positive = Field(
        1.0, le=100, description="Multiplies the study's `trials` for this experiment."
    )
    solver: Solver | None = Field(None, description="Overrides the study's `solver`.")
    sweep: sweeps.Sweep = Field(
        {},
        description="A list of values for `labels`, `loss` or any keys of `data`: each combination "
        "becomes an experiment. Or a list of points, each of which sets several keys together and "
        "may have its own `lambdas`, `trials` and `trials_factor`.",
    )
    per_point: bool | Literal["never"] = Field(
        False,
        description="If true, each point of a sweep gets its own figure and advice, even with over "
        f"{LARGE_SWEEP} points. With `never`, no point gets them.",
    )
    moment_theory: bool = Field(
        False,
        description="Also predict the curves from class means and covariances. "
        "This is always done for a general mixture.",
    )
    cross_check: bool | None = Field(
        None,
        description="Re-solve two λ of each curve with CVXPY. "
        "By default on for `gmm` and `mnist` while n·d·k is at most 10 million.",
    )
    simulate: bool = Field(True, description="`gmm` only: if false, only the theory is computed.")
    store_rows: bool = Field(
        True,
        description="`gmm` with no `spectrum` only: if false, the rows are left out of the cache "
        "to save disk, and each job draws them again from the seed.",
    )
    maps: bool = Field(False, description="`gmm` only: map the cost of compression over c and d/n.")
    target_error: Share = Field(
        0.01, description="`gmm` only: the largest error that the advice on sparsity accepts."
    )
    nonzeros: Count | None = Field(
        None,
        description="Own data only: the most non-zero weights in the sparse and compact models.",
    )
    bits: Annotated[
        Bits | list[Bits], BeforeValidator(_bits, json_schema_input_type=Bits | list[Bits])
    ] = Field(
        "auto",
        description="With a list such as `[1, ternary, 2, 4]`, every penalty's weights are also "
        "scored after rounding to each precision. For own data, a single value, which may be 32, "
        "sets the bits of the compact model instead.",
    )
    max_bytes: Count | None = Field(
        None, description="Own data only: the largest size of the compact model, in bytes."
    )
    max_operations: Count | None = Field(
        None,
        description="Own data only: the most operations for the compact model to predict a row.",
    )
    random_features: Literal["auto"] | Whole = Field(
        "auto",
        description="Own data only: the compact model's number of random features. "
        "`auto` considers them only with `max_bytes`.",
    )
    class_weight: Literal["balanced"] | dict[Text, Positive] | None = Field(
        None, description="Own data only: `balanced`, or the cost of missing a row of each class."
    )
    random_state: Whole | None = Field(
        None, description="Own data only: the models' seed. By default the study's."
    )

    def budget(self) -> Budget:
        """A single value of `bits` is the compact model's, on own data."""
        bits = self.bits
        if isinstance(bits, list) or self.rounded():
            bits = "auto"
        return Budget(
            bits, self.nonzeros, self.max_bytes, self.random_features, self.max_operations
        )

    def rounded(self) -> tuple[int | str, ...]:
        """The bits to which the curves' weights are rounded."""
        if isinstance(self.bits, list):
            return tuple(self.bits)
        if isinstance(self.data, OwnData) or self.bits in ("auto", 32):
            return ()
        return (self.bits,)

    def departures(self) -> list[str]:
        """How its method differs from the paper's, in words for a caption."""
        words = []
        if self.labels != "given":
            words.append(f"{self.labels} labels")
        if self.loss != USUAL_LOSS:
            words.append(f"{self.loss} loss")
        return words

    def has_theory(self) -> bool:
        return self.labels == "given" and LOSSES[self.loss].has_theory

    def has_brief_points(self) -> bool:
        """Whether the points of its sweep get no figure or advice of their own."""
        if self.per_point == "never":
            return bool(self.sweep)
        return sweeps.count(self.sweep) > LARGE_SWEEP and not self.per_point

    def named_points(self) -> list[tuple[str, dict[str, Any]]]:
        """The values at each point of its sweep. `hard` at c = 0.2 is named `hard_c0.2`."""
        return [(self.name + sweeps.suffix(point), point) for point in sweeps.points(self.sweep)]

    def at(self, name: str, point: sweeps.Point) -> Self:
        """The experiment at one point of its sweep."""
        keys = self.model_dump(by_alias=True, exclude={"sweep", "data"})
        keys |= {"name": name, "data": keys_of(self.data)}
        for key, value in point.items():
            if sweeps.is_of_data(key):
                keys["data"][key] = value
            else:
                keys[key] = value
        with explained(f"The sweep of {self.name!r} at {point}"):
            return self.model_validate(keys)

    @model_validator(mode="before")
    @classmethod
    def _swept_keys_may_be_left_out(cls, given: Any) -> Any:
        match given:
            case {"data": dict(data), "sweep": sweep}:
                return given | {"data": sweeps.first_data(sweep) | data}
        return given

    @field_validator("lambdas")
    @classmethod
    def _known_penalties(cls, lambdas: dict[str, Grid]) -> dict[str, Grid]:
        _check_known("penalty", lambdas, PENALTIES)
        return {name: lambdas[name] for name in PENALTIES if name in lambdas}

    @field_validator("loss")
    @classmethod
    def _known_loss(cls, loss: str) -> str:
        _check_known("loss", [loss], LOSSES)
        return loss

    @field_validator("compressions")
    @classmethod
    def _known_compressions(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        _check_known("compression", names, COMPRESSIONS)
        return tuple(name for name in COMPRESSIONS if name in names)

    @model_validator(mode="after")
    def _keys_for_mixtures(self) -> Self:
        needs_theory = self.maps or not self.simulate
        if needs_theory and not self.has_theory():
            raise ValueError(
                f"maps and simulate: false need the theory, which has no {self.departures()[0]}"
            )
        if not isinstance(self.data, Mixture):
            if needs_theory:
                raise ValueError("maps and simulate: false need the theory, so data of kind gmm")
            return self
        if self.maps and not self.data.is_standard:
            raise ValueError(
                "maps need a mixture with no priors, transition, spectrum or list of sigma"
            )
        if self.target_error >= 1 - 1 / self.data.k:
            raise ValueError("target_error must be below (k−1)/k, the error of guessing")
        return self

    @model_validator(mode="after")
    def _keys_for_own_data(self) -> Self:
        trains = self.budget() != Budget() or self.class_weight or self.random_state is not None
        if trains and not isinstance(self.data, OwnData):
            raise ValueError(
                "nonzeros needs data of kind table, npz or idx, as do bits: 32, max_bytes, "
                "max_operations, random_features, class_weight and random_state"
            )
        return self

    @model_validator(mode="after")
    def _sweep_is_possible(self) -> Self:
        settings = self.data.settings()
        fixed = ("kind", "paper", "test", *sweeps.EFFORT_KEYS)
        for key in sweeps.varied_keys(self.sweep):
            if key in fixed or isinstance(settings.get(key), Path):
                raise ValueError(f"sweep cannot vary {key}: write one experiment for each")
        if isinstance(self.sweep, list) and not all(map(sweeps.suffix, self.sweep)):
            raise ValueError("each point of a sweep needs a key of data, or labels or loss")
        count = sweeps.count(self.sweep)
        if count > MAX_SWEEP:
            raise ValueError(f"sweep has {count} combinations; the limit is {MAX_SWEEP}")
        return self


class StudyConfig(Section):
    """The top level of a config file."""

    study: Name = Field(
        "paper", description="The folder under `results/`. By default the config file's stem."
    )
    solver: Solver = Field(
        "path",
        description="`path` follows the exact solution along λ. `cvxpy` is the paper's method, "
        "with one job for each λ.",
    )
    seed: Whole = Field(0, description="The seed of every random draw.")
    trials: Count | None = Field(
        None,
        le=MAX_TRIALS,
        description="Trials to average: 20 by default, 5 for own data, "
        "and always 1 where nothing is random.",
    )
    experiments: list[ExperimentConfig] = Field(
        min_length=1,
        description="The experiments to run. If the config has no such key, the paper's are run.",
    )
    figure_width: Positive = Field(
        3.4, ge=3, le=20, description="In inches: 3.4 is one column of a journal, and 7 is two."
    )
    style: Text | None = Field(
        None, description="A Matplotlib style to apply over ours: its name, or an `.mplstyle` file."
    )
    max_memory_gb: Positive | None = Field(
        None,
        description="A mixture is refused if one of its jobs needs more memory than this. "
        "By default it is the limit of this machine, `ulimit` or the cgroup.",
    )
    mnist_folder: Folder | None = Field(
        None, description="A folder with MNIST's four original files, for other digits or sizes."
    )
    mnist_mirrors: list[str] = Field(
        [
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        description="Where to download those files, in order, if there is no `mnist_folder`.",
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

    def trials_of(self, experiment: ExperimentConfig) -> int:
        """How many trials an experiment has, if anything in it is random."""
        if not experiment.simulate:
            return 0
        if experiment.trials:
            return experiment.trials
        usual = self.trials or experiment.data.usual_trials
        # Two trials are the fewest that give a standard error.
        scaled = max(round(usual * experiment.trials_factor), min(usual, 2))
        return min(scaled, MAX_TRIALS)

    def solver_of(self, experiment: ExperimentConfig) -> Solver:
        return experiment.solver or self.solver

    def matplotlib_style(self) -> str | Path | None:
        return Path(self.style) if self.style and self.style.endswith(".mplstyle") else self.style

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        """Counted from the sizes alone, since planning too large a study would take minutes."""
        jobs = 0
        lambdas = 0
        for experiment, points in chain.from_iterable(map(_alike_points, self.experiments)):
            blocks = ceil(self.trials_of(experiment) / BLOCK)
            jobs += points * (blocks + 2)
            for penalty, grid in experiment.lambdas.items():
                solver = solver_for(penalty, self.solver_of(experiment), experiment.loss)
                solves = 1 if solver == "path" else _length(grid)
                jobs += points * (solves * 2 * (blocks + 1) + 1)
                lambdas += points * _length(grid)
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
            names += [name for name, _ in experiment.named_points()]
        # Some file systems take names that differ only in case for one.
        counts = Counter(name.casefold() for name in names)
        for name in names:
            if counts[name.casefold()] > 1:
                raise ValueError(f"experiments: two have the name {name!r}; each needs its own")
        return self


def _alike_points(entry: ExperimentConfig) -> list[tuple[ExperimentConfig, int]]:
    """Configs that are as much work as its points, each with the number that it stands for."""
    if isinstance(entry.sweep, dict):
        return [(entry, sweeps.count(entry.sweep))]
    return [(entry.at(name, point), 1) for name, point in entry.named_points()]


def _length(grid: Grid) -> int:
    if isinstance(grid, Range):
        return grid.points
    return len(grid) if isinstance(grid, list) else AUTO_POINTS
