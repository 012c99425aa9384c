"""A model as one C99 header, with no dependency and no heap."""

import re
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from numpy.typing import NDArray

from onebit.classifier.model import Model
from onebit.classifier.packing import DIGITS, SHORT_FLOATS, place_values
from onebit.classifier.random_features import MULTIPLIERS

_TYPES = {"float32": "float", "float64": "double"}
_NUMBERS = (
    "values",
    "indices",
    "feature_scale",
    "class_scale",
    "bias",
    "used",
    "input_offset",
    "input_scale",
    "fill",
)


def _literal(text: Any) -> str:
    """Anything that C could take for code, a comment or a trigraph is written in octal."""
    plain = re.compile(rb"[\w .,=+()\[\]-]")
    return (
        '"'
        + "".join(chr(b) if plain.match(bytes([b])) else f"\\{b:03o}" for b in str(text).encode())
        + '"'
    )


def _numbers(array: NDArray) -> str:
    suffix = "f" * (array.dtype.name == "float32")
    written = [
        f"{value:#.{9 if suffix else 17}g}{suffix}" if array.dtype.kind == "f" else str(value)
        for value in array.ravel().tolist()
    ]
    return ", ".join(written) or "0"  # C has no empty arrays


def c_header(model: Model, stem: str) -> str:
    """Its names start with `stem`, made into an identifier."""
    name = re.sub(r"^(?=[^a-zA-Z])", "model_", re.sub(r"\W", "_", stem, flags=re.ASCII))
    levels = int(model.parts["levels"])
    arrays = {key: model.parts[key] for key in _NUMBERS if key in model.parts}
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "literal": _literal,
        "numbers": _numbers,
        "ctype": lambda array: _TYPES.get(array.dtype.name, f"{array.dtype.name}_t"),
    }
    template = environment.from_string(
        files(__package__).joinpath("header.h.j2").read_text("utf-8")
    )
    return template.render(
        name=name,
        model=model,
        arrays=arrays,
        levels=levels,
        digits=DIGITS.get(levels),
        places=place_values(levels) if levels else None,
        short_floats=SHORT_FLOATS,
        multipliers=MULTIPLIERS,
        filled=model.filled.tolist() if "fill" in arrays else [],
    )
