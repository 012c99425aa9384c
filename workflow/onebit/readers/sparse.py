"""Sparse files of either kind, as CSR matrices whose columns are a model's features."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from onebit.common.notes import Detail, Note, name_rows
from onebit.common.words import counted, some_of
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.numbering import Numbering
from onebit.readers.files import naming
from onebit.readers.formats import file_format
from onebit.readers.libsvm import read_libsvm
from onebit.readers.limits import check_sparse_shape
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows
from onebit.readers.sparse_archive import read_sparse_archive

_ROWS_TO_REFUSE = 10  # in fewer, most features could be new by chance


def read_sparse_training(path: Path, reading: Reading) -> tuple[Rows, Numbering]:
    rows = _as_written(path, reading, labelled=True)
    X = rows.columns.X
    if not X.data.any():
        raise InputError(f"{path} holds only zeros, so there is nothing to learn.")
    if _is_archive(path):
        return _canonical(path, rows), Numbering(X.shape[1])

    numbering = Numbering.of_training(str(path), X.indices, reading.first_index, reading.width)
    check_sparse_shape(path, X.shape[0], numbering.width)
    assert numbering.first is not None
    rows = _renumbered(path, rows, numbering.first, numbering.width)
    if numbering.is_assumed:
        text = (
            "No row has the index 0, so index 1 is taken to be the first feature. "
            "If the file counts from 0, give --first-index 0."
        )
        rows = replace(rows, notes=[*rows.notes, Note(text)])
    return _canonical(path, rows), numbering


def read_sparse_further(
    path: Path, reading: Reading, numbering: Numbering, labelled: bool = False
) -> Rows:
    """Rows for a model whose features have this numbering."""
    rows = _as_written(path, reading, labelled)
    X = rows.columns.X
    if not _is_archive(path):
        first = numbering.first_of(str(path), X.indices, reading.first_index)
        rows = _renumbered(path, rows, first, numbering.width)
    elif X.shape[1] != numbering.width:
        message = f"{path} has {X.shape[1]:,} features, but the model takes {numbering.width:,}."
        if numbering.first is not None:
            message += " A LIBSVM file does not state its width, so fit it with --width."
        raise InputError(message)
    return _canonical(path, rows)


def _is_archive(path: Path) -> bool:
    return file_format(path) == "npz"


def _as_written(path: Path, reading: Reading, labelled: bool) -> Rows:
    read = read_sparse_archive if _is_archive(path) else read_libsvm
    with naming(path):
        return read(path, labelled, reading.group)


def _renumbered(path: Path, rows: Rows, first: int, width: int) -> Rows:
    """The index `first` becomes column 0. Features that the model lacks have no weight."""
    from scipy import sparse  # slow to import

    entries = rows.columns.X.tocoo()
    columns = entries.col.astype(np.int64) - first
    inside = (columns >= 0) & (columns < width)
    places = (entries.row[inside], columns[inside])
    X = sparse.csr_array((entries.data[inside], places), shape=(entries.shape[0], width))
    rows = replace(rows, columns=Columns(X, []))
    if inside.all():
        return rows

    outside = ~inside
    numbers = rows.numbers[np.unique(entries.row[outside])]
    values = counted(int(outside.sum()), "value has an index", "values have indices")
    text = (
        f"{values} outside the model's {first} to {width - 1 + first}: "
        f"{some_of(np.unique(entries.col[outside]).tolist())}, in {name_rows(numbers)}."
    )
    if len(numbers) >= _ROWS_TO_REFUSE and outside.mean() > 0.5:
        raise InputError(f"{path} mostly holds other features than training did. {text}")
    note = Note(f"{text} Such values are ignored.", (Detail.of_rows("unseen index", numbers),))
    return replace(rows, notes=[*rows.notes, note])


def _canonical(path: Path, rows: Rows) -> Rows:
    """Equal rows are then stored alike, which the search for copies needs."""
    X = rows.columns.X
    X.sum_duplicates()
    X.eliminate_zeros()
    faults = np.flatnonzero(~np.isfinite(X.data))
    if len(faults):
        row = np.searchsorted(X.indptr, faults[0], side="right") - 1
        raise InputError(
            f"{path}: row {rows.numbers[row]} holds {X.data[faults[0]]}, not a finite number. "
            "Sparse data cannot have gaps."
        )
    return rows
