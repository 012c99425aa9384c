"""Prediction files: a group for each theory, and notes on what it leaves out."""

from __future__ import annotations  # `inspect` would otherwise look up the lazy imports

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from onebit.common.arrays import Floats

if TYPE_CHECKING:
    from onebit.cache.storage import Store

_COLUMNS = ("lambda", "source", "quantity", "value", "stderr", "trials")


@dataclass(frozen=True)
class Prediction:
    """Each theory's columns."""

    theories: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def write(self, path: Path, parameters: Mapping[str, object]) -> None:
        from onebit.cache import storage

        with storage.create(path, "theory", {**parameters, "notes": self.notes}) as file:
            file.put(self.theories)

    @classmethod
    def read(cls, path: Path) -> Prediction:
        from onebit.cache import storage

        with storage.read(path) as file:
            theories = {name: file.group(name).arrays() for name in file.names()}
            return cls(theories, file.parameters["notes"])


def put_curve(
    file: Store, simulated: Sequence[dict[str, Any]], predictions: Sequence[Prediction]
) -> None:
    """Store the simulated points and the predicted ones as a table, with any notes."""
    from onebit.metrics.curves import predicted

    points = list(simulated)
    for prediction in predictions:
        for theory, columns in prediction.theories.items():
            points += predicted(theory, columns)
    points.sort(key=lambda point: (point["source"], point["quantity"], point["lambda"]))
    notes = dict.fromkeys(note for prediction in predictions for note in prediction.notes)
    table = {column: [point[column] for point in points] for column in _COLUMNS}
    file.put({"table": table, "notes": {"note": np.array(list(notes), dtype=str)}})
