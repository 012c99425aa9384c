"""Draws or reads a block of trials of any kind of data."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from onebit.cache.keys import Cost, Job, planned
from onebit.config.experiments import Experiment
from onebit.datasets.kind import DataKind
from onebit.stages import download


@dataclass(frozen=True)
class Draw:
    data: DataKind
    seed: int
    trials: tuple[int, ...]
    store_rows: bool = True


@cache
def blocks(experiment: Experiment) -> list[Job[Draw]]:
    data = experiment.data
    values = experiment.shape.n * experiment.shape.d
    return [
        planned(
            __name__,
            f"{experiment.label}-t{trials[0]}",
            Draw(data, experiment.study.seed, trials, experiment.config.store_rows),
            gathers=downloads(experiment),
            reads=data.files(),
            cost=Cost.of(4 * values, 100 * values * len(trials)),
            rule=data.rule,
        )
        for trials in experiment.blocks
    ]


def downloads(experiment: Experiment) -> list[Job[object]]:
    return [download.of(experiment.study)] if experiment.data.needs_mnist() else []


def main(settings: Draw, dataset: Path, originals: Path | None = None) -> None:
    from onebit.cache.datasets import write_dataset

    data = settings.data
    block = data.block(settings.seed, settings.trials, [originals] if originals else data.files())
    # No path of the user's is recorded.
    keys = {name: value for name, value in data.settings().items() if not isinstance(value, Path)}
    parameters = {"kind": data.kind, **keys, "seed": settings.seed, "trials": settings.trials}
    write_dataset(dataset, block, settings.trials, parameters, settings.store_rows)
