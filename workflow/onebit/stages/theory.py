"""The predictions of one or more theories along a λ grid."""

from typing import Any

from onebit import storage
from onebit.theory import predict_columns


def run(output: str, *, theories: list[str], lambdas: list[float], **problem: Any) -> None:
    with storage.create(output, "theory", problem) as file:
        for theory in theories:
            file.put({theory: predict_columns(**problem, lambdas=lambdas, theory=theory)})
