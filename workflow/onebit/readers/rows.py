"""What every reader returns."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.common.notes import Note
from onebit.errors import InputError
from onebit.features.columns import Columns


@dataclass(frozen=True)
class Rows:
    """A file's records, in order. `blank` marks the empty ones, and "" is a missing label.

    `numbers` are the rows as a spreadsheet shows them, and `notes` say what was left out or
    changed. A table without a header has a `layout`: its width, and its label's position.
    `groups` has each row's group, if the file has the column that was named for them.
    """

    columns: Columns
    labels: NDArray[np.str_] | None
    numbers: NDArray[np.int64]
    blank: NDArray[np.bool_]
    notes: list[Note] = field(default_factory=list)
    layout: tuple[int, int] | None = None
    groups: NDArray[np.str_] | None = None


def from_arrays(path: Path, X: NDArray, y: NDArray | None) -> Rows:
    """Rows from arrays. Images are flattened, and features are named by their position."""
    if X.ndim < 2 or X.size == 0 or X.dtype.kind not in "biuf":
        raise InputError(
            f"{path}: X must be numbers, rows × features, not {X.dtype} of shape {X.shape}."
        )
    X = X.reshape(len(X), -1)
    if X.dtype.kind == "f" and not np.isfinite([X.min(), X.max()]).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise InputError(f"{path}: X[{row}, {column}] is {X[row, column]}, not a finite number.")
    columns = Columns(X, [str(position) for position in range(X.shape[1])])
    labels = None if y is None else one_for_each_row(path, y, len(X), "label")
    return Rows(columns, labels, np.arange(len(X)), np.zeros(len(X), bool))


def one_for_each_row(path: Path, values: NDArray, rows: int, what: str) -> NDArray[np.str_]:
    """An array of labels or of groups, as text."""
    if values.shape not in [(rows,), (rows, 1)]:
        raise InputError(
            f"{path}: {rows} rows need one {what} each, not {what}s of shape {values.shape}."
        )
    return without_missing(values.ravel().astype(str))


def without_missing(labels: NDArray[np.str_]) -> NDArray[np.str_]:
    """`NA` and `None` are real class names too often to count as missing."""
    return np.where(np.isin(labels, ["nan", "NaN", "NAN", "<NA>", "#N/A", "?"]), "", labels)
