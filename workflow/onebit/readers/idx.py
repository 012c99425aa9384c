"""MNIST's file format: a type, a shape, then big-endian values."""

import gzip
import math
import struct
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.formats import compression
from onebit.readers.limits import check_shape, check_unpacked_size
from onebit.readers.rows import Rows, from_arrays

IDX_FILES = {
    "train": ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    "test": ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
}
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: "i2", 0x0C: "i4", 0x0D: "f4", 0x0E: "f8"}


def find(folder: Path, name: str) -> Path | None:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    return None


def part_files(folder: Path, part: str) -> tuple[Path, ...]:
    """The images and the labels of `train` or `test`. A folder need not have a test set."""
    found = [find(folder, name) for name in IDX_FILES[part]]
    if part == "train" or any(found):
        for name, path in zip(IDX_FILES[part], found, strict=True):
            if path is None:
                raise InputError(f"{folder} holds neither {name} nor {name}.gz.")
    return tuple(filter(None, found))


def opened(path: Path) -> BufferedIOBase:
    if compression(path) == "gzip":
        return gzip.open(path)
    return path.open("rb")


def read_header(file: BufferedIOBase) -> tuple[tuple[int, ...], str]:
    """The shape and the type of the values that follow."""
    zeros, code, rank = struct.unpack(">HBB", file.read(4))
    if zeros or code not in _TYPES or not rank:
        raise ValueError("it does not start as one")
    return struct.unpack(f">{rank}I", file.read(4 * rank)), _TYPES[code]


def read_array(path: Path) -> NDArray:
    try:
        with opened(path) as file:
            shape, dtype = read_header(file)
            check_shape(path, shape[0], math.prod(shape[1:]))
            size = math.prod(shape) * np.dtype(dtype).itemsize
            check_unpacked_size(path, size)
            values = np.frombuffer(file.read(size), dtype=f">{dtype}")
            if file.read(1):
                raise ValueError("it holds more values than it declares")
        return values.reshape(shape).astype(dtype, copy=False)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"{path} is not a whole idx file: {error}.") from error


def read_idx(images: Path, labels: Path | None = None) -> Rows:
    return from_arrays(images, read_array(images), read_array(labels) if labels else None)
