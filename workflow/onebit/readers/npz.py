"""NumPy archives that hold `X` and `y`."""

import math
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from onebit.errors import InputError
from onebit.readers.limits import check_shape
from onebit.readers.rows import Rows, from_arrays


def array_shape(archive: ZipFile, name: str) -> tuple[int, ...]:
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        return np.lib.format.read_array_header_1_0(member)[0]


def read_npz(path: Path, labelled: bool = True) -> Rows:
    wanted = ["X", "y"] if labelled else ["X"]
    try:
        with ZipFile(path) as archive:
            held = [name.removesuffix(".npy") for name in archive.namelist()]
            if not set(wanted) <= set(held):
                raise InputError(f"{path} must hold {' and '.join(wanted)}, but holds {held}.")
            shape = array_shape(archive, "X")
            check_shape(path, math.prod(shape[:1]), math.prod(shape[1:]))
        with np.load(path) as arrays:
            return from_arrays(path, arrays["X"], arrays["y"] if labelled else None)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is not an archive of plain arrays: {error}. "
            "Write it with numpy.savez, and text labels as y.astype(str)."
        ) from error
