"""What every reader returns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError


@dataclass(frozen=True)
class Rows:
    X: NDArray  # (n, d), in the file's own type of number
    features: list[str]
    labels: NDArray[np.str_] | None = None


def from_arrays(path: Path, X: NDArray, y: NDArray | None) -> Rows:
    """Rows from arrays. Images are flattened, and features are named by their position."""
    if X.ndim < 2 or X.size == 0 or X.dtype.kind not in "biuf":
        raise InputError(
            f"{path}: X must be numbers, rows × features, not {X.dtype} of shape {X.shape}."
        )
    X = X.reshape(len(X), -1)
    if X.dtype.kind == "f" and not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise InputError(f"{path}: X[{row}, {column}] is {X[row, column]}, not a finite number.")
    features = [str(position) for position in range(X.shape[1])]
    if y is None:
        return Rows(X, features)
    if y.shape not in [(len(X),), (len(X), 1)]:
        raise InputError(
            f"{path}: {len(X)} rows need one label each, not labels of shape {y.shape}."
        )
    if y.dtype.kind == "f" and np.isnan(y).any():
        raise InputError(f"{path}: y[{np.flatnonzero(np.isnan(y))[0]}] is NaN, not a label.")
    return Rows(X, features, y.ravel().astype(str))
