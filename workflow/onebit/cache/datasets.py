"""Dataset files: blocks of trials, laid out as docs/outputs.md says."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from onebit.cache import storage
from onebit.common.randomness import Stream, generator
from onebit.datasets.kind import Block
from onebit.datasets.trials import MixtureTrial, SplitTrial, Trial
from onebit.errors import OnebitError
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.features.preprocessing import Preprocessing

_MIXTURE_SETTINGS = ("sigma", "priors", "spectrum")


def write_dataset(
    path: Path,
    block: Block,
    numbers: Sequence[int],
    parameters: Mapping[str, object],
    store_rows: bool,
) -> None:
    with storage.create(path, "dataset", parameters) as file:
        file.put({"classes": block.classes, **block.shared})
        for number, trial in zip(numbers, block.trials, strict=True):
            arrays = {name: value for name, value in vars(trial).items() if value is not None}
            if isinstance(trial, SplitTrial):
                del arrays["raw"]
                arrays |= vars(arrays.pop("preprocessing"))
                if trial.encoding:
                    arrays["encoding"] = [trial.encoding.to_json()]
                if "X" not in file.names():
                    _put_shared_rows(file, trial.raw)
            elif block.can_redraw and not store_rows:
                arrays["last_row"] = arrays.pop("X")[-1]
            file.put({"trials": {str(number): arrays}})


def _put_shared_rows(file: storage.Store, raw: Columns) -> None:
    # Pixels shrink to a fraction, and floats hardly at all.
    deflate = ["X"] if raw.X.dtype == np.uint8 else []
    file.put({"X": np.ascontiguousarray(raw.X)}, deflate)


def read_trials(file: storage.Store, drawn_rows: bool = True) -> Iterator[tuple[str, Trial]]:
    """Each trial with its number, one at a time. Without `drawn_rows`, a mixture's X is empty."""
    raw = _shared_rows(file)
    for number in file.group("trials").names():
        group = file.group(f"trials/{number}")
        if raw is not None:
            yield number, _split_trial(group, raw)
        elif drawn_rows and "X" not in group.names():
            yield number, _redrawn_trial(group, int(number))
        else:
            yield number, _mixture_trial(group, drawn_rows)


def first_trial(file: storage.Store) -> Trial:
    _, trial = next(read_trials(file))
    return trial


def _shared_rows(file: storage.Store) -> Columns | None:
    held = file.names()
    if "X" not in held:
        return None
    names = file["features"].tolist() if "features" in held else []
    levels = json.loads(file["levels"][0]) if "levels" in held else {}
    return Columns(file["X"], names, levels)


def _mixture_trial(group: storage.Store, drawn_rows: bool) -> MixtureTrial:
    parts: dict[str, Any] = {"X": np.empty((0, 0))}
    for name in group.names():
        if name in _MIXTURE_SETTINGS:
            value = group[name].tolist()
            parts[name] = tuple(value) if isinstance(value, list) else value
        elif name != "last_row" and (drawn_rows or name != "X"):
            parts[name] = group[name]
    return MixtureTrial(**parts)


def _redrawn_trial(group: storage.Store, number: int) -> MixtureTrial:
    trial = _mixture_trial(group, drawn_rows=False)
    rng = generator(group.parameters["seed"], number, Stream.NOISE)
    X = trial.gaussians().rows(trial.true_labels, rng)
    # NumPy does not promise the same random numbers in every release.
    if not np.allclose(X[-1], group["last_row"], rtol=1e-12, atol=1e-12 * np.max(trial.sigma)):
        raise OnebitError(
            f"{group.path} was drawn by NumPy {group.versions['numpy']}, and NumPy "
            f"{np.__version__} draws other rows from its seed. Run again with --forceall."
        )
    return replace(trial, X=X)


def _split_trial(group: storage.Store, raw: Columns) -> SplitTrial:
    arrays = group.arrays()
    encoding = None
    if "encoding" in arrays:
        encoding = Encoding(**json.loads(arrays.pop("encoding")[0]))
    preprocessing = Preprocessing(
        arrays.pop("offset"), arrays.pop("scale"), arrays.pop("intercept")
    )
    return SplitTrial(raw, **arrays, preprocessing=preprocessing, encoding=encoding)
