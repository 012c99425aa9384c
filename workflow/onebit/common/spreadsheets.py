"""Keeps users' text from running as a formula when a table of ours is opened."""

import re
from typing import Any


def inert(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and not re.fullmatch(r"[+-]\d+(\.\d+)?", cell) else cell


def restored(cell: str) -> str:
    """The text that `inert` was given."""
    return cell[1:] if inert(cell[1:]) == cell else cell
