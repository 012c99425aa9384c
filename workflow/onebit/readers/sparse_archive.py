"""The archives that `scipy.sparse.save_npz` writes."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.readers.limits import check_sparse_shape, check_unpacked_size
from onebit.readers.rows import Rows, one_for_each_row

_MEMBERS = {"format.npy", "shape.npy", "data.npy"}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    OverflowError,
    RuntimeError,
    BadZipFile,
    zlib.error,
)


def is_sparse_archive(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        names = set(archive.namelist())
    return names >= _MEMBERS and "X.npy" not in names


def read_sparse_archive(path: Path, labelled: bool, group: str | None) -> Rows:
    """SciPy writes no labels, but arrays `y` and `group` may have been added."""
    try:
        with ZipFile(path) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        X = _matrix(path)
        with np.load(path) as arrays:
            y = arrays.get("y") if labelled else None
            groups = arrays.get(group) if group else None
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is a damaged sparse archive: {error}") from error
    count = X.shape[0]
    return Rows(
        Columns(X, []),
        _as_text(path, y, count, "label"),
        np.arange(count),
        blank=np.zeros(count, bool),
        groups=_as_text(path, groups, count, "group"),
    )


def _matrix(path: Path) -> Any:
    from scipy import sparse  # slow to import

    X = sparse.load_npz(path)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "biuf":
        raise InputError(
            f"{path} must hold numbers, rows × features, not {X.dtype} of shape {X.shape}."
        )
    check_sparse_shape(path, *X.shape)
    # SciPy does not check these formats' indices, and would read outside its arrays.
    if X.format in ("csr", "csc", "bsr"):
        X.check_format(full_check=True)
        if np.any(np.diff(X.indptr) < 0):  # which that check skips if the last is 0
            raise ValueError("indptr must not decrease")
    # Floats first, since a sum of duplicates could overflow a small integer.
    if X.dtype.kind in "iu":
        X.data = X.data.astype(float)
    return sparse.csr_array(X).astype(float, copy=False)


def _as_text(path: Path, values: NDArray | None, count: int, what: str) -> NDArray[np.str_] | None:
    return None if values is None else one_for_each_row(path, values, count, what)
