"""Finds the least error that a mixture allows, for any classifier and for one-bit weights."""

from dataclasses import asdict, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from onebit.cache.keys import Job, planned
from onebit.config.experiments import Experiment, Study
from onebit.datasets.mixture import Mixture
from onebit.errors import InputError
from onebit.report.captions import Caption
from onebit.stages import table

Mixtures = tuple[Mixture, ...]

_BITS = {"any": None, "one_bit": 1}
_POINTS = 100  # of a sweep, to a job


def plan(study: Study) -> list[Job[object]]:
    inputs = list(of_study(study).values())
    return table.of("limits", "the least error that each mixture allows", inputs)


@cache
def of_study(study: Study) -> dict[Experiment, tuple[Caption, Job[object]]]:
    """For each experiment on a mixture, its caption and the job that holds its limits."""
    found: dict[Experiment, tuple[Caption, Job[object]]] = {}
    on_mixtures = (each for each in study.experiments if each.mixture)
    for _, sweep in groupby(on_mixtures, lambda each: each.entry.name):
        points = list(sweep)
        for first in range(0, len(points), _POINTS):
            batch = points[first : first + _POINTS]
            job = planned(__name__, batch[0].label, tuple(map(_as_labelled, batch)))
            for part, each in enumerate(batch):
                found[each] = replace(each.caption, part=str(part)), job
    return found


def _as_labelled(experiment: Experiment) -> Mixture:
    """Clean labels allow less error. Recovered ones know only what the given ones do."""
    assert experiment.mixture is not None
    if experiment.config.labels == "clean":
        return replace(experiment.mixture, c=0.0, transition=None)
    return experiment.mixture


def main(settings: Mixtures, limits: Path) -> None:
    from onebit.cache import storage
    from onebit.theory import least_error

    with storage.create(limits, "limits", {"mixtures": list(map(asdict, settings))}) as file:
        for part, mixture in enumerate(settings):
            errors = {}
            notes = []
            try:
                for weights, bits in _BITS.items():
                    errors[weights] = least_error(**mixture.settings(), bits=bits)
            except InputError as reason:
                notes.append(f"It has no row in limits.csv: {reason}")
            columns = {"weights": np.array([*errors], str), "error": np.array([*errors.values()])}
            file.put({str(part): {"table": columns, "notes": {"note": np.array(notes, str)}}})
