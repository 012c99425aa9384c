import numpy as np

from onebit.compression import usual_compressions
from onebit.datasets.trials import MixtureTrial
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.pipeline.settings import Solve


@script
def main(dataset: str, weights: str, prediction: list[str], evaluation: str, solve: Solve) -> None:
    compressions, share, quantities, certificates = usual_compressions(solve.penalty), None, [], []
    with storage.read(dataset) as data, storage.read(weights) as solved:
        lambdas, numbers = solved["lambdas"], solved.group("trials").names()
        if prediction:
            rows = np.searchsorted(storage.read_array(prediction[0], "paper/lambda"), lambdas)
            share = storage.read_array(prediction[0], "paper/nonzero_share")[rows]
        for number, (_, trial) in zip(numbers, read_trials(data), strict=False):
            certificates.append(solved.group(f"trials/{number}").arrays())
            W = certificates[-1].pop("weights")
            if isinstance(trial, MixtureTrial):
                sigma = data.parameters["sigma"]
                quantities.append(on_mixture(W, trial.means, sigma, compressions, share))
            else:
                quantities.append(on_test_set(W, trial, compressions))
        with storage.create(evaluation, "evaluation", solved.parameters) as file:
            file.put({"lambdas": lambdas, "trials": np.array(numbers, dtype=int)})
            file.put_rows("certificate", certificates)
            file.put_rows("quantities", quantities)
