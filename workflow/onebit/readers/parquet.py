"""Parquet files, whose size is measured before they are decoded."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ColumnChunkMetaData, FileMetaData, ParquetFile

from onebit.errors import InputError
from onebit.readers.formats import compression
from onebit.readers.limits import check_shape, check_unpacked_size
from onebit.readers.sheet import Sheet, from_arrow, tidy


def read_parquet(path: Path, kept: Collection[str]) -> Sheet:
    with path.open("rb") as source:
        try:
            file = ParquetFile(source, page_checksum_verification=True)
            _check_size(path, file.metadata)
            table = file.read(use_threads=False)
        except (OSError, pa.ArrowInvalid) as error:
            message = f"{path} is damaged, or is not a Parquet file: {str(error).strip()}"
            if compression(path):
                message += " If the whole file was compressed, unpack it first."
            raise InputError(message) from error
    as_stored = {name for name in table.column_names if tidy(name) in kept}
    sheet = from_arrow(str(path), table, as_stored)
    check_shape(path, len(sheet.row_numbers), len(sheet.names) - 1)
    return replace(sheet, names=[tidy(name) for name in sheet.names])


def _check_size(path: Path, metadata: FileMetaData) -> None:
    rows = metadata.num_rows
    check_shape(path, rows, len(metadata.schema.to_arrow_schema()) - 1)
    values = 0
    size = 0
    for group in range(metadata.num_row_groups):
        row_group = metadata.row_group(group)
        dictionaries = []
        for position in range(metadata.num_columns):
            chunk = row_group.column(position)
            values += chunk.num_values
            if _is_dictionary_of_strings(chunk):
                dictionaries.append(chunk.path_in_schema)
            elif chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
                size += chunk.num_values * metadata.schema.column(position).length
            else:
                size += chunk.total_uncompressed_size
        # Each entry of a list is a feature.
        check_shape(path, rows, values // max(rows, 1) - 1)
        check_unpacked_size(path, size)
        if dictionaries:
            size += _size_of_strings(path, metadata, group, dictionaries)
            check_unpacked_size(path, size)


def _is_dictionary_of_strings(chunk: ColumnChunkMetaData) -> bool:
    if chunk.physical_type != "BYTE_ARRAY":
        return False
    # Arrow cannot read a dictionary from pages that have fallen back to a delta encoding.
    if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
        return False
    return any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings)


def _size_of_strings(path: Path, metadata: FileMetaData, group: int, columns: list[str]) -> int:
    """The metadata counts a string once, however many rows repeat it."""
    with ParquetFile(
        path, metadata=metadata, read_dictionary=columns, page_checksum_verification=True
    ) as file:
        table = file.read_row_group(group, columns, use_threads=False)
    return sum(_decoded_size(chunk) for column in table.columns for chunk in column.chunks)


def _decoded_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        return pc.sum(lengths, min_count=0).as_py()
    if pa.types.is_struct(array.type):
        return sum(_decoded_size(field) for field in array.flatten())
    if pa.types.is_nested(array.type):
        return _decoded_size(array.values)
    return array.nbytes
