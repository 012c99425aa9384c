"""Recovers the labels of a block of trials, and says which labels the solves then take."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from onebit.cache.keys import Cost, Job, planned
from onebit.common.arrays import Floats
from onebit.config.experiments import Experiment, Study
from onebit.datasets.trials import Problem
from onebit.labels import recover_labels
from onebit.stages import dataset, table
from onebit.stages.dataset import Draw


def plan(study: Study) -> list[Job[object]]:
    inputs = [
        (each.caption, job)
        for each in study.experiments
        for block in dataset.blocks(each)
        for job in needed(each, block)
    ]
    return table.of("recovery", "each trial's wrong labels, before and after recovery", inputs)


@cache
def needed(experiment: Experiment, block: Job[Draw]) -> list[Job[int]]:
    """No job, unless the experiment is on recovered labels."""
    if experiment.config.labels != "recovered":
        return []
    n, d, k = experiment.shape
    rank = min(n, d)
    cost = Cost.of(6 * n * d + 8 * rank**2 + 50 * n * k, n * d * rank * len(block.settings.trials))
    return [planned(__name__, "labels", experiment.study.seed, inside=block, cost=cost)]


def problems(
    dataset: Path, is_clean: bool, recovered: Path | None
) -> Iterator[tuple[str, Problem]]:
    """Each trial's number and problem: on its true labels, its `recovered` ones, or as it is."""
    from onebit.cache import storage
    from onebit.cache.datasets import read_trials

    with storage.read(dataset) as data:
        for number, trial in read_trials(data):
            problem = trial.problem()
            if recovered:
                posterior = storage.read_array(recovered, f"trials/{number}/posterior")
                problem = _with_targets(problem, posterior)
            elif is_clean:
                problem = _with_targets(problem, np.eye(problem.Y.shape[1])[trial.true_labels])
            yield number, problem


def _with_targets(problem: Problem, Y: Floats) -> Problem:
    return Problem(problem.X, Y, None if problem.shares is None else Y.mean(axis=0))


def main(settings: int, dataset: Path, labels: Path) -> None:
    """Its only setting is the seed. The true labels only report."""
    from onebit.cache import storage
    from onebit.cache.datasets import read_trials

    rows = []
    with (
        storage.read(dataset) as data,
        storage.create(labels, "labels", {"dataset": str(dataset), "seed": settings}) as file,
    ):
        for number, trial in read_trials(data):
            X, Y, _ = trial.problem()
            found = recover_labels(X, trial.labels, k=Y.shape[1], seed=settings)
            arrays = {"posterior": found.posterior, "transition": found.transition}
            file.put({"trials": {number: arrays}})
            row = {
                "trial": int(number),
                "recovered": found.is_recovered,
                "wrong_before": np.mean(trial.labels != trial.true_labels),
                "wrong_after": np.mean(found.posterior.argmax(axis=1) != trial.true_labels),
                "reason": found.reason,
            }
            rows.append(row)
        file.put_rows("table", rows)


def notes_on(recovered: list[Path]) -> list[str]:
    """Whether any of these blocks' trials kept their given labels."""
    from onebit.cache import storage

    kept: list[str] = []
    trials = 0
    for path in recovered:
        with storage.read(path) as file:
            kept += file["table/reason"][~file["table/recovered"]].tolist()
            trials += len(file["table/trial"])
    if not kept:
        return []
    return [
        f"The given labels were kept in {len(kept)} of {trials} trials. In the first: {kept[0]}"
    ]
