"""Predicts the curves of several points of a large sweep that has no simulation."""

from dataclasses import asdict, replace
from functools import cache
from itertools import groupby
from pathlib import Path

from onebit.cache.keys import Cost, Job, planned
from onebit.cache.predictions import put_curve
from onebit.config.experiments import Experiment, Study
from onebit.report.captions import Caption
from onebit.stages import theory
from onebit.stages.theory import Predict, predict_mixture

Batch = tuple[Predict, ...]

_POINTS = 10  # to a job
_MOST_DRAWS = 24


@cache
def of_study(study: Study) -> dict[Experiment, list[tuple[Caption, Job[Batch]]]]:
    """For each experiment that is batched, each curve's caption and the job that holds it."""
    batched = [each for each in study.experiments if each.is_brief and not each.trials]
    found: dict[Experiment, list[tuple[Caption, Job[Batch]]]] = {each: [] for each in batched}
    for _, sweep in groupby(batched, lambda each: each.entry.name):
        points = list(sweep)
        for first in range(0, len(points), _POINTS):
            wanted = [(each, p) for each in points[first : first + _POINTS] for p in each.lambdas]
            job = _batch(wanted)
            for part, (each, penalty) in enumerate(wanted):
                found[each].append((replace(each.caption, penalty=penalty, part=str(part)), job))
    return found


def _batch(wanted: list[tuple[Experiment, str]]) -> Job[Batch]:
    batch = []
    costs = []
    for experiment, penalty in wanted:
        settings = theory.wanted(experiment, penalty, experiment.lambdas[penalty])
        batch.append(replace(settings, most_draws=_MOST_DRAWS))
        costs.append(theory.cost_of(experiment.shape, settings))
    # With so few draws, a curve takes about a quarter of its usual time.
    cost = Cost(max(each.mem_mb for each in costs), sum(each.minutes for each in costs) / 4)
    return planned(__name__, wanted[0][0].label, tuple(batch), cost=cost)


def main(settings: Batch, curves: Path) -> None:
    from onebit.cache import storage

    with storage.create(curves, "curves", {"curves": list(map(asdict, settings))}) as file:
        for part, wanted in enumerate(settings):
            file.put({str(part): {}})
            put_curve(file.group(str(part)), [], [predict_mixture(wanted)])
