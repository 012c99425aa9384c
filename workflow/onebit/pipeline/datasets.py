"""Dataset files: blocks of trials, laid out as docs/outputs.md says."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from numpy.typing import ArrayLike

from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.trials import MixtureTrial, SplitTrial, Trial
from onebit.pipeline import storage
from onebit.pipeline.settings import Block


def write_dataset(
    path: str, block: Block[Any], trials: Iterable[Trial], **names: ArrayLike
) -> None:
    """`names` are the classes and, for own data, the features."""
    parameters = asdict(block.data) | {"seed": block.seed, "trials": block.trials}
    with storage.create(path, "dataset", parameters) as file:
        file.put(names)
        for number, trial in zip(block.trials, trials, strict=True):
            arrays = dict(vars(trial))
            if isinstance(trial, SplitTrial):
                arrays |= vars(arrays.pop("preprocessing"))
                raw = arrays.pop("raw")
                file.put({} if "X" in file.names() else {"X": raw})
            file.put({"trials": {str(number): arrays}})


def read_trials(file: storage.Store) -> Iterator[tuple[str, Trial]]:
    """Each trial with its number, one at a time."""
    raw = file["X"] if "X" in file.names() else None
    for number in file.group("trials").names():
        arrays = file.group(f"trials/{number}").arrays()
        if raw is None:
            yield number, MixtureTrial(**arrays)
        else:
            fitted = Preprocessing(*map(arrays.pop, ("offset", "scale", "intercept")))
            yield number, SplitTrial(raw, **arrays, preprocessing=fitted)
