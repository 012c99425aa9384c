"""A user's training and test files, as one table with numbered classes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onebit.common.words import counted
from onebit.datasets.classes import Names, check_known, choose_classes, number
from onebit.datasets.encoding import Columns, Encoding
from onebit.datasets.own import Labelled
from onebit.datasets.parameters import Reading
from onebit.errors import InputError
from onebit.readers.files import read_further, read_training
from onebit.readers.npz import has_test_set, read_npz

log = logging.getLogger(__name__)


def read_labelled(
    train: Sequence[Path],
    test: Sequence[Path],
    reading: Reading,
    wanted: Sequence[str] | None = None,
) -> Labelled:
    """`train` and `test` each hold one file, or two for idx. `test` may be empty."""
    log.info("Reading %s", train[0])
    parts = [training := read_training(train, reading)]
    columns = training.columns
    width, position = training.layout or (None, None)
    if test:
        like = replace(Encoding.fit(columns, gaps=False), width=width, label_position=position)
        parts.append(
            read_further(test, replace(reading, label=reading.label or "y"), like, columns.names)
        )
    elif has_test_set(train[0]):
        parts.append(read_npz(train[0], part="_test"))
        if parts[1].columns.names != columns.names:
            raise InputError(f"{train[0]}: X_test and X have different numbers of features.")
    for path, part in zip([train[0], *test[:1]], parts, strict=False):
        if part.labels is None:
            raise InputError(f"{path} has no labels. To label its rows, run onebit classify.")

    written = np.concatenate([np.asarray(part.labels) for part in parts])
    names, notes = _merged(written)
    notes = [*dict.fromkeys(note.text for part in parts for note in part.notes), *notes]
    blank = np.concatenate([part.blank for part in parts])
    in_training = np.arange(len(names)) < len(training.blank)
    classes = choose_classes(names[in_training & (names != "")], wanted, str(train[0]))
    if not wanted:
        check_known(names[~in_training & (names != "")], classes, str([*test, *train][0]))
    labels = number(names, classes)
    for left, reason in [
        ((names == "") & ~blank, "for having no label"),
        ((names != "") & (labels < 0), "for being of other classes"),
    ]:
        if left.any():
            notes.append(f"{counted(left.sum(), 'row is', 'rows are')} left out {reason}.")
    if len(parts) > 1 and not np.any(labels[~in_training] >= 0):
        raise InputError("The test file has no labelled row of the chosen classes.")
    columns, kept = _joined([part.columns for part in parts]), labels >= 0
    columns = columns if kept.all() else columns[kept]
    if columns.has_gaps:
        gaps = np.isnan(columns.X).sum(axis=0)
        notes.append(
            f"Medians fill {counted(gaps.sum(), 'gap', 'gaps')} "
            f"in {counted(int(np.count_nonzero(gaps)), 'column', 'columns')}."
        )
    return Labelled(
        columns=columns,
        labels=labels[kept],
        given=int(np.sum(kept & in_training)),
        classes=classes,
        numbers=np.concatenate([part.numbers for part in parts])[kept],
        read=int(np.sum(~training.blank)),
        notes=notes,
        layout=training.layout,
    )


def _merged(labels: Names) -> tuple[Names, list[str]]:
    """1.0 is the class 1 if there is one; but 1.10 and 007 are names."""
    found, notes = np.unique(labels).tolist(), []
    for name in found:
        if (match := re.fullmatch(r"(-?(?:0|[1-9]\d*))[.,]0+", name)) and match[1] in found:
            notes.append(f"{np.sum(labels == name):,} labels {name} are read as {match[1]}.")
            labels = np.where(labels == name, match[1], labels)
    return labels, notes


def _joined(parts: list[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    X, levels = np.vstack([first.X, second.X]), {}
    for name, known in first.levels.items():
        levels[name] = list(dict.fromkeys(known + second.levels[name]))
        places = {level: code for code, level in enumerate(levels[name])}
        codes, column = (
            np.array([places[level] for level in second.levels[name]]),
            first.names.index(name),
        )
        X[len(first.X) :, column] = codes[second.X[:, column].astype(int)]
    return Columns(X, first.names, levels)
