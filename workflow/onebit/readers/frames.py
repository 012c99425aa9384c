"""Data frames, read by the same rules as files."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from onebit.features.columns import Columns
from onebit.features.encoding import Encoding
from onebit.readers.encoded import check_encoded_size, on_pooled
from onebit.readers.reading import Reading
from onebit.readers.sheet import Sheet, from_arrow, tidy
from onebit.readers.table import further_rows, training_rows

_SOURCE = "the data frame"


def training_columns(frame: Any) -> tuple[Columns, Encoding]:
    """The features of a frame. What is left out or changed is given as warnings."""
    sheet = _sheet(frame)
    rows = training_rows(sheet, Reading(), _no_blank_rows(sheet))
    encoding = Encoding.fit(rows.columns)
    check_encoded_size(_SOURCE, len(rows.numbers), encoding)
    for note in rows.notes + on_pooled(encoding):
        warnings.warn(note.text, stacklevel=2)
    return rows.columns, encoding


def needed_columns(frame: Any, encoding: Encoding, needed: Sequence[str]) -> Columns:
    """Unseen categories are counted in a warning."""
    sheet = _sheet(frame)
    rows = further_rows(sheet, Reading(), encoding, needed, _no_blank_rows(sheet))
    encoding.check_seen(rows.columns, needed, _SOURCE)
    for note in rows.notes:
        if note.is_about_rows:
            warnings.warn(note.text, stacklevel=2)
    return rows.columns


def with_names(X: Any, names: Sequence[str]) -> pa.Table:
    """The columns of an array or a frame, in their order, under these names."""
    if hasattr(X, "columns"):
        return _arrow_table(X).rename_columns(list(names))
    array = X.toarray() if hasattr(X, "toarray") else np.asarray(X, getattr(X, "dtype", object))
    return pa.table([_arrow_column(column) for column in array.T], names=list(names))


def _sheet(frame: Any) -> Sheet:
    sheet = from_arrow(_SOURCE, _arrow_table(frame), ())
    # Rows are counted from 0, as `iloc` counts them.
    positions = np.arange(len(sheet.row_numbers))
    return Sheet(_SOURCE, list(map(tidy, sheet.names)), sheet.columns, positions)


def _no_blank_rows(sheet: Sheet) -> NDArray[np.bool_]:
    """Every row of a frame is a record, even an empty one."""
    return np.zeros(len(sheet.row_numbers), bool)


def _arrow_table(frame: Any) -> pa.Table:
    if not hasattr(frame, "iloc"):
        return pa.table(frame)
    columns = [_arrow_column(values) for _, values in frame.items()]
    return pa.table(columns, names=list(map(str, frame.columns)))


def _arrow_column(values: Any) -> pa.Array:
    """Values that Arrow has no plain type for become the text that a CSV file would hold.

    Examples are intervals, UUIDs, and numbers and words in one column.
    """
    import pandas as pd

    values = pd.Series(values)
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    try:
        column = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError:
        return _as_text(values)
    inner = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return _as_text(values) if isinstance(inner, pa.BaseExtensionType) else column


def _as_text(values: Any) -> pa.Array:
    texts = [str(value) for value in values]
    return pa.array(texts, pa.string(), mask=values.isna().to_numpy())
