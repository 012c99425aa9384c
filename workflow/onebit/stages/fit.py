"""Trains the dense, sparse, one-bit and compact models of a user's data, and tests them."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from onebit.cache.keys import Cost, Job, planned
from onebit.common.sizes import Budget
from onebit.config.experiments import Experiment, Study
from onebit.datasets.own import OwnData
from onebit.datasets.trials import SplitTrial
from onebit.stages import dataset, figure, table

_MOST_RANDOM_FEATURES = 2048  # that a limit on bytes can buy


@dataclass(frozen=True)
class Train:
    """The models of the first trial."""

    budget: Budget
    class_weight: str | dict[str, float] | None
    scale: bool
    intercept: bool
    seed: int


def plan(study: Study) -> list[Job[object]]:
    fits = [(each.caption, job) for each in study.experiments for job in of(each)]
    published = table.of("models", "the exported models", fits, targets=["models"])
    for name, about in {
        "tradeoff": "models of every size",
        "confusion": "the compact model's answers for each class",
        "doubtful": "rows whose labels look wrong",
        "note_details": "every column and row that the notes are about",
    }.items():
        published += table.of(name, about, fits, group=name)
    for each in study.experiments:
        if not each.is_brief:
            own = [(each.caption, job) for job in of(each)]
            published += figure.of(study, f"models_{each.name}", "models", own)
    return published


@cache
def of(experiment: Experiment) -> list[Job[Train]]:
    """No job, unless it has own data."""
    data = experiment.data
    if not isinstance(data, OwnData):
        return []
    config = experiment.config
    budget = config.budget()
    seed = experiment.study.seed if config.random_state is None else config.random_state
    settings = Train(budget, config.class_weight, data.scale, data.intercept, seed)
    n, d, k = experiment.shape
    inputs = d + (budget.hidden or (_MOST_RANDOM_FEATURES if budget.max_bytes else 0))
    cost = Cost.of(3 * n * d + n * inputs + 3e7, 500 * k * inputs * (n + 3e4))
    return [planned(__name__, "models", settings, inside=dataset.blocks(experiment)[0], cost=cost)]


def main(settings: Train, dataset: Path, models: Path) -> None:
    from onebit.cache import storage
    from onebit.cache.datasets import first_trial
    from onebit.classifier.fitting import Fit
    from onebit.report.models import groups_in, put_models

    with storage.read(dataset) as data:
        trial = first_trial(data)
        assert isinstance(trial, SplitTrial)
        fit = Fit(
            trial.features(trial.rows),
            trial.labels,
            data["classes"],
            trial.encoding,
            groups=groups_in(data, trial.rows),
            class_weight=settings.class_weight,
            scale=settings.scale,
            intercept=settings.intercept,
            seed=settings.seed,
        )
        with storage.create(models, "selection", asdict(settings)) as file:
            put_models(file, fit, settings.budget, data, trial)
