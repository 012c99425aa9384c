"""The rows to classify, from any kind of file, with columns in the model's order."""

from pathlib import Path

from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.idx import read_idx
from onebit.readers.npz import read_npz


def read_features(path: Path, features: list[str]) -> NDArray:
    if path.suffix == ".npz":
        X = read_npz(path, labelled=False).X
    elif path.name.removesuffix(".gz").endswith("-ubyte"):
        X = read_idx(path).X
    else:
        from onebit.readers.table import read_table

        return read_table(path, None, features=features).X
    if X.shape[1] != len(features):
        raise InputError(f"{path} has {X.shape[1]} features, but the model takes {len(features)}.")
    return X
