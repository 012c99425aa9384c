"""Wording that notes to the user share."""


def counted(number: int, one: str, several: str) -> str:
    """Such as "1 row is" and "1,200 rows are"."""
    return f"{number:,} {one if number == 1 else several}"
