"""Checks of the labels and the seed that `recover_labels` is given."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.common.arrays import Labels
from onebit.errors import InputError

_MOST_CLASSES = 5000  # T has k² entries


def checked_labels(labels: ArrayLike, n: int, k: int | None) -> tuple[Labels, int]:
    """The labels as positions in a list of classes, and the number of classes."""
    values = np.asarray(labels)
    if values.shape != (n,):
        raise InputError(f"labels must have shape ({n},), one for each row; got {values.shape}")
    if k is not None:
        check_whole("k", k, 1)
    positions = _positions(values)
    needed = int(positions.max()) + 1
    k = needed if k is None else int(k)
    if k < needed:
        raise InputError(f"k is {k}, but the labels need {needed} classes")
    if k > _MOST_CLASSES:
        raise InputError(
            f"there can be at most {_MOST_CLASSES:,} classes, not {k:,}; "
            "whole numbers are taken as the classes' positions, from 0"
        )
    return positions.astype(np.int64), k


def check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}; got {value!r}")


def _positions(values: NDArray) -> NDArray:
    """Whole numbers from 0 stay as they are. Any other labels are numbered in sorted order."""
    try:
        # Only NaN and its like differ from themselves.
        if np.any(values != values) or (values.dtype.kind == "f" and np.isinf(values).any()):
            raise InputError("labels must not be missing or infinite")
        if values.dtype.kind in "biuf" and values.min() >= 0 and not np.any(values % 1):
            return values
        return np.unique(values, return_inverse=True)[1]
    except TypeError:
        raise InputError("labels must be of one type that can be sorted, and not missing") from None
