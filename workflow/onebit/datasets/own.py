"""Trials of a user's own rows: split, sampled, corrupted and scaled."""

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Integers
from onebit.datasets.labels import Labels, corrupt
from onebit.datasets.parameters import OwnData, check_corruption
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.sampling import split
from onebit.datasets.trials import SplitTrial
from onebit.errors import InputError


def own_trial(
    X: NDArray, labels: Labels, given: int, classes: NDArray, data: OwnData, seed: int, trial: int
) -> SplitTrial:
    """The first `given` rows of X are the training file's. Rows labelled −1 are left out."""
    k = len(classes)
    check_corruption(data.c, k)
    rows, test_rows = _rows(labels, given, data, seed, trial)
    if lost := np.delete(classes, labels[rows]).tolist():
        raise InputError(
            f"Class {lost[0]!r} has no training row left. Raise n or lower test_share."
        )
    noisy = corrupt(
        labels[rows], k, data.c, data.sampling, generator(seed, trial, Stream.CORRUPTION)
    )
    fitted = Preprocessing.fit(X[rows], noisy, k, intercept=data.intercept, scale=data.scale)
    return SplitTrial(X, rows, noisy, labels[rows], test_rows, labels[test_rows], fitted)


def _rows(
    labels: Labels, given: int, data: OwnData, seed: int, trial: int
) -> tuple[Integers, Integers]:
    """The training rows and the test rows."""
    usable = np.flatnonzero(labels >= 0)
    rows, test_rows = usable[usable < given], usable[usable >= given]
    if given == len(labels):
        count = max(1, round(data.test_share * len(rows)))
        held, kept = split(labels[rows], count, generator(seed, trial, Stream.SPLIT))
        rows, test_rows = rows[kept], rows[held]
    if not len(test_rows):
        raise InputError("The test file has no row of the chosen classes.")
    if data.n is not None:
        if data.n > len(rows):
            raise InputError(f"n is {data.n:,}, but there are only {len(rows):,} training rows.")
        rows = rows[split(labels[rows], data.n, generator(seed, trial, Stream.SUBSAMPLE))[0]]
    return rows, test_rows
