"""A model as one C99 header, with no dependency and no heap."""

import re
from importlib.resources import files

import numpy as np
from jinja2 import Environment, StrictUndefined
from numpy.typing import NDArray

from onebit.classifier.model import Model
from onebit.classifier.own_files import HEADER_START
from onebit.classifier.packing import DIGITS, SCALE_FORMATS
from onebit.classifier.random_features import MULTIPLIERS

_FLOAT_TYPES = {"float32": "float", "float64": "double"}
_PLAIN_CHARACTER = re.compile(rb"[\w .,=+()\[\]-]")


def c_header(model: Model, stem: str) -> str:
    """Its names start with `stem`, made into an identifier."""
    name = re.sub(r"\W", "_", stem, flags=re.ASCII)
    if not name[:1].isalpha():
        name = f"model_{name}"
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"literal": _literal, "numbers": _numbers, "ctype": _c_type}
    source = files(__package__).joinpath("header.h.j2").read_text("utf-8")
    # C has no empty arrays.
    tables = {key: table for key, table in model.tables.items() if table.size}
    return environment.from_string(source).render(
        start=HEADER_START,
        name=name,
        model=model,
        tables=tables,
        digits=DIGITS.get(model.levels),
        scale_formats=SCALE_FORMATS,
        multipliers=MULTIPLIERS,
    )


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
