"""The config's experiments, with their sweeps expanded and every default filled in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onebit.common.sizes import Budget
from onebit.datasets.mixture import corrupted_share
from onebit.datasets.parameters import Mixture, Mnist, OwnData
from onebit.pipeline.config.loading import members
from onebit.pipeline.config.study import BLOCK, Experiment, Range, Study
from onebit.pipeline.settings import Bits, Block, Lambdas, Solve
from onebit.solvers.grids import AUTO_POINTS, mixture_grid
from onebit.solvers.penalties import PENALTIES, solver_for

_CHECK_POSITIONS = (0.35, 0.7)
_CHECK_LIMIT = 1e7  # n·d·k


@dataclass(frozen=True)
class Resolved:
    """`entry` names its entry in the config, and `row` is its row of experiments.csv.

    `mixture` is what the theory is given: its c is the share really corrupted. `swept` has its
    values of the entry's sweep, and `brief` says that the sweep is large.
    """

    name: str
    entry: str
    label: str
    about: str
    row: dict[str, Any]
    data: Mixture | Mnist | OwnData
    files: tuple[Path, ...]
    mixture: Mixture | None
    lambdas: dict[str, Lambdas]
    trials: int
    seed: int
    solver: str
    cross_check: bool
    maps: bool
    target_error: float
    budget: Budget
    class_weight: str | dict[str, float] | None
    fit_seed: int
    bits: Bits
    moment_theory: bool
    swept: tuple[tuple[str, Any], ...]
    brief: bool

    @property
    def blocks(self) -> list[Block[Any]]:
        trials = tuple(range(self.trials))
        return [Block(self.data, self.seed, trials[t : t + BLOCK]) for t in trials[::BLOCK]]

    def identity(self, digest: Callable[[Path], str]) -> "Resolved":
        """The same for a config that has moved, since its files count by their content."""
        return replace(self, files=(), about="", row={"files": list(map(digest, self.files))})

    def solves(self, penalty: str) -> list[Solve]:
        """A path solves its whole grid in one job, and CVXPY one λ."""
        solver, lambdas = solver_for(penalty, self.solver), self.lambdas[penalty]
        if solver == "path":
            return [Solve(penalty, solver, lambdas)]
        if lambdas is None:
            return [Solve(penalty, solver, None, index) for index in range(AUTO_POINTS)]
        return [Solve(penalty, solver, (lam,)) for lam in lambdas]

    def checks(self, solve: Solve) -> list[Solve]:
        """The solves by which CVXPY checks a path."""
        if not (self.cross_check and self.trials and solve.solver == "path"):
            return []
        positions = _CHECK_POSITIONS[: len(solve.lambdas) if solve.lambdas else None]
        return [replace(solve, solver="cvxpy", check=position) for position in positions]


def resolve(study: Study) -> Iterator[Resolved]:
    for entry in study.experiments:
        for experiment in members(entry):
            yield _resolved(experiment, entry, study)


def _resolved(experiment: Experiment, entry: Experiment, study: Study) -> Resolved:
    config, data = experiment.data, experiment.data.parameters()
    trials = study.trials_of(experiment) if config.is_random() else 1
    mixture = None
    if isinstance(data, Mixture):
        rounded = data.sampling == "balanced" and data.is_standard
        mixture = replace(data, c=corrupted_share(data.n, data.k, data.c)) if rounded else data
    cross_check = experiment.cross_check
    if cross_check is None:
        cross_check = not isinstance(data, OwnData) and data.n * data.d * data.k <= _CHECK_LIMIT
    # Files go by their names, so that no folder of the user's is published.
    keys = {name: getattr(value, "name", value) for name, value in config.model_dump().items()}
    row = {"experiment": experiment.name, **keys, "trials": trials}
    row |= {
        "corrupted_share": mixture.c if mixture and not mixture.transition else None,
        "seed": study.seed,
        "solver": study.solver,
    }
    return Resolved(
        name=experiment.name,
        entry=entry.name,
        label=config.short_name(),
        about=config.describe(),
        row=row,
        data=data,
        files=config.files("train") + config.files("test"),
        mixture=mixture,
        lambdas={name: _values(name, grid, mixture) for name, grid in experiment.lambdas.items()},
        trials=trials,
        seed=study.seed,
        solver=study.solver,
        cross_check=cross_check,
        maps=experiment.maps,
        target_error=experiment.target_error,
        budget=experiment.budget(),
        class_weight=experiment.class_weight,
        fit_seed=study.seed if experiment.random_state is None else experiment.random_state,
        bits=experiment.rounded(),
        moment_theory=experiment.moment_theory or bool(mixture and not mixture.is_standard),
        swept=tuple((name, keys[name]) for name in entry.sweep if name in keys),
        brief=entry.is_large(),
    )


def _values(penalty: str, grid: str | list[float] | Range, mixture: Mixture | None) -> Lambdas:
    if isinstance(grid, str):
        return tuple(mixture_grid(PENALTIES[penalty], mixture)) if mixture else None
    return tuple(grid.values() if isinstance(grid, Range) else grid)
