"""The key `sweep`: every combination of some values, or a list of points."""

from itertools import product
from math import prod
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

METHOD_KEYS = ("labels", "loss")  # of an experiment; a sweep may vary them beside those of data
EFFORT_KEYS = ("lambdas", "trials", "trials_factor")  # a listed point may have its own

Point = dict[str, Any]
Combinations = dict[str, Annotated[list[Any], Field(min_length=1)]]


def _form(given: object) -> str:
    return "list" if isinstance(given, list) else "product"


Sweep = Annotated[
    Annotated[Combinations, Tag("product")]
    | Annotated[list[Point], Field(min_length=1), Tag("list")],
    Discriminator(_form),
]


def count(sweep: Sweep) -> int:
    """1 if there is no sweep."""
    if isinstance(sweep, list):
        return len(sweep)
    return prod(map(len, sweep.values()))


def varied_keys(sweep: Sweep) -> list[str]:
    """The keys that tell its points apart, in the order in which they first appear."""
    if isinstance(sweep, list):
        keys = dict.fromkeys(key for point in sweep for key in point)
        return [key for key in keys if key not in EFFORT_KEYS]
    return list(sweep)


def points(sweep: Sweep) -> list[Point]:
    if isinstance(sweep, list):
        return sweep
    if not sweep:
        return []
    return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def first_data(given: object) -> Point:
    """The keys of `data` at the first point of a sweep that has not been validated yet."""
    first: Point = {}
    match given:
        case [dict(point), *_]:
            first = point
        case dict():
            first = {key: each[0] for key, each in given.items() if isinstance(each, list) and each}
    return {key: value for key, value in first.items() if is_of_data(key)}


def is_of_data(key: str) -> bool:
    return key not in METHOD_KEYS + EFFORT_KEYS


def suffix(point: Point) -> str:
    """What a point adds to its experiment's name, such as `_c0.2`."""
    named = {key: value for key, value in point.items() if key not in EFFORT_KEYS}
    return "".join(f"_{key}{_in_a_name(value)}" for key, value in named.items())


def _in_a_name(value: object) -> str:
    if isinstance(value, list):
        return "-".join(map(_in_a_name, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
