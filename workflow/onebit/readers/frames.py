"""Data frames, read by the same rules as files."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from onebit.common.notes import texts
from onebit.datasets.encoding import Columns, Encoding
from onebit.datasets.parameters import Reading
from onebit.readers.sheet import Sheet, from_arrow
from onebit.readers.table import further_rows, training_rows

_MARK = "\0"


def _sheet(frame: Any) -> Sheet:
    def column(values: Any) -> pa.Array:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # such as numbers and words together
            return pa.array(values.astype("string"), pa.string(), from_pandas=True)

    if hasattr(frame, "iloc"):
        frame = pa.table([column(values) for _, values in frame.items()], names=list(frame.columns))
    sheet = from_arrow("The data frame", pa.table(frame), ())
    # Every row of a frame is a record, even an empty one, so a column marks them all as filled.
    sheet.names.append(_MARK)
    sheet.columns.append(pa.chunked_array([np.ones(len(sheet.row_numbers))]))
    return sheet


def training_columns(frame: Any) -> tuple[Columns, list[str]]:
    """The features of a frame, and notes on the columns that are left out."""
    rows = training_rows(_sheet(frame), Reading(ignore=(_MARK,)))
    return rows.columns, texts(rows.notes)


def columns_of(frame: Any, encoding: Encoding, needed: Collection[int]) -> Columns:
    return further_rows(_sheet(frame), Reading(), encoding, encoding.needed(needed)).columns
