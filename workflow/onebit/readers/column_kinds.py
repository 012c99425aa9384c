"""Whether a column of a training table holds numbers or categories, or is left out."""

import re
from enum import Enum

import numpy as np
import pyarrow as pa

from onebit.common.arrays import Floats
from onebit.readers import cells, units


class Kind(Enum):
    """The value of a kind that is left out is the reason for that."""

    NUMBERS = "numbers"
    RISING_NUMBERS = "whole numbers that only rise or only fall"
    CATEGORIES = "categories"
    EMPTY = "it is empty"
    COMPOUND = "its cells are not single values, or lists of equally many numbers"
    DATES = "it holds dates or times"
    TEXT = "it holds names or free text"
    ROW_NUMBERS = "it numbers the rows"
    INDEX = "it numbers or names the rows"


_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(index|idx|id|no\.?|nr|key)|(row[ _.-]?)?(num|number)|row(id|n|s|.?names?)?|#)"
    r"|.*[a-z]I[dD]"
)
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?(Z| UTC|[+-]\d\d(:?\d\d)?)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DAYS = (
    r"\d{4}[-/]\d\d?[-/]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?",
    rf"{_MONTH} \d\d?, \d{{4}}",
    r"-?\d+ days?,?",
)
_DATE = f"^(({'|'.join(_DAYS)})([T ]{_TIME})?|{_TIME})$"
# A number that cannot be read as it stands, such as <0.1, 3 kg or inf.
_QUALIFIED = (
    r"^[-+−(<>≤≥~ ]*\p{Sc}?[-− ]?\d[\d.,' ]*(\)|%|\p{Sc}| [a-zA-Zµ°]{1,3})?$"
    r"|^[+-]?(?i:inf|infinity)$"
)
_SAMPLE = 5000
_FEW_TEXTS = 10  # so few different texts are categories, however few the rows
_FEW_NUMBERS = 30  # so few different numbers, with words among them, are categories
_STRAY_SHARE = 0.02  # rarer words among numbers are mistakes
_FEW_WORDS = 5  # so many different words among whole numbers make them codes


def kind_of(name: str, column: pa.ChunkedArray, kept: bool) -> Kind:
    """A column that is `kept` is used although it looks like ids, dates or free text."""
    if column.null_count == len(column):
        return Kind.EMPTY
    if not cells.has_text_form(column):
        return Kind.COMPOUND
    if pa.types.is_temporal(column.type):
        return Kind.CATEGORIES if kept else Kind.DATES
    if cells.is_numeric(column):
        return _kind_of_numbers(name, column, kept)
    text = cells.as_text(column)
    filled = text.filter(~cells.gaps(text))
    if not len(filled):
        return Kind.EMPTY if len(text.unique()) == 1 else Kind.CATEGORIES
    sample = filled[:: len(filled) // _SAMPLE + 1]
    declared = pa.types.is_dictionary(column.type)
    if not declared and _holds_numbers(sample):
        return _kind_of_numbers(name, text, kept)
    if kept:
        return Kind.CATEGORIES
    if cells.matches(sample, _DATE).mean() > 0.5:
        return Kind.DATES
    if len(filled.unique()) > max(_FEW_TEXTS, len(filled) / 2):
        return Kind.TEXT
    return Kind.CATEGORIES


def _holds_numbers(text: pa.ChunkedArray) -> bool:
    """Whether these filled cells are meant as numbers. Any that is not will then be refused."""
    unit = units.common_unit(text)
    distinct = len(text.unique())
    if unit and not units.is_set_apart(text) and distinct <= _FEW_TEXTS:
        return False
    readable = cells.is_number(units.without_unit(text, unit))
    if readable.all():
        return True
    numeric = readable | cells.matches(text, _QUALIFIED)
    numbers = text.filter(numeric).unique()
    words = distinct - len(numbers)
    if len(numbers) <= _FEW_NUMBERS and 2 * distinct <= len(text):
        stray = int(np.sum(~readable))
        return stray <= max(1, _STRAY_SHARE * len(text)) and 2 * stray < len(text)
    if words >= len(numbers):
        return False
    many_words = words >= max(_FEW_WORDS, _STRAY_SHARE * len(numbers))
    return not (many_words and cells.matches(numbers, r"^\d+$").all())


def _kind_of_numbers(name: str, column: pa.ChunkedArray, kept: bool) -> Kind:
    """Rows are often sorted by class, so their numbers would give the label away."""
    if kept or _has_fractions(_values(column[:50])):
        return Kind.NUMBERS
    values = _values(column)
    if len(values) < 5 or _has_fractions(values):
        return Kind.NUMBERS
    distinct = len(np.unique(values))
    if _ID_NAME.fullmatch(name):
        return Kind.ROW_NUMBERS if distinct > 0.9 * len(values) else Kind.NUMBERS
    steps = np.diff(values)
    if len(values) < 10:
        return Kind.ROW_NUMBERS if np.all(steps == 1) else Kind.NUMBERS
    if np.ptp(values) + 1 == distinct == len(values):
        return Kind.ROW_NUMBERS
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return Kind.NUMBERS
    # Row numbers mostly take their least step, even after rows were deleted. A measurement by
    # which the table is sorted does not.
    steps = np.abs(steps)
    return Kind.ROW_NUMBERS if np.mean(steps == steps.min()) >= 0.5 else Kind.RISING_NUMBERS


def _values(column: pa.ChunkedArray) -> Floats:
    values, _ = cells.numbers(column, ".")
    return values[np.isfinite(values)]


def _has_fractions(values: Floats) -> bool:
    return bool(np.any(values % 1))
