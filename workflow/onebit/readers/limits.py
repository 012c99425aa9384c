"""The size limits of users' data, checked as early as each can be."""

from pathlib import Path

from onebit.errors import InputError

MAX_FILE_BYTES = 16_000_000_000
MAX_CELLS = 1_000_000_000
MAX_FEATURES = 1_000_000
MAX_RANK = 20_000  # the smaller of rows and features: the side of the Gram matrix


def check_file_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is {size / 1e9:.1f} GB; the limit is {MAX_FILE_BYTES / 1e9:g} GB."
        )


def check_shape(path: Path, rows: int, features: int) -> None:
    for size, limit, what in [
        (features, MAX_FEATURES, "features"),
        (rows * features, MAX_CELLS, "values in all"),
        (min(rows, features), MAX_RANK, "for the smaller of the two"),
    ]:
        if size > limit:
            raise InputError(
                f"{path} has {rows:,} rows of {features:,} features; the limit is {limit:,} {what}."
            )
