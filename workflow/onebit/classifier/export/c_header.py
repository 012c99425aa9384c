"""A model as one C99 header, with no dependency and no heap."""

import math
import re
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from onebit.classifier.export.integer_inputs import MISSING
from onebit.classifier.export.integer_model import IntegerModel
from onebit.classifier.export.integer_tables import FRACTION_BITS, SHIFT_BITS, level_spacing
from onebit.classifier.model import Model
from onebit.classifier.own_files import HEADER_START
from onebit.classifier.packing import DIGITS, SCALE_FORMATS, Arrays
from onebit.classifier.random_features import MULTIPLIERS
from onebit.features.encoding import Encoding

_FLOAT_TYPES = {"float32": "float", "float64": "double"}
_PLAIN_CHARACTER = re.compile(rb"[\w .,=+()\[\]-]")
# With more inputs, random features are made in blocks, so that the stack stays small.
_MOST_KEPT_INPUTS = 64


def c_header(model: Model, stem: str) -> str:
    """The header that takes floats. Its names start with `stem`, made into an identifier."""
    return _render(
        "float.h.j2",
        model,
        stem,
        model.tables,
        model.levels,
        input=_c_type(model.input_type),
        real=_c_type(model.score_type),
        hidden_type="float",
        can_fail=True,
        scale_formats=SCALE_FORMATS,
    )


def integer_header(integer: IntegerModel, stem: str) -> str:
    """The header that takes 16-bit integers, and uses no floats."""
    return _render(
        "integer.h.j2",
        integer.model,
        stem,
        integer.tables.arrays,
        integer.tables.levels,
        input="int16_t",
        real="int32_t",
        hidden_type="int32_t",
        can_fail=False,
        integer=integer,
        missing=MISSING,
        fraction_bits=FRACTION_BITS,
        shift_bits=SHIFT_BITS,
    )


def _render(
    template: str, model: Model, stem: str, tables: Arrays, levels: int, **others: Any
) -> str:
    name = re.sub(r"\W", "_", stem, flags=re.ASCII)
    if not name[:1].isalpha():
        name = f"model_{name}"
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": _literal, "numbers": _numbers, "ctype": _c_type}
    # C has no empty arrays.
    tables = {key: table for key, table in tables.items() if table.size}
    if levels and "values" in tables:
        tables["values"] = _as_fractions(tables["values"], levels)
    rows, columns = model.shape
    # A loop may run a block of random features past its end.
    largest_index = max(rows * columns, model.input_count) + 64
    rows_template = "dense_rows.h.j2"
    if model.takes_sparse_rows:
        rows_template = "sparse_rows.h.j2"
        largest_index = max(len(model.places), columns)
    encoding = Encoding([]) if model.is_wide else model.encoding
    return environment.get_template(template).render(
        start=HEADER_START,
        rows_template=rows_template,
        name=name,
        model=model,
        rows=rows,
        columns=columns,
        k=len(model.classes_),
        d=model.feature_count,
        categories=encoding.categories,
        units=encoding.units,
        fills=model.fills_gaps,
        tables=tables,
        levels=levels,
        digits=DIGITS.get(levels),
        spacing=level_spacing(levels),
        index="uint_fast16_t" if largest_index < 2**16 else "uint32_t",
        position="uint32_t" if model.feature_count * columns <= 2**32 else "uint64_t",
        words=math.ceil(len(model.used) / 32),
        keeps_inputs=len(model.used) <= _MOST_KEPT_INPUTS,
        multipliers=MULTIPLIERS,
        **others,
    )


def _as_fractions(values: NDArray, levels: int) -> NDArray:
    """Each byte as a fraction of 256 that has the same digits, so that C needs no division.

    Multiplying by the base then brings out the next digit. Only ternary bytes change.
    """
    base, count = DIGITS[levels]
    return np.ceil(256 * values.astype(int) / base**count).astype(np.uint8)


def _c_type(dtype: np.dtype) -> str:
    return _FLOAT_TYPES.get(dtype.name, f"{dtype.name}_t")


def _literal(text: object) -> str:
    """Anything that C could take for code, a comment or a trigraph is written in octal."""
    characters = (
        chr(byte) if _PLAIN_CHARACTER.match(bytes([byte])) else f"\\{byte:03o}"
        for byte in str(text).encode()
    )
    return f'"{"".join(characters)}"'


def _numbers(array: NDArray) -> str:
    patterns = {"float32": "{:#.9g}f", "float64": "{:#.17g}", "uint32": "{}u"}
    return ", ".join(map(patterns.get(array.dtype.name, "{}").format, array.ravel().tolist()))
