"""NumPy's files: archives that hold `X` and `y`, and single arrays."""

import math
import zlib
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.limits import check_shape, check_unpacked_size
from onebit.readers.rows import Rows, from_arrays, without_missing


def array_shape(archive: ZipFile, name: str) -> tuple[int, ...]:
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    declared = math.prod(shape) * dtype.itemsize
    if not dtype.hasobject and declared > archive.getinfo(member.name).file_size:
        raise ValueError(f"{name} declares the shape {shape}, but holds fewer values")
    return shape


def has_test_set(path: Path) -> bool:
    if path.suffix.lower() != ".npz" or not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "X_test.npy" in archive.namelist()


def read_npz(path: Path, labelled: bool = True, part: str = "", group: str | None = None) -> Rows:
    """`part` is "_test" for an archive's own test set, and `group` names an array."""
    wanted = [f"X{part}"]
    if labelled:
        wanted.append(f"y{part}")
    try:
        with ZipFile(path) as archive:
            held = [name.removesuffix(".npy") for name in archive.namelist()]
            if not set(wanted) <= set(held):
                raise InputError(f"{path} must hold {' and '.join(wanted)}, but holds {held}.")
            if group and f"{group}{part}" in held:
                wanted.append(f"{group}{part}")
            for name in wanted:
                shape = array_shape(archive, name)
                check_shape(path, math.prod(shape[:1]), math.prod(shape[1:]))
                check_unpacked_size(path, archive.getinfo(f"{name}.npy").file_size)
        with np.load(path) as arrays:
            X = arrays[f"X{part}"]
            y = arrays[f"y{part}"] if labelled else None
            groups = arrays[f"{group}{part}"] if f"{group}{part}" in wanted else None
        rows = from_arrays(path, X, y)
        if groups is None:
            return rows
        if groups.shape != (len(X),):
            raise InputError(f"{path}: {len(X)} rows need one group each, not {groups.shape}.")
        return replace(rows, groups=without_missing(groups.astype(str)))
    except InputError:
        raise
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is not an archive of plain arrays: {error}. "
            "Write it with numpy.savez, and text labels as y.astype(str)."
        ) from error


def read_npy(path: Path) -> NDArray:
    array = np.lib.format.open_memmap(path, mode="r")
    check_shape(path, math.prod(array.shape[:1]), math.prod(array.shape[1:]))
    return np.asarray(array)
