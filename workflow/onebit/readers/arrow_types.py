"""One spelling for each of Arrow's types.

What is left is numbers, booleans, strings, temporal types, nulls, dictionaries of strings or of
numbers with int32 indices, and the nested and binary types, which have no text form.
"""

from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc


def normalised(column: pa.ChunkedArray) -> pa.ChunkedArray:
    chunks = column.chunks or [pa.nulls(0, column.type)]
    return pa.chunked_array([_normalised(chunk) for chunk in chunks])


def _normalised(array: pa.Array) -> pa.Array:
    if isinstance(array.type, pa.BaseExtensionType):
        return _without_extension(array)
    if pa.types.is_dictionary(array.type):
        return _categories(array)
    if pa.types.is_run_end_encoded(array.type):
        return _normalised(pc.run_end_decode(array))
    if pa.types.is_string_view(array.type):
        return array.cast(pa.string())
    if pa.types.is_binary_view(array.type) or pa.types.is_fixed_size_binary(array.type):
        return array.cast(pa.binary())
    if pa.types.is_float16(array.type):
        return array.cast(pa.float64())
    return array


def _without_extension(array: pa.ExtensionArray) -> pa.Array:
    name = array.type.extension_name
    if name == "arrow.uuid":
        cells = array.storage.to_pylist()
        texts = [None if cell is None else str(UUID(bytes=cell)) for cell in cells]
        return pa.array(texts, pa.string())
    if name == "pandas.interval":  # from pd.cut; the text is what to_csv writes
        return pa.array(array.to_pandas().astype("string"), pa.string())
    if name == "pandas.period":  # its storage would pass for a measurement
        return pa.array(array.to_pandas().dt.to_timestamp())
    return _normalised(array.storage)


def _categories(array: pa.DictionaryArray) -> pa.Array:
    values = _normalised(array.dictionary)
    if is_text(values.type) or is_number(values.type):
        return pa.DictionaryArray.from_arrays(array.indices.cast(pa.int32()), values)
    return values.take(array.indices)


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
