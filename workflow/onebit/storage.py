"""The HDF5 files of the cache: trees of named arrays, laid out as docs/outputs.md says."""

import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from onebit.atomic import atomic
from onebit.errors import OnebitError

FORMAT_VERSION = 1
_LIBRARIES = ("onebit", "numpy", "scipy", "numba", "cvxpy", "h5py")


class Store:
    """An open file, or one group of it."""

    def __init__(self, group: h5py.Group) -> None:
        self._group = group

    @property
    def parameters(self) -> dict[str, Any]:
        return json.loads(self._group.file.attrs["parameters"])

    def __getitem__(self, name: str) -> NDArray:
        array = self._group[name]
        if h5py.check_string_dtype(array.dtype):
            return np.asarray(array.asstr()[()], dtype=str)
        return np.asarray(array[()])

    def group(self, name: str) -> "Store":
        return Store(self._group[name])

    def names(self) -> list[str]:
        """The members, in the order in which they were written."""
        return list(self._group)

    def arrays(self) -> dict[str, NDArray]:
        """Every member of a group that holds only arrays."""
        return {name: self[name] for name in self._group}

    def put(self, tree: Mapping[str, Any]) -> None:
        """Add arrays by name; a nested mapping becomes a group, or extends one."""
        for name, value in tree.items():
            if isinstance(value, Mapping):
                if name not in self._group:
                    self._group.create_group(name, track_order=True)
                self.group(name).put(value)
                continue
            array = np.asarray(value)
            if array.dtype.kind == "U":
                array = array.astype(object).astype(h5py.string_dtype())
            self._group.create_dataset(name, data=array)


class _Stream(io.BufferedRandom):
    """Remembers a failed write, which h5py buries under whatever goes wrong as it closes."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            count = super().write(data)
            self.flush()
        except OSError as error:
            self.failure = error
            raise
        return count


@contextmanager
def _new_file(path: Path) -> Iterator[h5py.File]:
    # Python does the writing, so a full disk is an ordinary OSError and HDF5 takes no lock.
    with _Stream(io.FileIO(path, "w+")) as stream:
        try:
            with h5py.File(stream, "w", track_order=True) as file:
                yield file
        finally:
            if stream.failure:
                raise stream.failure


@contextmanager
def create(path: str, kind: str, parameters: Mapping[str, Any]) -> Iterator[Store]:
    """A new file, which appears under its name only once it is complete."""
    with atomic(path) as scratch, _new_file(scratch) as file:
        yield Store(file)
        versions = {
            name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules
        }
        file.attrs.update(
            format_version=FORMAT_VERSION,
            kind=kind,
            parameters=json.dumps(parameters, sort_keys=True),
            versions=json.dumps(versions),
        )


@contextmanager
def read(path: str | Path) -> Iterator[Store]:
    """A finished file. It has had its one writer, so reading needs no lock."""
    try:
        file = h5py.File(path, "r", locking=False)
        version = file.attrs["format_version"]
    except (OSError, KeyError) as error:
        raise OnebitError(
            f"{path} is damaged or missing ({error}). "
            "Delete it and run again: the workflow will rebuild it."
        ) from error
    with file:
        if version > FORMAT_VERSION:
            raise OnebitError(f"{path} has format version {version}: upgrade onebit to read it.")
        yield Store(file)
