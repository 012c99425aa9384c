"""The predictions of one or more theories along a λ grid."""

import logging
from typing import Any

from onebit import storage
from onebit.theory import finite_size_fits, predict_columns

log = logging.getLogger(__name__)


def run(output: str, *, theories: list[str], lambdas: list[float], **problem: Any) -> None:
    with storage.create(output, "theory", problem) as file:
        for theory in theories:
            if theory == "finite_size" and not finite_size_fits(problem["d"], problem["k"]):
                log.info("The mixture is too large for the finite-size model, which is left out.")
                continue
            file.put({theory: predict_columns(**problem, lambdas=lambdas, theory=theory)})
