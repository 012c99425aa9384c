from dataclasses import fields

import numpy as np

from onebit.compression import usual_compressions
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.parameters import Mixture
from onebit.datasets.trials import MixtureTrial
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.pipeline.settings import Score


@script
def main(dataset: str, weights: str, prediction: list[str], evaluation: str, score: Score) -> None:
    compressions = usual_compressions(score.penalty, score.bits)
    share, quantities, certificates, tested = None, [], [], None
    with storage.read(dataset) as data, storage.read(weights) as solved:
        lambdas, numbers = solved["lambdas"], solved.group("trials").names()
        if prediction:
            rows = np.searchsorted(storage.read_array(prediction[0], "paper/lambda"), lambdas)
            share = storage.read_array(prediction[0], "paper/nonzero_share")[rows]
        for number, (_, trial) in zip(numbers, read_trials(data, drawn_rows=False), strict=False):
            certificates.append(solved.group(f"trials/{number}").arrays())
            W = certificates[-1].pop("weights")
            if isinstance(trial, MixtureTrial):
                mixture = Mixture(**{f.name: data.parameters[f.name] for f in fields(Mixture)})
                classes = Gaussians.of(mixture, trial.means, trial.basis)
                quantities.append(on_mixture(W, classes, compressions, share))
            else:
                if not (tested and trial.has_test_of(tested)):
                    tested, (X, labels) = trial, trial.test()
                intercept = trial.preprocessing.intercept
                quantities.append(on_test_set(W, X, labels, intercept, compressions))
        with storage.create(evaluation, "evaluation", solved.parameters) as file:
            file.put({"lambdas": lambdas, "trials": np.array(numbers, dtype=int)})
            file.put({"classes": data["classes"]})
            file.put_rows("certificate", certificates)
            file.put_rows("quantities", quantities)
