"""Prediction files: a group for each theory, and notes on what it leaves out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from onebit.common.arrays import Floats
from onebit.metrics.curves import Point, predicted
from onebit.pipeline import storage


@dataclass(frozen=True)
class Prediction:
    """Each theory's columns."""

    theories: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def write(self, path: str, parameters: Mapping[str, Any]) -> None:
        with storage.create(path, "theory", {**parameters, "notes": self.notes}) as file:
            file.put(self.theories)

    @classmethod
    def read(cls, path: str) -> "Prediction":
        with storage.read(path) as file:
            theories = {name: file.group(name).arrays() for name in file.names()}
            return cls(theories, file.parameters["notes"])


def put_curve(file: storage.Store, points: list[Point], predictions: Sequence[Prediction]) -> None:
    """Store the simulated `points` and the predicted ones as a table, with any notes."""
    for prediction in predictions:
        points = points + [p for each in prediction.theories.items() for p in predicted(*each)]
    points = sorted(points, key=lambda point: (point["source"], point["quantity"], point["lambda"]))
    notes = dict.fromkeys(note for prediction in predictions for note in prediction.notes)
    columns = ("lambda", "source", "quantity", "value", "stderr", "trials")
    table = {column: [point[column] for point in points] for column in columns}
    file.put({"table": table, "notes": {"note": np.array(list(notes), dtype=str)}})
