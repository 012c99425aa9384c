"""Solves a block of trials: a whole grid along the exact path, or one λ with CVXPY."""

import logging
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from onebit.cache.keys import Cost, Job, planned
from onebit.common.arrays import Floats
from onebit.config.experiments import Experiment
from onebit.datasets.trials import Problem
from onebit.errors import NumericalError
from onebit.solvers import solve_path
from onebit.solvers.grids import AUTO_POINTS, check_point
from onebit.solvers.penalties import solver_for
from onebit.stages import grid
from onebit.stages.dataset import Draw
from onebit.stages.grid import correlations, lambdas_from, offset_of

log = logging.getLogger(__name__)

_CHECK_POSITIONS = (0.35, 0.7)
_LARGE = 1e7  # d times the rank, from which a path spends threads on its classes


@dataclass(frozen=True)
class Solve:
    """All of `lambdas`, or of the `auto` grid if there are none; or only the λ at `index`.

    A `check` solves only the first trial, at a few λ where CVXPY can vouch for a path.
    """

    penalty: str
    loss: str
    solver: str
    lambdas: tuple[float, ...] | None
    index: int | None = None
    check: bool = False


def parts(experiment: Experiment, penalty: str) -> list[Solve]:
    """A path solves its whole grid in one job, and CVXPY one λ."""
    loss = experiment.config.loss
    solver = solver_for(penalty, experiment.study.solver, loss)
    whole = Solve(penalty, loss, solver, experiment.lambdas[penalty])
    if solver == "path":
        return [whole]
    if whole.lambdas is None:
        return [replace(whole, index=index) for index in range(AUTO_POINTS)]
    return [replace(whole, lambdas=(lam,)) for lam in whole.lambdas]


def of(experiment: Experiment, block: Job[Draw], settings: Solve) -> Job[Solve]:
    return planned(
        __name__,
        f"{settings.penalty}-check" if settings.check else settings.penalty,
        settings,
        inside=block,
        gathers=grid.needed(experiment, settings.penalty),
        cost=_cost(experiment, settings, 1 if settings.check else len(block.settings.trials)),
        rule=settings.solver,
    )


def _cost(experiment: Experiment, settings: Solve, trials: int) -> Cost:
    n, d, k = experiment.shape
    rank = min(n, d)
    operations = k * n * d * rank * trials
    if settings.solver == "cvxpy":
        return Cost.of(3 * n * d + 100 * d * rank, 10 * operations)
    threads = min(k, 4) if d * rank > _LARGE else 1
    weights = len(settings.lambdas or range(AUTO_POINTS)) * d * k
    return Cost.of(3 * n * d + (4 + 2 * threads) * d * rank + 4 * weights, operations, threads)


def main(settings: Solve, dataset: Path, grid: Path | None, weights: Path, threads: int) -> None:
    from onebit.cache import storage
    from onebit.cache.datasets import first_trial, read_trials

    lambdas = lambdas_from(settings.lambdas, grid)
    if settings.index is not None:
        lambdas = lambdas[[settings.index]]
    with storage.read(dataset) as data:
        if settings.check:
            lambdas = _points_to_check(settings, first_trial(data).problem(), lambdas)
        parameters = {
            "dataset": str(dataset),
            "data": data.parameters,
            "penalty": settings.penalty,
            "loss": settings.loss,
            "solver": settings.solver,
            "check": settings.check,
        }
        with storage.create(weights, "weights", parameters) as file:
            file.put({"lambdas": lambdas})
            for number, trial in islice(read_trials(data), 1 if settings.check else None):
                problem = trial.problem()
                try:
                    solution = solve_path(
                        problem.X,
                        problem.Y,
                        settings.penalty,
                        lambdas,
                        settings.solver,
                        loss=settings.loss,
                        offset=offset_of(problem, settings.loss),
                        threads=threads,
                    )
                except NumericalError as error:
                    raise NumericalError(f"In trial {number}: {error}") from error
                file.put({"trials": {number: vars(solution)}})
                log.info("Trial %s: worst gap %.1e", number, solution.gap.max())


def _points_to_check(settings: Solve, problem: Problem, lambdas: Floats) -> Floats:
    XtE = correlations(problem, settings.loss)
    return np.unique([check_point(settings.penalty, XtE, lambdas, at) for at in _CHECK_POSITIONS])
