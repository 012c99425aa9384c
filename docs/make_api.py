"""Makes docs/api.md from the docstrings: `uv run python docs/make_api.py`."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString, Parameter

from onebit.compression import Compression

PAGE = Path(__file__).with_name("api.md")

# A package's public names are those in its `__all__`.
PACKAGES = [
    "onebit.classifier",
    "onebit.labels",
    "onebit.solvers",
    "onebit.theory",
    "onebit.metrics",
    "onebit.compression",
]
# Further names that the manual shows, or that a public function returns or raises.
OTHER_NAMES = {
    "onebit.classifier.model": ["Model"],
    "onebit.solvers.losses": ["Loss"],
    "onebit.theory.advice": [
        "best_lambda",
        "BestLambda",
        "most_sparsity",
        "Sparsity",
        "compression_maps",
        "CompressionMaps",
    ],
    "onebit.datasets.mixture": ["draw_mixture", "corrupted_share"],
    "onebit.datasets.trials": ["MixtureTrial"],
    "onebit.errors": ["OnebitError", "InputError", "NumericalError"],
}
METHODS = {
    "CompactClassifier": [
        "fit",
        "predict",
        "predict_proba",
        "predict_log_proba",
        "decision_function",
        "save",
    ],
    "Model": ["predict", "predict_proba", "decision_function", "save"],
    "IntegerModel": ["predict", "quantise", "scores"],
    "Loss": ["intercept"],
    "Compression": ["compress"],
}
# Users receive or catch these classes but do not call them, so they need no parameters or example.
NOT_CALLED = {
    "Model",
    "RecoveredLabels",
    "Solution",
    "Loss",
    "BestLambda",
    "Sparsity",
    "CompressionMaps",
    "Compression",
    "MixtureTrial",
    "OnebitError",
    "InputError",
    "NumericalError",
}
# A constant has no docstring of its own.
CONSTANTS = {
    "THEORIES": "The names that `predict` takes as its `theory`.",
    "COMPRESSIONS": "A mapping from the names in a config's `compressions` to each `Compression`.",
}

_INTRODUCTION = """\
# Python API

<!-- Made from the docstrings by `uv run python docs/make_api.py`. Edit those, not this page. -->

These are the package's public names. [Extending](extending.md) covers the classes that you can
subclass.

In shapes, n is the number of rows, d of features, k of classes, and L of values of λ. Errors and
shares are fractions. Equations and theorems are numbered as in the paper. The example of a method
continues the example of its class.
"""
_FIELD_SECTIONS = ("Parameters", "Attributes", "Returns", "Raises")


@dataclass(frozen=True)
class Entry:
    """A public function, class, method or constant. A method's name starts with its class's."""

    module: str
    name: str
    value: Any

    @property
    def docstring(self) -> NumpyDocString:
        if self.name in CONSTANTS:
            return NumpyDocString(CONSTANTS[self.name])
        return NumpyDocString(inspect.getdoc(self.value) or "")

    @property
    def is_called(self) -> bool:
        return callable(self.value) and self.name not in NOT_CALLED

    @property
    def signature(self) -> inspect.Signature:
        """As a caller sees it: without `self`, and without the annotations."""
        parameters = inspect.signature(self.value).parameters.values()
        return inspect.Signature(
            [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        )

    @property
    def methods(self) -> list[Entry]:
        return [
            Entry(self.module, f"{self.name}.{method}", getattr(self.value, method))
            for method in METHODS.get(self.name, [])
        ]


def public_entries() -> dict[str, list[Entry]]:
    """The functions, classes and constants of each module. A package's modules follow it."""
    names = {}
    for package in PACKAGES:
        names[package] = import_module(package).__all__
        names |= {key: own for key, own in OTHER_NAMES.items() if key.startswith(f"{package}.")}
    names |= OTHER_NAMES
    return {
        module: [Entry(module, name, getattr(import_module(module), name)) for name in own]
        for module, own in names.items()
    }


def page() -> str:
    """The whole text of docs/api.md, as it should be."""
    modules = public_entries()
    blocks = [_INTRODUCTION.rstrip(), _contents(modules)]
    for module, entries in modules.items():
        blocks.append(f"## {module}")
        for entry in entries:
            blocks += _described(entry, "###")
            for method in entry.methods:
                blocks += _described(method, "####")
    return "\n\n".join(blocks) + "\n"


def _contents(modules: dict[str, list[Entry]]) -> str:
    rows = ["| Module | Names |", "|---|---|"]
    for module, entries in modules.items():
        links = [f"[`{entry.name}`](#{entry.name.lower()})" for entry in entries]
        rows.append(f"| `{module}` | {', '.join(links)} |")
    return "\n".join(rows)


def _described(entry: Entry, heading: str) -> Iterator[str]:
    docstring = entry.docstring
    yield f"{heading} {entry.name}"
    if entry.is_called:
        yield f"`{entry.name}{entry.signature}`"
    if not _is_compression(entry.value):
        yield _prose(docstring["Summary"])
    if docstring["Extended Summary"]:
        yield _prose(docstring["Extended Summary"])
    for section in _FIELD_SECTIONS:
        if docstring[section]:
            yield f"**{section}**"
            yield "\n".join(map(_field, docstring[section]))
    if docstring["Notes"]:
        yield _prose(docstring["Notes"])
    if docstring["Examples"]:
        yield "\n".join(["```pycon", *docstring["Examples"], "```"])


def _is_compression(value: Any) -> bool:
    """The first line of a compression's docstring describes its error, for docs/outputs.md."""
    return inspect.isclass(value) and Compression in value.__bases__


def _field(field: Parameter) -> str:
    # numpydoc escapes the stars of `**keys`, and gives a returned value a type but no name.
    name = field.name.replace("\\", "")
    if name and field.type:
        label = f"`{name}` ({field.type})"
    elif name:
        label = f"`{name}`"
    else:
        label = field.type
    return f"- {label}: {_prose(field.desc)}"


def _prose(lines: list[str]) -> str:
    """One line for each paragraph, with links to the pages that it names."""
    text = re.sub(r"(?<!\n)\n(?!\n)", " ", "\n".join(lines))
    return re.sub(r"\b(?:docs|config)/[\w-]+\.md", r"[\g<0>](../\g<0>)", text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
