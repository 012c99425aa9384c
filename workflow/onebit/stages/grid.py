"""The `auto` λ grid of real data, from its first trial."""

import numpy as np

from onebit import storage
from onebit.grids import auto_grid
from onebit.samples import samples
from onebit.solvers.penalties import PENALTIES


def run(output: str, *, dataset: str, penalty: str) -> None:
    with storage.read(dataset) as data:
        X, Y = next(samples(data)).training()
    lambdas = auto_grid(PENALTIES[penalty], X.T @ Y, float(np.vdot(X, X)), min(X.shape))
    with storage.create(output, "grid", {"dataset": dataset, "penalty": penalty}) as file:
        file.put({"lambdas": lambdas})
