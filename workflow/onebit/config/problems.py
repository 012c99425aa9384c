"""Pydantic's errors, as messages that name the wrong key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from onebit.errors import InputError

# Pydantic puts the chosen branch of a union into an error's location; users never typed it.
_BRANCHES = {"auto", "one", "list", "range", "product"}


def _problem(error: Mapping[str, Any]) -> str:
    steps = [
        f"[{s}]" if isinstance(s, int) else f".{s}" for s in error["loc"] if s not in _BRANCHES
    ]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        message += f" (got {error['input']!r})"
    return ": ".join(filter(None, ["".join(steps).removeprefix("."), message]))


@contextmanager
def explained(subject: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        problems = "".join(f"\n  {_problem(error)}" for error in invalid.errors())
        raise InputError(f"{subject} is not valid (see config/README.md):{problems}") from None
