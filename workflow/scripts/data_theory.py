from pathlib import Path

import numpy as np

from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.moment_theory import predict_data
from onebit.pipeline.settings import PredictData


@script
def main(
    dataset: str,
    grid: list[str],
    originals: list[str],
    moments: list[Path],
    prediction: str,
    predict: PredictData,
) -> None:
    lambdas = np.array(predict.lambdas or storage.read_array(grid[0], "lambdas"))
    mnist = next(map(storage.read_npz, [*originals, *moments]), None)  # type: ignore[arg-type]
    with storage.read(dataset) as data:
        predicted = predict_data(data, predict, lambdas, mnist)
    predicted.write(prediction, {"dataset": dataset, "penalty": predict.penalty})
