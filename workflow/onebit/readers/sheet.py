"""The cells of a file, whatever its format, before they are given any meaning."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.arrow_types import is_number, normalised


@dataclass(frozen=True)
class Sheet:
    """`row_numbers` are as a spreadsheet shows them. Only a text file has a `delimiter`."""

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    row_numbers: NDArray[np.int64]
    delimiter: str = ""


def tidy(name: object) -> str:
    """A header cell may be wrapped over several lines, and an accent can be saved in two ways."""
    lines = [line.strip() for line in str(name).rstrip("\0").splitlines()]
    return normalize("NFC", " ".join(filter(None, lines)))


def from_arrow(source: str, table: pa.Table, kept: Collection[str]) -> Sheet:
    """A column of embeddings becomes one for each entry, and a saved index goes unless `kept`."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = []
    columns = []
    for name, stored in zip(table.column_names, table.columns, strict=True):
        if name in index and name not in kept:
            continue
        column = normalised(stored)
        entries = None if name in kept else _entries(column)
        if entries is not None:
            for position, entry in enumerate(entries.T):
                names.append(f"{name}[{position}]")
                columns.append(_column(entry))
        elif name in kept:
            names.append(name)
            columns.append(column)
        else:
            names.append(name)
            columns.append(_without_decimals(column))
    return Sheet(source, names, columns, 1 + np.arange(len(table)))


def _without_decimals(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(values.type):
        # Arrow's direct cast can miss the nearest double, which the same digits in a CSV file give.
        return values.cast(pa.string()).cast(pa.float64())
    return values


def _entries(column: pa.ChunkedArray) -> NDArray | None:
    """(rows, entries), if each cell is a list of equally many numbers."""
    is_list = pa.types.is_nested(column.type) and hasattr(column.type, "value_type")
    if not is_list or not is_number(column.type.value_type) or column.null_count:
        return None
    lists = column.combine_chunks()
    lengths = lists.value_lengths().to_numpy()
    if not lengths.any() or np.ptp(lengths):
        return None
    values = _without_decimals(lists.flatten())
    return np.asarray(values.to_numpy(zero_copy_only=False)).reshape(len(lists), -1)


def _column(values: NDArray) -> pa.ChunkedArray:
    return normalised(pa.chunked_array([values]))


def from_array(path: Path, array: NDArray) -> Sheet:
    if array.ndim < 2 or array.dtype.kind not in "biufU":
        raise InputError(
            f"{path} must hold rows × columns, not {array.dtype} of shape {array.shape}."
        )
    columns = [_column(values) for values in array.reshape(len(array), -1).T]
    return Sheet(str(path), numbered(len(columns)), columns, np.arange(len(array)))


def numbered(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(position) for position in range(width)]
