"""Certified weights for a block of trials, by either solver."""

import logging
import os

import numpy as np

from onebit import storage
from onebit.errors import NumericalError
from onebit.grids import check_point
from onebit.samples import samples
from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES

log = logging.getLogger(__name__)


def run(
    output: str,
    *,
    dataset: str,
    part: str,
    penalty: str,
    solver: str,
    lambdas: list[float] | None = None,
    grid: str | None = None,
    index: int | None = None,
    check: float | None = None,
) -> None:
    """Solve at `lambdas`, or at those in the file `grid`, or only at the one at `index` there.

    With `check`, solve only the first trial, at the λ that `check_point` finds at that position.
    """
    if grid:
        with storage.read(grid) as file:
            values = file["lambdas"] if index is None else file["lambdas"][[index]]
    else:
        values = np.array(lambdas)
    threads = int(os.environ.get("ONEBIT_THREADS", 1))
    with storage.read(dataset) as data:
        chosen = list(samples(data, part))
        if check is not None:
            chosen = chosen[:1]
            X, Y = chosen[0].training()
            lambda_max = float(PENALTIES[penalty].lambda_max(X.T @ Y).min())
            values = np.array([check_point(values, lambda_max, check)])
        parameters = {"dataset": dataset, "data": data.parameters}
        parameters |= {"penalty": penalty, "solver": solver}
        with storage.create(output, "weights", parameters) as file:
            file.put({"lambdas": values})
            for done, sample in enumerate(chosen, start=1):
                where = f"{part.removesuffix('s')} {sample.name}"
                try:
                    solved = solve_path(
                        *sample.training(), penalty, values, solver, threads=threads
                    )
                except NumericalError as error:
                    raise NumericalError(f"In {where}: {error}") from error
                arrays = {name: getattr(solved, name) for name in ("weights", "gap", "objective")}
                file.put({part: {sample.name: arrays}})
                log.info(
                    "%s (%d of %d): worst gap %.1e", where, done, len(chosen), solved.gap.max()
                )
