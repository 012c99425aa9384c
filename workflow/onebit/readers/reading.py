"""What a user can say about how a table is to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """config/README.md describes each field, under `kind: table`."""

    label: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    header: bool = True
    decimal: str | None = None
    group: str | None = None
