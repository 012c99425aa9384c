"""From labels as users write them to class numbers."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Labels
from onebit.common.words import quoted
from onebit.errors import InputError

Names = NDArray[np.str_]

MAX_CLASSES = 1_000
_FEW_CLASSES = 20
_MOST_LISTED = 12
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")


def choose_classes(labels: Names, wanted: Sequence[str] | None, source: str) -> Names:
    """The classes to learn from the training labels of the file `source`.

    Numbers are in their own order, as in a data frame, and other names are sorted as text.
    """
    found = np.unique(labels)
    if wanted:
        if absent := np.setdiff1d(wanted, found).tolist():
            raise InputError(
                f"{source} has no class {quoted(absent, _MOST_LISTED)}; "
                f"it has {quoted(found.tolist(), _MOST_LISTED)}."
            )
        found = found[np.isin(found, wanted)]
    if not len(found):
        raise InputError(f"{source} has no labelled row.")
    if len(found) < 2:
        raise InputError(f"{source} has only one class, {str(found[0])!r}; it needs two or more.")
    if len(found) > MAX_CLASSES:
        raise InputError(f"{source} has {len(found):,} classes; the limit is {MAX_CLASSES:,}.")
    values = _as_numbers(found)
    return found if values is None else found[np.argsort(values, kind="stable")]


def looks_measured(labels: Names) -> bool:
    """Whether they are many different numbers, which have fractions or seldom repeat."""
    values = _as_numbers(np.unique(labels))
    if values is None:
        return False
    fractional = bool(np.any(values % 1))
    seldom_repeat = 2 * len(values) > len(labels)
    if len(values) > _FEW_CLASSES:
        return fractional or seldom_repeat
    return fractional and seldom_repeat and len(values) > _FEW_CLASSES / 2


def number(labels: Names, classes: Names) -> Labels:
    """Each label's position in `classes`, and −1 for any other label."""
    order = np.argsort(classes)
    places = np.searchsorted(classes, labels, sorter=order).clip(max=len(classes) - 1)
    return np.where(np.isin(labels, classes), order[places], -1)


def check_known(test: Names, train: Names, source: str) -> None:
    if new := np.setdiff1d(test, train).tolist():
        raise InputError(
            f"{source} has the class {quoted(new, _MOST_LISTED)}, which no training row has."
        )


def _as_numbers(names: Names) -> NDArray[np.float64] | None:
    if not all(map(_NUMBER.fullmatch, names.tolist())):
        return None
    return np.array([float(name.replace(",", ".")) for name in names.tolist()])
