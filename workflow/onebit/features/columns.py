"""A table's columns as numbers, before they are encoded as features."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Columns:
    """X has NaN for a gap. A column that has `levels` holds positions in that list.

    `units` has the unit that each column of numbers was written with, which is mostly "".
    The columns of an array have none. A sparse X is CSR with no gaps, and has no `names` either.
    """

    X: Any
    names: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, rows: Any) -> Columns:
        return replace(self, X=self.X[rows])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    @cached_property
    def by_name(self) -> dict[str, NDArray]:
        return dict(zip(self.names, self.X.T, strict=True))

    @cached_property
    def has_gaps(self) -> bool:
        return not self.is_sparse and has_nan(self.X)


def has_nan(X: NDArray) -> bool:
    """Unlike `isnan`, this makes no array of the size of X."""
    return X.dtype.kind == "f" and X.size > 0 and bool(np.isnan(X.min()))
