"""The HDF5 files of the cache: trees of named arrays, laid out as docs/outputs.md says."""

import io
import json
import math
import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

import onebit
from onebit.common.atomic import atomic, naming_damage
from onebit.errors import OnebitError

FORMAT_VERSION = 2
_LIBRARIES = ["numpy", "scipy", "numba", "cvxpy", "clarabel", "osqp", "piqp", "h5py"]
_LIBRARIES += ["scikit-learn", "pyarrow", "snakemake"]


class Store:
    """An open file, or one group of it."""

    def __init__(self, group: h5py.Group, path: str | Path) -> None:
        self._group = group
        self.path = path

    @property
    def parameters(self) -> dict[str, Any]:
        with naming_damage(self.path):
            return json.loads(self._group.file.attrs["parameters"])

    @property
    def versions(self) -> dict[str, str]:
        with naming_damage(self.path):
            return json.loads(self._group.file.attrs["versions"])

    def __getitem__(self, name: str) -> NDArray:
        with naming_damage(self.path):
            array = self._group[name]
            if h5py.check_string_dtype(array.dtype):
                return np.asarray(array.asstr()[()], dtype=str)
            return np.asarray(array[()])

    def group(self, name: str) -> Store:
        with naming_damage(self.path):
            return Store(self._group[name], self.path)

    def names(self) -> list[str]:
        """The members, in the order in which they were written."""
        with naming_damage(self.path):
            return list(self._group)

    def arrays(self) -> dict[str, NDArray]:
        """Every member of a group that holds only arrays."""
        return {name: self[name] for name in self.names()}

    def put(self, tree: Mapping[str, Any], deflate: Collection[str] = ()) -> None:
        """Add arrays by name; a nested mapping becomes a group, or extends one.

        The arrays named in `deflate` are compressed, by a filter that every HDF5 reader has.
        """
        for name, value in tree.items():
            if isinstance(value, Mapping):
                if name not in self._group:
                    self._group.create_group(name, track_order=True)
                self.group(name).put(value, deflate)
                continue
            array = np.asarray(value)
            if array.dtype.kind == "U":
                # Text of a fixed width can have a checksum, and text of varying width cannot.
                text = np.asarray(np.strings.encode(array, "utf-8"), dtype=bytes)
                array = text.astype(h5py.string_dtype(length=max(text.itemsize, 1)))
            filters: dict[str, Any] = {}
            if array.ndim > 0 and array.size > 0:
                filters = {"fletcher32": True, "chunks": _chunk(array)}
                if name in deflate:
                    filters |= {"compression": "gzip", "compression_opts": 1}
            self._group.create_dataset(name, data=array, **filters)

    def put_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Add a table as a group of columns."""
        self.put({name: {column: [row[column] for row in rows] for column in rows[0]}})


def _chunk(array: NDArray) -> tuple[int, ...]:
    """Whole rows, in equal parts of at most about 4 MB."""
    parts = math.ceil(array.nbytes / 4e6)
    return (math.ceil(len(array) / parts), *array.shape[1:])


class _Stream(io.FileIO):
    """Keeps a failed write from HDF5 until the file is closed, since HDF5 may crash after one."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = content = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(content)

    def truncate(self, size: int | None = None) -> int:
        return 0 if self.failure else super().truncate(size)


@contextmanager
def _new_file(path: Path) -> Iterator[h5py.File]:
    # Python does the writing, so a full disk is an ordinary OSError and HDF5 takes no lock.
    with _Stream(path, "w+") as stream:
        try:
            # From version 1.10 of the format on, all of a file's own structure has checksums.
            with h5py.File(stream, "w", track_order=True, libver=("v110", "v110")) as file:
                yield file
        finally:
            if stream.failure:
                raise stream.failure


@cache
def _versions() -> str:
    from importlib.metadata import PackageNotFoundError, version

    libraries = {}
    for name in _LIBRARIES:
        # A job's conda environment has no Snakemake.
        with suppress(PackageNotFoundError):
            libraries[name] = version(name)
    return json.dumps(
        {"onebit": onebit.__version__, **libraries, "Python": platform.python_version()}
    )


@contextmanager
def create(path: str | Path, kind: str, parameters: Mapping[str, Any]) -> Iterator[Store]:
    """A new file, which appears under its name only once it is complete."""
    with atomic(path) as scratch, _new_file(scratch) as file:
        yield Store(file, path)
        file.attrs.update(
            format_version=FORMAT_VERSION,
            kind=kind,
            parameters=json.dumps(parameters, sort_keys=True),
            versions=_versions(),
        )


@contextmanager
def read(path: str | Path) -> Iterator[Store]:
    """A finished file. It has had its one writer, so reading needs no lock."""
    with naming_damage(path):
        file = h5py.File(path, "r", locking=False)
        version = file.attrs["format_version"]
    with file:
        if version > FORMAT_VERSION:
            raise OnebitError(f"{path} has format version {version}: upgrade onebit to read it.")
        yield Store(file, path)


def read_array(path: str | Path, name: str) -> NDArray:
    with read(path) as file:
        return file[name]
