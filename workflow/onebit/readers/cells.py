"""What a column's cells hold: numbers, with either decimal mark and perhaps a unit, or text."""

from collections.abc import Collection, Mapping
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError
from onebit.features.spelling import GAP_SIGNS, GAP_WORDS

Mask = NDArray[np.bool_]

# P stands for the decimal mark, and G for what separates thousands.
# Digits must match in only one way, or `re` takes exponential time to refuse a list of numbers.
_PLAIN = r"[+-]?(\d+(P\d*)?|P\d+)([eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{0,2}(G\d{3})+(P\d*)?"
_EITHER = f"^({_PLAIN}|{_GROUPED})$"
_WRITTEN = {
    ".": _EITHER.replace("P", "[.]").replace("G", "[, \u00a0\u202f']"),
    ",": _EITHER.replace("P", "[,]").replace("G", "[. \u00a0\u202f']"),
}
NUMBER = _PLAIN.replace("P", "[.]")
_GAPS = pa.array([*GAP_WORDS, *GAP_SIGNS])
_TRUTH = pa.array(["false", "true"])


def matches(text: pa.ChunkedArray, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def is_numeric(column: pa.ChunkedArray) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return any(check(column.type) for check in checks)


def has_text_form(column: pa.ChunkedArray) -> bool:
    checks = (
        pa.types.is_nested,
        pa.types.is_binary,
        pa.types.is_large_binary,
        pa.types.is_fixed_size_binary,
    )
    return not any(check(column.type) for check in checks)


def has_commas_in_numbers(column: pa.ChunkedArray) -> bool:
    return bool(matches(column, r"^\s*[+-]?[\d.]*,[\d.,]+([eE][+-]?\d+)?\s*$").any())


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With "" for an empty cell. Truth values are spelt as pandas writes them to a text file."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    elif pa.types.is_floating(column.type):
        # Arrow would write a code such as 12345678901 with an exponent.
        whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**62))
        digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
        column = pc.coalesce(digits, others)
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def distinct_texts(text: pa.ChunkedArray) -> tuple[list[str], Integers]:
    """Its texts in one Unicode form, which may make two of them equal; and each cell's position."""
    distinct = text.unique()
    forms = [normalize("NFC", each) for each in distinct.to_pylist()]
    return forms, np.asarray(pc.index_in(text, distinct))


def gaps(text: pa.ChunkedArray) -> Mask:
    """The cells that stand for a missing number."""
    return np.asarray(pc.is_in(pc.utf8_lower(text), _GAPS))


def is_number(text: pa.ChunkedArray) -> Mask:
    """With either decimal mark. True and false count too."""
    written = matches(text, "|".join(_WRITTEN.values()))
    return written | np.asarray(pc.is_in(pc.utf8_lower(text), _TRUTH))


def decimal_mark(
    source: str, columns: Mapping[str, pa.ChunkedArray], delimiter: str, whole: Collection[str]
) -> str:
    """The mark that the cells settle on. 1.583 can be read either way, and 2,5 cannot.

    Failing that, the columns that held `whole` numbers in training settle it, or the delimiter.
    """
    proofs: dict[str, str] = {}
    doubts: dict[str, str] = {}
    for name, text in columns.items():
        point = matches(text, _WRITTEN["."])
        comma = matches(text, _WRITTEN[","])
        for mark, only in ((".", point & ~comma), (",", comma & ~point)):
            if only.any():
                proofs.setdefault(mark, f"{text[int(only.argmax())]} in column {name!r}")
        either = point & comma & matches(text, "[.,]")
        if either.any():
            doubts[name] = text[int(either.argmax())].as_py()
    if len(proofs) == 2:
        raise InputError(
            f"{source} has both {proofs['.']} and {proofs[',']}. Save it with one decimal mark."
        )
    if proofs or not doubts:
        return next(iter(proofs), ".")
    name, cell = next(iter(doubts.items()))
    if name in whole and (delimiter == ";" or "," in cell):
        return "." if "," in cell else ","
    if "." in cell and delimiter != ";":
        return "."
    raise InputError(
        f"{source}, column {name!r}: {cell} may have a decimal mark or a thousands separator. Say "
        "which the decimal mark is, with --decimal point or comma, or the key decimal."
    )


def numbers(column: pa.ChunkedArray, mark: str) -> tuple[Floats, Mask]:
    """The values, with NaN for a gap, and which cells hold something else."""
    if is_numeric(column):
        values = column.cast(pa.float64(), safe=False).to_numpy()
        return values, np.isinf(values)
    written = pc.if_else(matches(column, _WRITTEN[mark]), column, None)
    ungrouped = pc.replace_substring_regex(written, f"[^-+0-9eE{mark}]", "")
    parsed = pc.replace_substring(ungrouped, mark, ".").cast(pa.float64())
    truth = pc.index_in(pc.utf8_lower(column), _TRUTH).cast(pa.float64())
    values = pc.coalesce(parsed, truth).to_numpy()
    return values, ~np.isfinite(values) & ~gaps(column)
