"""Dataset files: blocks of trials, laid out as docs/outputs.md says."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onebit.datasets.columns import Columns
from onebit.datasets.encoding import Encoding
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.trials import MixtureTrial, SplitTrial, Trial
from onebit.pipeline import storage
from onebit.pipeline.settings import Block


def write_dataset(
    path: str, block: Block[Any], trials: Iterable[Trial], **names: ArrayLike
) -> None:
    """`names` are the classes and, for own data, what else describes the whole table."""
    parameters: dict[str, Any] = asdict(block.data) | {"seed": block.seed, "trials": block.trials}
    parameters |= parameters.pop("reading", {})
    with storage.create(path, "dataset", parameters) as file:
        file.put(names)
        for number, trial in zip(block.trials, trials, strict=True):
            arrays = {name: value for name, value in vars(trial).items() if value is not None}
            if isinstance(trial, SplitTrial):
                arrays |= vars(arrays.pop("preprocessing"))
                del arrays["raw"]
                arrays |= {"encoding": [trial.encoding.to_json()]} if trial.encoding else {}
                file.put({} if "X" in file.names() else {"X": np.ascontiguousarray(trial.raw.X)})
            file.put({"trials": {str(number): arrays}})


def read_trials(file: storage.Store, drawn_rows: bool = True) -> Iterator[tuple[str, Trial]]:
    """Each trial with its number, one at a time. Without `drawn_rows`, a mixture's X is empty."""
    held = file.names()
    names = file["features"].tolist() if "features" in held else []
    levels = json.loads(file["levels"][0]) if "levels" in held else {}
    raw = Columns(file["X"], names, levels) if "X" in held else None
    for number in file.group("trials").names():
        group = file.group(f"trials/{number}")
        arrays: dict[str, Any] = {
            name: group[name] if drawn_rows or name != "X" else np.empty((0, 0))
            for name in group.names()
        }
        if raw is None:
            yield number, MixtureTrial(**arrays)
        else:
            fitted = Preprocessing(*map(arrays.pop, ("offset", "scale", "intercept")))
            (text,) = arrays.pop("encoding", [None])
            encoding = Encoding(**json.loads(text)) if text else None
            yield number, SplitTrial(raw, **arrays, preprocessing=fitted, encoding=encoding)
