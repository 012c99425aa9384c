"""A user's sparse training and test files, as one table with numbered classes."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from onebit.errors import InputError
from onebit.features.labelled import Labelled
from onebit.readers.files import is_sparse
from onebit.readers.formats import file_format
from onebit.readers.label_file import with_labels
from onebit.readers.labelled import training_table, with_test_rows
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows
from onebit.readers.sparse import read_sparse_further, read_sparse_training


class SparseFile(NamedTuple):
    """An archive's `labels` may be in a file of their own."""

    path: Path
    labels: Path | None = None


def read_sparse_labelled(train: SparseFile, test: SparseFile | None, reading: Reading) -> Labelled:
    _check_options(train, test, reading)
    rows, numbering = read_sparse_training(train.path, reading)
    rows = _labelled(rows, train, reading, "--labels")
    if reading.group and rows.groups is None:
        raise InputError(f"{train.labels or train.path} holds no groups named {reading.group!r}.")
    table, names = training_table(rows, train.labels or train.path, reading)
    table = replace(table, numbering=numbering)
    if test is None:
        return table
    rows = read_sparse_further(test.path, reading, numbering, labelled=True)
    rows = _labelled(rows, test, reading, "--test-labels")
    return with_test_rows(table, names, rows, test.labels or test.path)


def _check_options(train: SparseFile, test: SparseFile | None, reading: Reading) -> None:
    label = reading.label or "y"
    if reading.ignore or reading.keep or set(reading.categorical) - {label}:
        raise InputError(
            f"{train.path} is sparse, so it has no named columns for --ignore, --keep or "
            "--categorical."
        )
    if test and not is_sparse(test.path):
        raise InputError(f"{train.path} is sparse, so {test.path} must be sparse too.")
    if reading.width is not None and file_format(train.path) == "npz":
        raise InputError(f"{train.path} states its width, so --width is not needed.")
    if label != "y" and not (train.labels or (test and test.labels)):
        raise InputError(
            f"{train.path} is sparse, so it has no column {label!r}. A LIBSVM file holds its "
            "labels, and an archive takes a file of them with --labels."
        )


def _labelled(rows: Rows, file: SparseFile, reading: Reading, option: str) -> Rows:
    if file.labels:
        return with_labels(rows, file.labels, reading)
    if rows.labels is None:
        raise InputError(
            f"{file.path} is a sparse archive, which holds no labels. Give them with {option} "
            "FILE: an .npy file, text with one label a line, or a table together with --label."
        )
    return rows
