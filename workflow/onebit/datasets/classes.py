"""From labels as users write them to class numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.labels import Labels
from onebit.errors import InputError

Names = NDArray[np.str_]

MAX_CLASSES = 1_000


def _listed(names: Names) -> str:
    return ", ".join(map(repr, names[:12].tolist())) + (", …" if len(names) > 12 else "")


def choose_classes(labels: Names, wanted: Sequence[str] | None, source: str) -> Names:
    """The sorted names of the classes to learn from the training labels of the file `source`."""
    found = np.unique(labels)
    if wanted:
        if len(absent := np.setdiff1d(wanted, found)):
            raise InputError(f"{source} has no class {_listed(absent)}; it has {_listed(found)}.")
        found = found[np.isin(found, wanted)]
    if not len(found):
        raise InputError(f"{source} has no labelled row.")
    if len(found) < 2:
        raise InputError(f"{source} has only one class, {_listed(found)}; it needs two or more.")
    if len(found) > MAX_CLASSES:
        raise InputError(f"{source} has {len(found):,} classes; the limit is {MAX_CLASSES:,}.")
    return found


def number(labels: Names, classes: Names) -> Labels:
    """Each label's position in `classes`, and −1 for any other label."""
    return np.where(np.isin(labels, classes), np.searchsorted(classes, labels), -1)


def check_known(test: Names, train: Names, source: str) -> None:
    if len(new := np.setdiff1d(test, train)):
        raise InputError(f"{source} has the class {_listed(new)}, which no training row has.")
