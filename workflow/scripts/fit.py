from dataclasses import asdict

from onebit.datasets.trials import SplitTrial
from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.pipeline.models import fit_trial
from onebit.pipeline.settings import Fit


@script
def main(dataset: str, models: str, fit: Fit) -> None:
    with (
        storage.read(dataset) as data,
        storage.create(models, "selection", asdict(fit)) as file,
    ):
        _, trial = next(read_trials(data))
        assert isinstance(trial, SplitTrial)
        fit_trial(data, trial, fit, file)
