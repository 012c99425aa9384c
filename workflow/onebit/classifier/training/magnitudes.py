"""Refuses features whose weights could not be stored in 32 bits, and names them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from onebit.classifier.training.preparation import Spread
from onebit.errors import InputError

_LARGEST_VALUE = 1e30
_LEAST_DEVIATION = 1e-30
_WIDEST_RATIO = 1e18  # of two deviations; a feature's scale of one byte spans 2⁶³


def check_largest(X: Any, name_of: Callable[[int], str]) -> None:
    lowest = float(X.min())
    highest = float(X.max())
    extreme = lowest if -lowest > highest else highest
    if abs(extreme) <= _LARGEST_VALUE:
        return
    _, columns, _ = sparse.find(extreme == X)
    raise InputError(
        f"Column {name_of(columns[0])!r} holds {extreme:.3g}, but values must be within "
        f"±{_LARGEST_VALUE:g}. If that number marks a missing value, empty those cells. "
        "Otherwise rescale the column."
    )


def check_units(spread: Spread, name_of: Callable[[int], str]) -> None:
    least = spread.deviation.argmin()
    narrowest = name_of(spread.used[least])
    if spread.deviation[least] < _LEAST_DEVIATION:
        raise InputError(
            f"Column {narrowest!r} varies by less than {_LEAST_DEVIATION:g}. Rescale it."
        )
    if spread.units_ratio > _WIDEST_RATIO:
        widest = name_of(spread.used[np.argmax(spread.deviation)])
        raise InputError(
            f"Column {widest!r} varies {spread.units_ratio:.0e} times as much as column "
            f"{narrowest!r}, but the limit is {_WIDEST_RATIO:g}. Rescale one of them."
        )
