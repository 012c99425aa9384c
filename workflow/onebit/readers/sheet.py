"""The cells of a CSV, TSV or Parquet file, with the row numbers that a spreadsheet would show."""

import csv
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.limits import MAX_FEATURES, check_file_size, check_shape

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20  # lines


@dataclass(frozen=True)
class Sheet:
    path: Path
    names: list[str]
    columns: list[pa.ChunkedArray]
    row_numbers: NDArray[np.int64]
    decimal_comma: bool = False


def _header(path: Path, known: str) -> tuple[int, str, list[str]]:
    """The number, delimiter and names of the first line that has the column `known`."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(islice(file, _HEADER_WITHIN))
    csv.field_size_limit(100 * MAX_FEATURES)
    headers = [
        (number, delimiter, names)
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
        if known
        in (names := [name.strip() for name in next(csv.reader([line], delimiter=delimiter))])
    ]
    if not headers:
        start = next((line.strip()[:100] for line in lines if line.strip()), "")
        raise InputError(
            f"{path} has no column {known!r} in a header split by commas, semicolons or tabs. "
            + (f"Its first line is {start!r}." if start else "It is empty.")
        )
    # A title may be just that word, so a line that also names other columns comes first.
    return next((h for h in headers if sum(map(bool, h[2])) > 1), headers[0])


def _delimited(path: Path, known: str, label: str | None) -> Sheet:
    header, delimiter, names = _header(path, known)
    with path.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    check_shape(path, lines - header, len(names) - bool(label))
    ragged: list[pa.csv.InvalidRow] = []

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    def parse(threads: bool) -> pa.Table:
        ragged.clear()
        return pa.csv.read_csv(
            pa.input_stream(path, compression=None),
            pa.csv.ReadOptions(
                use_threads=threads,
                skip_rows=header,
                column_names=[str(position) for position in range(len(names))],
                block_size=min(max(1 << 23, 1024 * len(names)), 1 << 30),  # must hold a row
            ),
            pa.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                column_types={str(names.index(label)): pa.string()} if label else {},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    table = parse(threads=True)
    if ragged:
        table = parse(threads=False)  # only then are rows numbered
    for row in ragged:
        if row.text.strip(f" {delimiter}\t"):
            raise InputError(
                f"{path}, row {row.number}: {row.actual_columns} fields, "
                f"but the header has {row.expected_columns}."
            )
    numbers = header + 1 + np.arange(len(table) + len(ragged))
    numbers = np.delete(numbers, [row.number - header - 1 for row in ragged])
    return Sheet(path, names, table.columns, numbers, decimal_comma=delimiter == ";")


def _parquet(path: Path, known: str, label: str | None) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        check_shape(path, file.metadata.num_rows, len(file.schema_arrow) - bool(label))
        table = file.read(use_threads=False)
    # What pandas saved as the index is no feature.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    kept = [name for name in table.column_names if name == known or name not in index]
    return Sheet(path, kept, table.select(kept).columns, 1 + np.arange(len(table)))


def read_sheet(path: Path, known: str, label: str | None) -> Sheet:
    """`known` is a column that must be there, which shows where the header is."""
    try:
        check_file_size(path)
        reader = _parquet if path.suffix.lower() in (".parquet", ".pq") else _delimited
        return reader(path, known, label)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or Parquet.") from error
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
