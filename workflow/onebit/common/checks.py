"""Checks of the numbers that users pass."""

from collections.abc import Collection
from numbers import Real
from typing import Any, TypeGuard

from onebit.errors import InputError


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def has_length(values: object, length: int) -> TypeGuard[Collection[Any]]:
    return isinstance(values, Collection) and not isinstance(values, str) and len(values) == length


def checked_shares(name: str, given: object, k: int) -> tuple[float, ...]:
    """Shares such as 0.333 may be rounded, so their sum is made exact."""
    if has_length(given, k) and all(is_number(share) and share >= 0 for share in given):
        total = sum(given)
        if abs(total - 1) <= 1e-13:
            return tuple(map(float, given))
        if abs(total - 1) <= 0.002:
            return tuple(float(share / total) for share in given)
    raise InputError(f"{name} must be {k} shares, none negative, that sum to 1; got {given!r}")
