"""A user's training and test files, as one matrix with numbered classes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.datasets.classes import Names, check_known, choose_classes, number
from onebit.datasets.labels import Labels
from onebit.datasets.parameters import OwnData
from onebit.errors import InputError
from onebit.readers.idx import read_idx
from onebit.readers.npz import read_npz
from onebit.readers.rows import Rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    """The first `given` rows are the training file's. A row of another class has the label −1."""

    X: NDArray
    labels: Labels
    given: int
    classes: Names
    features: list[str]


def read_labelled(data: OwnData, train: Sequence[Path], test: Sequence[Path]) -> Labelled:
    """`train` and `test` each hold one file, or two for idx. `test` may be empty."""
    training = _read(data, train)
    X, names = training.X, np.asarray(training.labels)
    classes = choose_classes(names, data.classes, str(train[0]))
    if test:
        testing = _read(data, test, like=training)
        if not data.classes:
            check_known(np.asarray(testing.labels), names, str(test[0]))
        X, names = np.vstack([X, testing.X]), np.concatenate([names, np.asarray(testing.labels)])
    labels = number(names, classes)
    return Labelled(np.ascontiguousarray(X), labels, len(training.X), classes, training.features)


def _read(data: OwnData, paths: Sequence[Path], like: Rows | None = None) -> Rows:
    log.info("Reading %s", paths[0])
    if data.kind == "table":
        from onebit.readers.table import read_table

        if like:
            return read_table(paths[0], data.label, features=like.features)
        return read_table(paths[0], data.label, data.ignore)
    rows = read_npz(paths[0]) if data.kind == "npz" else read_idx(*paths)
    if like and rows.features != like.features:
        raise InputError(
            f"{paths[0]} has {len(rows.features)} features, "
            f"but the training data has {len(like.features)}."
        )
    return rows
