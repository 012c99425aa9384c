"""A stored model's answers for a file, as `onebit classify` prints them."""

import csv
import io
from pathlib import Path

import numpy as np

from onebit.classifier.model import Model, load
from onebit.common.arrays import Floats
from onebit.common.notes import texts
from onebit.common.spreadsheets import inert
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.numbering import Numbering
from onebit.readers.files import is_sparse, read_further
from onebit.readers.formats import file_format
from onebit.readers.limits import MAX_FEATURES
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows
from onebit.readers.sparse import read_sparse_further


def classify_file(
    model_path: Path, path: Path, reading: Reading, probabilities: bool
) -> tuple[str, list[str]]:
    """One line for each record, and notes on rows that need a look."""
    model = load(model_path)
    rows = read_for(model, path, reading)
    scores = scores_of(model, rows.columns)
    write = _with_probabilities if probabilities else _labels_only
    return write(model, scores, rows), texts(note for note in rows.notes if note.is_about_rows)


def scores_of(model: Model, columns: Columns) -> Floats:
    if columns.is_sparse:
        return model.scores(model.encode(columns.X))
    return model.table_scores(columns)


def read_for(model: Model, path: Path, reading: Reading) -> Rows:
    """The columns that the model needs. A blank row holds zeros."""
    if is_sparse(path):
        return _read_sparse_for(model, path, reading)
    if reading.first_index is not None:
        raise InputError(f"--first-index is only for LIBSVM files, and {path} is not one.")
    is_array = file_format(path) in ("npy", "npz")
    if model.is_wide and not (is_array and model.feature_count <= MAX_FEATURES):
        raise InputError(
            f"The model takes sparse rows of {model.feature_count:,} features, "
            f"but {path} is no LIBSVM file or sparse archive."
        )
    rows = read_further([path], reading, model.encoding, model.needed_columns)
    records = rows.columns
    if rows.blank.any():
        records = rows.columns[~rows.blank]
        rows.columns.X[rows.blank] = 0
    model.encoding.check_seen(records, model.needed_columns, str(path))
    return rows


def _read_sparse_for(model: Model, path: Path, reading: Reading) -> Rows:
    if "encoding" in model.arrays and model.encoding.categories:
        raise InputError(f"{path} is sparse, but the model takes a table with categories.")
    return read_sparse_further(path, reading, Numbering.stored(model.feature_count, model.arrays))


def _labels_only(model: Model, scores: Floats, rows: Rows) -> str:
    labels = model.classes_[scores.argmax(axis=1)].tolist()
    return "".join(
        "\n" if blank else f"{label}\n" for label, blank in zip(labels, rows.blank, strict=True)
    )


def _with_probabilities(model: Model, scores: Floats, rows: Rows) -> str:
    classes = [inert(name) for name in model.classes_.tolist()]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["label", *classes])
    rounded = np.round(model.probabilities(scores), 6)
    for answer, chances, blank in zip(scores.argmax(axis=1), rounded, rows.blank, strict=True):
        if blank:
            table.writerow([""] * (1 + len(classes)))
        else:
            table.writerow([classes[answer], *chances])
    return text.getvalue()
