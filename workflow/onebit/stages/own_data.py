"""A block of trials of a user's own data. The first block also holds the validation folds."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit import storage
from onebit.datasets.classes import check_known, choose_classes, number
from onebit.datasets.labels import Labels, corrupt
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.sampling import folds, split
from onebit.errors import InputError
from onebit.readers.idx import read_idx
from onebit.readers.npz import read_npz
from onebit.readers.rows import Rows

log = logging.getLogger(__name__)


def _read(files: list[str], settings: dict[str, Any], like: Rows | None = None) -> Rows:
    paths = [Path(file) for file in files]
    log.info("Reading %s", paths[0])
    if settings["kind"] == "table":
        from onebit.readers.table import read_table

        if like:
            return read_table(paths[0], settings["label"], features=like.features)
        return read_table(paths[0], settings["label"], settings["ignore"])
    rows = read_npz(paths[0]) if settings["kind"] == "npz" else read_idx(*paths)
    if like and rows.features != like.features:
        raise InputError(
            f"{paths[0]} has {len(rows.features)} features, "
            f"but the training data has {len(like.features)}."
        )
    return rows


def _trial_rows(
    labels: Labels, given: int, classes: NDArray, settings: dict[str, Any], trial: int
) -> tuple[NDArray, NDArray]:
    """Training and test rows. The first `given` rows are the training file's."""
    seed, n = settings["seed"], settings["n"]
    usable = np.flatnonzero(labels >= 0)
    rows, test_rows = usable[usable < given], usable[usable >= given]
    if given == len(labels):
        count = max(1, round(settings["test_share"] * len(rows)))
        held, kept = split(labels[rows], count, generator(seed, trial, Stream.SPLIT))
        rows, test_rows = rows[kept], rows[held]
    if not len(test_rows):
        raise InputError("The test file has no row of the chosen classes.")
    if n is not None:
        if n > len(rows):
            raise InputError(f"n is {n:,}, but there are only {len(rows):,} training rows.")
        rows = rows[split(labels[rows], n, generator(seed, trial, Stream.SUBSAMPLE))[0]]
    if lost := np.delete(classes, labels[rows]).tolist():
        raise InputError(
            f"Class {lost[0]!r} has no training row left. Raise n or lower test_share."
        )
    return rows, test_rows


def run(
    output: str, *, train: list[str], test: list[str], trials: list[int], **settings: Any
) -> None:
    training = _read(train, settings)
    X, names = training.X, np.asarray(training.labels)
    classes = choose_classes(names, settings["classes"], train[0])
    k, c, seed = len(classes), settings["c"], settings["seed"]
    if c >= (k - 1) / k:
        raise InputError(f"c is {c:g}, but {k} classes need it below (k−1)/k = {(k - 1) / k:.4g}.")
    if test:
        testing = _read(test, settings, like=training)
        if not settings["classes"]:
            check_known(np.asarray(testing.labels), names, test[0])
        X, names = np.vstack([X, testing.X]), np.concatenate([names, np.asarray(testing.labels)])
    X, labels = np.ascontiguousarray(X), number(names, classes)

    def sample(rows: NDArray, seen: Labels, test_rows: NDArray, truth: Labels) -> dict[str, Any]:
        fitted = Preprocessing.fit(
            X[rows], seen, k, intercept=settings["intercept"], scale=settings["scale"]
        )
        tested = {"test_rows": test_rows, "test_labels": truth}
        return {"rows": rows, "labels": seen, "true_labels": labels[rows]} | tested | vars(fitted)

    with storage.create(output, "dataset", settings | {"trials": trials}) as file:
        file.put({"X": X, "classes": classes, "features": training.features})
        for trial in trials:
            rows, test_rows = _trial_rows(labels, len(training.X), classes, settings, trial)
            noisy = corrupt(labels[rows], k, c, generator(seed, trial, Stream.CORRUPTION))
            file.put({"trials": {str(trial): sample(rows, noisy, test_rows, labels[test_rows])}})
            if trial == 0:
                for fold, (kept, held) in enumerate(folds(noisy, generator(seed, 0, Stream.FOLDS))):
                    tree = sample(rows[kept], noisy[kept], rows[held], noisy[held])
                    file.put({"folds": {str(fold): tree}})
