"""Headers that are not what they seem: a record taken for one, or one repeated among the rows."""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.errors import InputError
from onebit.readers.arrow_types import is_number, is_text
from onebit.readers.cells import NUMBER
from onebit.readers.sheet import Sheet

HEADER_WITHIN = 20  # rows
NO_HEADER = (
    "If it has no header, give --no-header or header: false; its columns are then named 0, 1, 2, …"
)


def check_not_numbers(path: Path, row: int, names: list[str], known: str) -> None:
    """`known` is the name by which this row was taken for the header."""
    names = [name for name in names if name]
    numbers = _numbers_among(names)
    if known in numbers and 2 * len(numbers) > len(names):
        raise InputError(
            f"{path} seems to have no header, since row {row} is of numbers. {NO_HEADER}"
        )


def check_not_a_record(sheet: Sheet, label: str) -> None:
    """A class given as the label finds a record. But a class may also be named as its column."""
    columns = dict(zip(sheet.names, sheet.columns, strict=True))
    if label not in columns or not _holds_name(columns[label], label).any():
        return
    others = [name for name in sheet.names if name and name != label]
    numbers = set(_numbers_among(others))
    values = [name for name in others if name in numbers or _holds_word(columns[name], name)]
    if 2 * len(values) > len(others):
        raise InputError(
            f"{sheet.source} seems to have no header, since {label!r} and the names beside it "
            f"are like the values below them. {NO_HEADER}"
        )


def check_not_repeated(sheet: Sheet) -> None:
    """Files that were joined end to end have a header each."""
    named = [pair for pair in zip(sheet.names, sheet.columns, strict=True) if pair[0]]
    if all(re.fullmatch(NUMBER, name) for name, _ in named):
        return  # a record may well be 0, 1, 2
    repeats = np.ones(len(sheet.row_numbers), bool)
    for name, column in named:
        repeats &= _holds_name(column, name)
        if not repeats.any():
            return
    row = sheet.row_numbers[repeats.argmax()]
    raise InputError(
        f"{sheet.source}, row {row}: the header is repeated here. Delete that row. {NO_HEADER}"
    )


def _numbers_among(names: list[str]) -> list[str]:
    """Names 0, 1, 2, … do not count, since pandas writes an array's columns so."""
    numbers = [name for name in names if re.fullmatch(NUMBER, name)]
    for first in (0, 1):
        if numbers == [str(first + position) for position in range(len(numbers))]:
            return []
    return numbers


def _holds_word(column: pa.ChunkedArray, name: str) -> bool:
    return not re.fullmatch(NUMBER, name) and bool(_holds_name(column, name).any())


def _holds_name(column: pa.ChunkedArray, name: str) -> NDArray[np.bool_]:
    """Which cells would give this name if they stood in the header."""
    if is_text(column.type):
        forms = [normalize(form, name).split() for form in ("NFC", "NFD")]
        spellings = "|".join(r"\s+".join(map(re.escape, words)) for words in forms)
        # A second file's byte-order mark also keeps the quotes after it from being removed.
        found = pc.match_substring_regex(column, f'^[\\s\ufeff"]*({spellings})[\\s"]*$')
    elif is_number(column.type) and re.fullmatch(NUMBER, name):
        found = pc.equal(column.cast(pa.float64(), safe=False), float(name))
    else:
        return np.zeros(len(column), bool)
    return np.asarray(found.fill_null(False))
