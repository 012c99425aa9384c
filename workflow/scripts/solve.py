import logging
from itertools import islice
from typing import Any

import numpy as np

from onebit.errors import NumericalError
from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.pipeline.settings import Solve
from onebit.solvers import solve_path
from onebit.solvers.grids import check_point

log = logging.getLogger("onebit")


@script
def main(dataset: str, grid: list[str], weights: str, solve: Solve, threads: int) -> None:
    lambdas = np.array(solve.lambdas or storage.read_array(grid[0], "lambdas"))
    lambdas = lambdas if solve.index is None else lambdas[[solve.index]]
    with storage.read(dataset) as data:
        parameters: dict[str, Any] = {"dataset": dataset, "data": data.parameters}
        parameters |= {"penalty": solve.penalty, "solver": solve.solver, "check": bool(solve.check)}
        with storage.create(weights, "weights", parameters) as file:
            if solve.check:
                X, Y = next(read_trials(data))[1].training()
                lambdas = np.array([check_point(solve.penalty, X.T @ Y, lambdas, solve.check)])
            file.put({"lambdas": lambdas})
            for number, trial in islice(read_trials(data), 1 if solve.check else None):
                X, Y = trial.training()
                try:
                    solved = solve_path(X, Y, solve.penalty, lambdas, solve.solver, threads=threads)
                except NumericalError as error:
                    raise NumericalError(f"In trial {number}: {error}") from error
                file.put({"trials": {number: vars(solved)}})
                log.info("Trial %s: worst gap %.1e", number, solved.gap.max())
