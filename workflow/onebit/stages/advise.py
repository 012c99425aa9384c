"""Finds each penalty's best λ on a mixture, and the most sparsity that keeps a target error."""

from dataclasses import dataclass
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.config.experiments import Experiment, Study
from onebit.datasets.mixture import Mixture
from onebit.solvers.grids import AUTO_POINTS
from onebit.stages import table, theory


@dataclass(frozen=True)
class Advise:
    mixture: Mixture
    target_error: float


def plan(study: Study) -> list[Job[object]]:
    inputs = [(each.caption, job) for each in study.experiments for job in of(each)]
    return table.of("advice", "the λ that the theory recommends", inputs, targets=["advice"])


def of(experiment: Experiment) -> list[Job[Advise]]:
    mixture = experiment.mixture
    if mixture is None or experiment.is_brief or not experiment.config.has_theory():
        return []
    settings = Advise(mixture, experiment.config.target_error)
    cost = theory.drawing_cost(experiment.shape, AUTO_POINTS, not mixture.is_standard)
    return [planned(__name__, experiment.label, settings, cost=cost)]


def main(settings: Advise, advice: Path) -> None:
    from onebit.cache import storage
    from onebit.theory.advice import advice_rows

    parameters = settings.mixture.settings() | {"target_error": settings.target_error}
    with storage.create(advice, "advice", parameters) as file:
        file.put_rows("table", advice_rows(settings.mixture, settings.target_error))
