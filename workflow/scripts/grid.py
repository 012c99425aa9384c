import numpy as np

from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.solvers.grids import auto_grid
from onebit.solvers.penalties import PENALTIES


@script
def main(dataset: str, grid: str, penalty: str) -> None:
    with storage.read(dataset) as data:
        X, Y = next(read_trials(data))[1].training()
    lambdas = auto_grid(PENALTIES[penalty], X.T @ Y, float(np.vdot(X, X)), min(X.shape))
    with storage.create(grid, "grid", {"dataset": dataset, "penalty": penalty}) as file:
        file.put({"lambdas": lambdas})
