"""What a column's cells hold: numbers, written with either decimal mark, or text."""

from collections.abc import Collection, Mapping
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from onebit.errors import InputError

_PLAIN = r"[+-]?(\d+P?\d*|P\d+)([eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{0,2}(G\d{3})+(P\d*)?"
# For each decimal mark, the numbers that can be written with it.
_WRITTEN = {
    mark: f"^({_PLAIN}|{_GROUPED})$".replace("P", f"[{mark}]").replace(
        "G", f"[{other} \u00a0\u202f']"
    )
    for mark, other in (".,", ",.")
}
NUMBER = _PLAIN.replace("P", "[.]")
_GAPS = pa.array(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."])
_TRUTH = pa.array(["false", "true"])
# Numbers with a unit or a sign, such as 12%, $5, <0.1 or 3 kg.
_DRESSED = r"^[-+−(<>≤≥~ ]*[$€£¥]?[-− ]?\d[\d.,' ]*(\)|[%$€£¥]| [a-zA-Zµ°]{1,3})?$"
_INFINITE = r"^[+-]?(?i:inf|infinity)$"


def _matches(text: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def is_numeric(column: pa.ChunkedArray) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return any(check(column.type) for check in checks)


def has_commas_in_numbers(column: pa.ChunkedArray) -> bool:
    return bool(_matches(column, r"^\s*[+-]?[\d.]*,[\d.,]+([eE][+-]?\d+)?\s*$").any())


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def composed(text: pa.ChunkedArray) -> NDArray[np.object_]:
    """Its texts in one Unicode form, since an accent can be saved in two ways."""
    distinct = text.unique()
    forms = np.array([normalize("NFC", each) for each in distinct.to_pylist()], dtype=object)
    return forms[np.asarray(pc.index_in(text, distinct))]


def gaps(text: pa.ChunkedArray) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(pc.utf8_lower(text), _GAPS))


def holds_numbers(text: pa.ChunkedArray) -> bool:
    """Whether half of the cells that are not gaps look like numbers, or all are true or false."""
    filled = text.filter(~gaps(text))[:: len(text) // 5000 + 1]
    numbers = _matches(filled, "|".join([*_WRITTEN.values(), _DRESSED, _INFINITE]))
    return bool(
        2 * numbers.sum() >= len(filled) > 0 or np.all(pc.is_in(pc.utf8_lower(filled), _TRUTH))
    )


def decimal_mark(
    source: str, columns: Mapping[str, pa.ChunkedArray], delimiter: str, whole: Collection[str]
) -> str:
    """The mark that the cells settle on. 1.583 can be read either way, and 2,5 cannot.

    Failing that, the columns that held `whole` numbers in training settle it, or the delimiter.
    """
    proofs: dict[str, str] = {}
    doubts: dict[str, str] = {}
    for name, text in columns.items():
        point, comma = (_matches(text, _WRITTEN[mark]) for mark in ".,")
        for mark, only in ((".", point & ~comma), (",", comma & ~point)):
            if only.any():
                proofs.setdefault(mark, f"{text[int(only.argmax())]} in column {name!r}")
        if (either := point & comma & _matches(text, "[.,]")).any():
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


def numbers(column: pa.ChunkedArray, mark: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The values, with NaN for a gap, and which cells hold something else."""
    if is_numeric(column):
        values = column.cast(pa.float64(), safe=False).to_numpy()
        return values, np.isinf(values)
    good = _matches(column, _WRITTEN[mark])
    bare = pc.replace_substring_regex(pc.if_else(good, column, None), f"[^-+0-9eE{mark}]", "")
    values = pc.replace_substring(bare, mark, ".").cast(pa.float64())
    truth = pc.index_in(pc.utf8_lower(column), _TRUTH).cast(pa.float64())
    values = pc.coalesce(values, truth).to_numpy()
    return values, ~np.isfinite(values) & ~gaps(column)
