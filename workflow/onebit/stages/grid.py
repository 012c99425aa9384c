"""Finds an `auto` grid of λ from the first trial, where no theory gives one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from onebit.cache.keys import Job, planned
from onebit.common.arrays import Floats
from onebit.config.experiments import Experiment
from onebit.datasets.trials import Problem
from onebit.solvers.grids import auto_grid
from onebit.solvers.losses import LOSSES
from onebit.solvers.penalties import PENALTIES
from onebit.stages import dataset, recover
from onebit.stages.recover import problems


@dataclass(frozen=True)
class Grid:
    penalty: str
    loss: str
    is_clean: bool = False


@cache
def needed(experiment: Experiment, penalty: str) -> list[Job[Grid]]:
    """No job, if the grid is known already."""
    if experiment.lambdas[penalty]:
        return []
    first = dataset.blocks(experiment)[0]
    settings = Grid(penalty, experiment.config.loss, experiment.config.labels == "clean")
    labels = recover.needed(experiment, first)
    return [planned(__name__, penalty, settings, inside=first, gathers=labels, cost=first.cost)]


def offset_of(problem: Problem, loss: str) -> Floats:
    """The scores of zero weights."""
    if problem.shares is None:
        return np.zeros(problem.Y.shape[1])
    return LOSSES[loss].intercept(problem.shares)


def correlations(problem: Problem, loss: str) -> Floats:
    """(d, k): Xᵀ times the residuals of zero weights, from which λ_max follows."""
    scores = np.broadcast_to(offset_of(problem, loss), problem.Y.shape)
    return problem.X.T @ LOSSES[loss].residual(scores, problem.Y)


def lambdas_from(given: tuple[float, ...] | None, grid: Path | None) -> Floats:
    """The config's values, or else those that this stage found."""
    from onebit.cache import storage

    return storage.read_array(grid, "lambdas") if grid else np.array(given)


def main(settings: Grid, dataset: Path, labels: Path | None, grid: Path) -> None:
    from onebit.cache import storage

    _, problem = next(problems(dataset, settings.is_clean, labels))
    lambdas = auto_grid(
        PENALTIES[settings.penalty],
        correlations(problem, settings.loss),
        trace=float(np.vdot(problem.X, problem.X)),
        rank=min(problem.X.shape),
    )
    with storage.create(grid, "grid", {"dataset": str(dataset), **vars(settings)}) as file:
        file.put({"lambdas": lambdas})
