"""A study as its stages see it: sweeps are expanded, and each experiment knows its defaults."""

from dataclasses import dataclass
from functools import cached_property

from onebit.config import sweeps
from onebit.config.study import BLOCK, ExperimentConfig, Range, StudyConfig
from onebit.datasets.kind import DataKind, Shape
from onebit.datasets.mixture import Mixture
from onebit.datasets.own import OwnData
from onebit.report.captions import Caption, Value
from onebit.solvers.grids import mixture_grid
from onebit.solvers.penalties import PENALTIES

# None stands for an `auto` grid that must be found from the data.
Lambdas = tuple[float, ...] | None

_CHECK_LIMIT = 1e7  # n·d·k


@dataclass(frozen=True, eq=False)
class Experiment:
    """`config` is its `entry` in the config, or one point of that entry's sweep."""

    config: ExperimentConfig
    entry: ExperimentConfig
    study: StudyConfig

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def data(self) -> DataKind:
        return self.config.data

    @cached_property
    def shape(self) -> Shape:
        return self.data.shape()

    @cached_property
    def label(self) -> str:
        """What the names of its folders in the cache start with."""
        return f"{self.data.kind}-{self.data.folder_name()}"

    @cached_property
    def trials(self) -> int:
        return self.study.trials_of(self.config) if self.data.is_random() else 1

    @property
    def solver(self) -> str:
        return self.study.solver_of(self.config)

    @property
    def blocks(self) -> list[tuple[int, ...]]:
        """The numbers of the trials that share each job."""
        numbers = tuple(range(self.trials))
        return [numbers[first : first + BLOCK] for first in numbers[::BLOCK]]

    @cached_property
    def mixture(self) -> Mixture | None:
        """The data as the theory takes it, if it is a mixture."""
        return self.data.as_corrupted() if isinstance(self.data, Mixture) else None

    @cached_property
    def lambdas(self) -> dict[str, Lambdas]:
        grids: dict[str, Lambdas] = {}
        for penalty, grid in self.config.lambdas.items():
            if isinstance(grid, Range):
                grids[penalty] = tuple(grid.values())
            elif isinstance(grid, list):
                grids[penalty] = tuple(grid)
            elif self.mixture:
                grids[penalty] = tuple(mixture_grid(PENALTIES[penalty], self.mixture))
            else:
                grids[penalty] = None
        return grids

    @property
    def is_cross_checked(self) -> bool:
        if self.config.cross_check is not None:
            return self.config.cross_check
        n, d, k = self.shape
        return not isinstance(self.data, OwnData) and n * d * k <= _CHECK_LIMIT

    @property
    def is_brief(self) -> bool:
        """Whether it is a point of a sweep that gets no figure or advice of its own."""
        return self.entry.has_brief_points()

    @cached_property
    def caption(self) -> Caption:
        values = self.data.settings()
        values |= {key: getattr(self.config, key) for key in sweeps.METHOD_KEYS}
        keys = sweeps.varied_keys(self.entry.sweep)
        swept: list[tuple[str, Value]] = [(key, values[key]) for key in keys]
        about = ", ".join([self.data.describe(), *self.config.departures()])
        return Caption(self.name, about, self.trials, swept=tuple(swept))


@dataclass(frozen=True, eq=False)
class Study:
    config: StudyConfig

    @cached_property
    def experiments(self) -> list[Experiment]:
        return [
            Experiment(point, entry, self.config)
            for entry in self.config.experiments
            for point in points_of(entry)
        ]


def points_of(entry: ExperimentConfig) -> list[ExperimentConfig]:
    """The entry itself, or an experiment for each point of its sweep."""
    return [entry.at(name, point) for name, point in entry.named_points()] or [entry]
