"""Solves a block of trials: a whole grid along the exact path, or one λ with CVXPY."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onebit.cache.keys import Cost, Job, planned
from onebit.common.arrays import Floats
from onebit.config.experiments import Experiment
from onebit.datasets.trials import Problem
from onebit.errors import NumericalError
from onebit.solvers import solve_path
from onebit.solvers.grids import AUTO_POINTS, check_point
from onebit.solvers.penalties import PENALTIES, solver_for
from onebit.solvers.solve import Solution
from onebit.stages import grid, recover
from onebit.stages.dataset import Draw
from onebit.stages.grid import correlations, lambdas_from, offset_of
from onebit.stages.recover import problems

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
    is_clean: bool = False


def parts(experiment: Experiment, penalty: str) -> list[Solve]:
    """A path solves its whole grid in one job, and CVXPY one λ."""
    loss = experiment.config.loss
    solver = solver_for(penalty, experiment.solver, loss)
    is_clean = experiment.config.labels == "clean"
    whole = Solve(penalty, loss, solver, experiment.lambdas[penalty], is_clean=is_clean)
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
        gathers=[*recover.needed(experiment, block), *grid.needed(experiment, settings.penalty)],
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


def main(
    settings: Solve,
    dataset: Path,
    labels: Path | None,
    grid: Path | None,
    weights: Path,
    threads: int,
) -> None:
    from onebit.cache import storage

    lambdas = lambdas_from(settings.lambdas, grid)
    if settings.index is not None:
        lambdas = lambdas[[settings.index]]
    trials = problems(dataset, settings.is_clean, labels)
    if settings.check:
        number, problem = next(trials)
        trials = iter([(number, problem)])
        lambdas = _points_to_check(settings, problem, lambdas)
    # Weights that are meant for compression repeat a few values. Ridge's would not shrink.
    deflate = ["weights"] if PENALTIES[settings.penalty].compressions else []
    with storage.create(weights, "weights", _parameters(settings, dataset, labels)) as file:
        file.put({"lambdas": lambdas})
        offsets = []
        for number, problem in trials:
            offsets.append(offset_of(problem, settings.loss))
            try:
                solution = _solved(settings, problem, offsets[-1], lambdas, threads)
            except NumericalError as error:
                raise NumericalError(f"In trial {number}: {error}") from error
            file.put({"trials": {number: vars(solution)}}, deflate)
            log.info("Trial %s: worst gap %.1e", number, solution.gap.max())
        file.put({"intercepts": offsets})


def _solved(
    settings: Solve, problem: Problem, offset: Floats, lambdas: Floats, threads: int
) -> Solution:
    return solve_path(
        problem.X,
        problem.Y,
        settings.penalty,
        lambdas,
        settings.solver,
        loss=settings.loss,
        offset=offset,
        threads=threads,
    )


def _parameters(settings: Solve, dataset: Path, recovered: Path | None) -> dict[str, object]:
    from onebit.cache import storage

    labels = "given"
    if recovered:
        labels = "recovered"
    elif settings.is_clean:
        labels = "clean"
    with storage.read(dataset) as data:
        return {
            "dataset": str(dataset),
            "data": data.parameters,
            "labels": labels,
            "penalty": settings.penalty,
            "loss": settings.loss,
            "solver": settings.solver,
            "check": settings.check,
        }


def _points_to_check(settings: Solve, problem: Problem, lambdas: Floats) -> Floats:
    XtE = correlations(problem, settings.loss)
    return np.unique([check_point(settings.penalty, XtE, lambdas, at) for at in _CHECK_POSITIONS])
