"""The key `data`: each declared kind of data, read from a config."""

import importlib
import pkgutil
from dataclasses import MISSING, fields
from functools import cache, reduce
from operator import or_
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import (
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    ValidationInfo,
    create_model,
)

import onebit.datasets
from onebit.common.registry import declared
from onebit.config.fields import Existing, Integer, Number, Section, Text, is_file
from onebit.datasets.kind import DataKind
from onebit.paper.experiments import DATASETS

_PAPER = list(DATASETS)
_LEAVES: dict[object, Any] = {int: Integer, float: Number, str: Text, Path: Existing}


def _declared_kinds() -> dict[str, type[DataKind]]:
    for module in pkgutil.iter_modules(onebit.datasets.__path__, "onebit.datasets."):
        importlib.import_module(module.name)
    return declared(DataKind, "kind")


KINDS = _declared_kinds()


class PaperData(Section):
    """One of the paper's datasets. Any other key of its kind changes that parameter."""

    model_config = ConfigDict(extra="allow")

    paper: str = Field(description=f"One of {', '.join(f'`{name}`' for name in _PAPER)}.")


@cache
def model_of(kind: str) -> type[Section]:
    """It checks the types of a kind's keys. The kind itself checks what their values mean."""
    data = KINDS[kind]
    hints = get_type_hints(data)
    keys: dict[str, Any] = {"kind": (Literal[kind], ...)}
    for each in fields(data):
        default = ... if each.default is MISSING else each.default
        read_as = _as_in_a_config(hints[each.name], each.metadata.get("limits", {}))
        keys[each.name] = (read_as, Field(default, description=each.metadata.get("description")))
    return create_model(data.__name__, __base__=Section, __doc__=data.__doc__, **keys)


def _as_in_a_config(hint: Any, limits: dict[str, Any]) -> Any:
    """The type that reads a value of this type as YAML or `--config` deliver it."""
    if hint in (int, float) and limits:
        plain, *validators = get_args(_LEAVES[hint])
        return Annotated[plain, Field(**limits), *validators]
    if hint in _LEAVES:
        return _LEAVES[hint]
    if get_origin(hint) is tuple:
        return tuple[_as_in_a_config(get_args(hint)[0], limits), ...]  # type: ignore[misc]
    if get_origin(hint) not in (Union, UnionType):
        return hint
    choices = [_as_in_a_config(each, limits) for each in get_args(hint) if each is not NoneType]
    either = choices[0] if len(choices) == 1 else _one_or_a_list(*choices)
    return either | None if NoneType in get_args(hint) else either


def _one_or_a_list(one: Any, several: Any) -> Any:
    """Its errors are those of the form that was given, and not of both."""

    def form(given: object) -> str:
        return "list" if isinstance(given, list | tuple) else "one"

    return Annotated[
        Annotated[one, Tag("one")] | Annotated[several, Tag("list")], Discriminator(form)
    ]


def _validated(given: object, info: ValidationInfo) -> DataKind:
    keys = _with_kind(given)
    typed = dict(model_of(keys["kind"]).model_validate(keys, context=info.context))
    data = KINDS[typed.pop("kind")](**typed)
    for path in data.files():
        is_file(path)
    data.check_for_study()
    return data


def _with_kind(given: object) -> dict[str, Any]:
    """Fill in the parameters of a dataset of the paper, and make sure that there is a kind."""
    kinds = ", ".join(map(repr, KINDS))
    if not isinstance(given, dict):
        raise ValueError(f"must be a set of keys, with a kind among {kinds}")
    if "paper" in given:
        changes = dict(given)
        name = changes.pop("paper")
        if name not in _PAPER:
            raise ValueError(f"paper is {name!r}, but must be one of {', '.join(_PAPER)}")
        return keys_of(DATASETS[name]) | changes
    if given.get("kind") not in list(KINDS):
        found = f"kind is {given['kind']!r}" if "kind" in given else "the key kind is missing"
        raise ValueError(f"{found}; it must be one of {kinds}")
    return given


def keys_of(data: DataKind) -> dict[str, Any]:
    """What a config would give for this data."""
    return {"kind": data.kind} | data.settings()


_ANY_FORM = reduce(or_, [*map(model_of, KINDS), PaperData])
Data = Annotated[DataKind, PlainValidator(_validated, json_schema_input_type=_ANY_FORM)]
