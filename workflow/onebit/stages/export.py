"""Writes one of a study's models as a plain archive."""

from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.common.atomic import write_npz
from onebit.common.sizes import EXPORTED
from onebit.config.experiments import Study
from onebit.stages import fit


def plan(study: Study) -> list[Job[object]]:
    return [
        planned(__name__, f"{each.name}/{model}", model, gathers=[trained], targets=["models"])
        for each in study.experiments
        for trained in fit.of(each)
        for model in EXPORTED
    ]


def main(settings: str, models: Path, model: Path) -> None:
    """Its only setting is the model's name."""
    from onebit.cache import storage

    with storage.read(models) as file:
        write_npz(model, file.group(f"models/{settings}").arrays())
