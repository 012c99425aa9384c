"""What a user can say about how a table is to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """config/README.md describes the fields for a table, under `kind: table`.

    `first_index` and `width` say what a LIBSVM file does not.
    """

    label: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    header: bool = True
    decimal: str | None = None
    group: str | None = None
    first_index: int | None = None
    width: int | None = None
