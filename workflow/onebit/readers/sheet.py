"""The cells of a file, whatever its format, before they are given any meaning."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.limits import check_shape


@dataclass(frozen=True)
class Sheet:
    """`row_numbers` are as a spreadsheet shows them. Only a text file has a `delimiter`."""

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    row_numbers: NDArray[np.int64]
    delimiter: str = ""


def tidy(name: object) -> str:
    """A header cell may be wrapped over several lines."""
    return " ".join(filter(None, map(str.strip, str(name).splitlines())))


def from_arrow(source: str, table: pa.Table, kept: Collection[str]) -> Sheet:
    """A column of embeddings becomes one for each entry, and a saved index goes unless `kept`."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    sheet = Sheet(source, [], [], 1 + np.arange(len(table)))
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in index and name not in kept:
            continue
        entries = None if name in kept else _entries(column)
        sheet.names.extend(
            [name] if entries is None else (f"{name}[{j}]" for j in range(entries.shape[1]))
        )
        sheet.columns.extend(
            [column] if entries is None else (pa.chunked_array([e]) for e in entries.T)
        )
    return sheet


def _entries(column: pa.ChunkedArray) -> NDArray | None:
    """(rows, entries), if each cell is a list of equally many numbers."""
    inner = (
        column.type.value_type
        if pa.types.is_nested(column.type) and hasattr(column.type, "value_type")
        else pa.null()
    )
    if not (pa.types.is_floating(inner) or pa.types.is_integer(inner)) or column.null_count:
        return None
    lists = column.combine_chunks()
    lengths = lists.value_lengths().to_numpy()
    if not len(lengths) or np.ptp(lengths):
        return None
    return np.asarray(lists.flatten().to_numpy(zero_copy_only=False)).reshape(len(lists), -1)


def read_parquet(path: Path, kept: Collection[str]) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        check_shape(path, file.metadata.num_rows, len(file.schema_arrow) - 1)
        sheet = from_arrow(str(path), file.read(use_threads=False), kept)
    check_shape(path, len(sheet.row_numbers), len(sheet.names) - 1)
    return replace(sheet, names=list(map(tidy, sheet.names)))


def from_array(path: Path, array: NDArray) -> Sheet:
    if array.ndim < 2 or array.dtype.kind not in "biufU":
        raise InputError(
            f"{path} must hold rows × columns, not {array.dtype} of shape {array.shape}."
        )
    columns = [pa.chunked_array([column]) for column in array.reshape(len(array), -1).T]
    return Sheet(str(path), list(map(str, range(len(columns)))), columns, np.arange(len(array)))


def workbook_as_csv(path: Path) -> tuple[bytes, list[str]]:
    """Its first sheet, and the names of the others."""
    from openpyxl import load_workbook

    book, text = load_workbook(path, read_only=True, data_only=True), io.StringIO()
    try:
        cells = book.worksheets[0]
        cells.reset_dimensions()  # some programs state them wrongly
        rows = []
        for row in cells.iter_rows(values_only=True):
            rows.append(row)
            check_shape(path, len(rows), len(row) - 1)
        width = max(map(len, rows), default=0)
        csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
        return text.getvalue().encode(), book.sheetnames[1:]
    finally:
        book.close()
