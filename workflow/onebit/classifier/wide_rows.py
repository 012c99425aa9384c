"""Sparse rows with so many features that nothing may be stored or computed for each of them."""

from typing import Any

import numpy as np

from onebit.common.arrays import Integers
from onebit.errors import InputError

MOST_NARROW_FEATURES = 10_000
MOST_WIDE_FEATURES = 2**32 - 1  # the C header counts them in 32 bits


def is_wide(X: Any) -> bool:
    return hasattr(X, "tocsr") and X.shape[1] > MOST_NARROW_FEATURES


def canonical(X: Any) -> Any:
    """A copy in which each row has its features once each, in order, and no stored zeros."""
    if X.shape[1] > MOST_WIDE_FEATURES:
        raise InputError(f"X has {X.shape[1]:,} features; the limit is {MOST_WIDE_FEATURES:,}.")
    X = X.astype(np.result_type(X.dtype, np.float32))
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def take_columns(X: Any, columns: Integers) -> Any:
    """X[:, columns], for an array or a CSR matrix, and columns in ascending order.

    SciPy's own indexing takes time and memory in proportion to the width.
    """
    if isinstance(X, np.ndarray):
        return X.take(columns, axis=1)
    places = np.searchsorted(columns, X.indices)
    is_kept = np.append(columns, -1)[places] == X.indices
    kept_before = np.append(0, np.cumsum(is_kept))
    parts = (X.data[is_kept], places[is_kept], kept_before[X.indptr])
    return type(X)(parts, shape=(X.shape[0], len(columns)))
