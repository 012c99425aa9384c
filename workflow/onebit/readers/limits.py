"""The size limits of users' data, checked as early as each can be."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

import psutil

from onebit.errors import InputError

MAX_FILE_BYTES = 16_000_000_000
MAX_CELLS = 1_000_000_000
MAX_FEATURES = 1_000_000
MAX_SPARSE_ROWS = 100_000_000
MAX_SPARSE_FEATURES = 2**31 - 1
MAX_RANK = 20_000  # the smaller of rows and features: the side of the Gram matrix
_BYTES_A_VALUE = 4
_RATE_KNOWN_AFTER = 250_000_000  # unpacked bytes
_EXTREME_RATE = 200  # a table of measurements unpacks to about three times its size


def check_file_size(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is {size / 1e9:.1f} GB; the limit is {MAX_FILE_BYTES / 1e9:g} GB."
        )


def likely_values(path: Path) -> int:
    """A rough count from a file's size, by which its jobs ask for memory and time."""
    if is_zipfile(path):
        with ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist()) // _BYTES_A_VALUE
    if path.suffix.lower() == ".gz":
        return path.stat().st_size
    return path.stat().st_size // _BYTES_A_VALUE


def check_unpacked_size(path: Path, size: int) -> None:
    """`size` counts the bytes that a compressed file is known to hold so far."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_FILE_BYTES / 1e9:g} GB.")
    memory = _memory()
    if size > memory:
        raise InputError(
            f"{path} unpacks to more than the {memory / 1e9:.1f} GB of memory that is available."
        )


def check_unpacking_rate(path: Path, packed: int, size: int) -> None:
    """The first `packed` bytes gave `size`. Unpacking as far as the limit could take a minute."""
    rate = size / packed
    if size < _RATE_KNOWN_AFTER or rate < _EXTREME_RATE:
        return
    expected = rate * path.stat().st_size
    if expected > MAX_FILE_BYTES:
        raise InputError(
            f"{path} would unpack to about {expected / 1e9:.0f} GB, to judge by its start; "
            f"the limit is {MAX_FILE_BYTES / 1e9:g} GB. If it holds less, unpack it first."
        )


def _memory() -> int:
    """The most bytes that this process could hold."""
    memory = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):  # only on Linux and FreeBSD
        limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            return min(memory, limit)
    return memory


def check_sparse_shape(path: Path, rows: int, features: int) -> None:
    if rows > MAX_SPARSE_ROWS or features > MAX_SPARSE_FEATURES:
        raise InputError(
            f"{path} has {rows:,} rows of {features:,} features; for sparse data the limits are "
            f"{MAX_SPARSE_ROWS:,} and {MAX_SPARSE_FEATURES:,}."
        )


def check_shape(path: Path, rows: int, features: int) -> None:
    values = rows * max(features, 1)  # a row takes room even if it has no feature
    for size, limit, what in [
        (features, MAX_FEATURES, "features"),
        (values, MAX_CELLS, "values in all"),
        (min(rows, features), MAX_RANK, "for the smaller of the two"),
    ]:
        if size > limit:
            raise InputError(
                f"{path} has {rows:,} rows of {features:,} features; the limit is {limit:,} {what}."
            )
