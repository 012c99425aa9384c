"""Wording that notes to the user share."""

from collections.abc import Sequence
from pathlib import Path


def counted(number: int, one: str, several: str) -> str:
    """Such as "1 row is" and "1,200 rows are"."""
    return f"{number:,} {one if number == 1 else several}"


def some_of(items: Sequence[object], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b, c, d, e and 20 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def quoted(names: Sequence[object], most: int = 5) -> str:
    """As `some_of`, for a user's own names."""
    return some_of([repr(str(name)) for name in names], most)


def spelt(value: object) -> str:
    """A setting as captions show it. A file goes by its name, so that no folder is published."""
    if isinstance(value, list | tuple):
        return f"({', '.join(map(spelt, value))})"
    if isinstance(value, Path):
        return value.name
    return f"{value:g}" if isinstance(value, float) else str(value)
