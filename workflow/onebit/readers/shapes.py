"""The size of a user's data, from its headers and its labels, without reading its features."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np

from onebit.readers import idx, npz

_USUAL_CLASSES = 10
_SAMPLE_BYTES = 1 << 22


class Shape(NamedTuple):
    """Rows, features and classes."""

    n: int
    d: int
    k: int


def read_shape(kind: str, paths: Sequence[Path], label: str | None) -> Shape:
    """Exact for npz, idx and Parquet. For text, it is estimated from the start of the file."""
    try:
        if kind == "idx":
            with idx.opened(paths[0]) as file:
                shape = idx.read_header(file)[0]
            return Shape(shape[0], math.prod(shape[1:]), len(np.unique(idx.read_array(paths[1]))))
        if kind == "npz":
            with ZipFile(paths[0]) as archive, np.load(paths[0]) as arrays:
                shape = npz.array_shape(archive, "X")
                return Shape(shape[0], math.prod(shape[1:]), len(np.unique(arrays["y"])))
        is_parquet = paths[0].suffix.lower() in (".parquet", ".pq")
        return _parquet(paths[0], label) if is_parquet else _text(paths[0])
    except Exception:
        # Only a scheduler's request depends on this. The job that reads the file names its fault.
        return Shape(1, 1, 2)


def _parquet(path: Path, label: str | None) -> Shape:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        classes = len(file.read([label]).column(0).unique())
        return Shape(file.metadata.num_rows, len(file.schema_arrow) - 1, classes)


def _text(path: Path) -> Shape:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    lines = start.splitlines()
    features = max(line.count(mark) for line in lines[:30] for mark in b",;\t")
    return Shape(len(lines) * path.stat().st_size // len(start), features, _USUAL_CLASSES)
