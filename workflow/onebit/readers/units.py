"""Numbers that are written with a unit, such as 15.2%, $786.21 or 3 kg."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from onebit.common.arrays import Floats
from onebit.errors import InputError
from onebit.features.encoding import Encoding
from onebit.readers import cells

_SPACE = "[ \u00a0\u202f]"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}"
_WORD = r"[\p{L}°][\p{L}°/²³]{0,7}"
_AMOUNT = f"[+-]?[0-9.,](?:[0-9.,']|{_SPACE}[0-9])*"
_BEFORE = f"^[-+(]?(?P<unit>{_CURRENCY}){_SPACE}?{_AMOUNT}[)]?$"
_AFTER = f"^{_AMOUNT}{_SPACE}?(?P<unit>%|{_CURRENCY}|{_WORD})$"
_SAMPLE = 5000
# Values that are so much smaller or larger than training's largest may be in another unit.
_SAME_SIZE = (1 / 20, 2)


def common_unit(text: pa.ChunkedArray) -> str:
    """The unit that most of the filled cells have, or "" if they have none."""
    sample = text[:: len(text) // _SAMPLE + 1]
    sample = sample.filter(~cells.gaps(sample))
    if not len(sample):
        sample = text.filter(~cells.gaps(text))[:_SAMPLE]
    # A zero needs no unit.
    sample = sample.filter(pc.not_equal(sample, "0"))
    if not len(sample):
        return ""
    counts = pc.value_counts(_units(sample)).to_pylist()
    commonest = max(counts, key=lambda count: count["counts"])
    return commonest["values"] if 2 * commonest["counts"] > len(sample) else ""


def is_set_apart(text: pa.ChunkedArray) -> bool:
    """Whether the unit is a sign or follows a space. In 4G or 2wd the letters may be no unit."""
    return bool(cells.matches(text, rf"%|\p{{Sc}}|{_SPACE}\D").any())


def without_unit(text: pa.ChunkedArray, unit: str) -> pa.ChunkedArray:
    """The amounts. Any other cell but a gap or a zero becomes one that is no number."""
    if not unit:
        return text
    amounts = pc.replace_substring_regex(text, rf"{_SPACE}?\Q{unit}\E{_SPACE}?", "")
    amounts = pc.replace_substring_regex(amounts, r"^\((.*)\)$", r"-\1")  # as accountants write
    needs_none = cells.gaps(text) | np.asarray(pc.equal(text, "0"))
    others = pc.if_else(needs_none, text, "no unit")
    return pc.if_else(pc.equal(_units(text), unit), amounts, others)


def in_unit(values: Floats, unit: str) -> Floats:
    """15.2% is 0.152, as a spreadsheet stores it. Any other amount stays as it is written."""
    if unit != "%":
        return values
    # Dividing by 100 would differ from the written 0.152 in the last bit.
    return np.char.mod("%.15g", values / 100).astype(float)


def check_unit(source: str, name: str, values: Floats, unit: str, encoding: Encoding) -> None:
    """A unit may be dropped or added after training, but only if the values keep their size."""
    trained = encoding.units.get(name, "")
    largest = np.fmax.reduce(np.abs(values), initial=0)
    if unit == trained or not largest:
        return
    if not (unit and trained):
        if unicodedata.category((unit or trained)[-1]) == "Sc":
            return
        low, high = np.multiply(_SAME_SIZE, encoding.largest.get(name, np.nan))
        if low <= largest <= high:
            return
    raise InputError(
        f"{source}, column {name!r}: its numbers have {_named(unit)}, but in training they had "
        f"{_named(trained)}. Write them as they were written in training."
    )


def _named(unit: str) -> str:
    return f"the unit {unit!r}" if unit else "no unit"


def _units(text: pa.ChunkedArray) -> pa.ChunkedArray:
    before = pc.struct_field(pc.extract_regex(text, _BEFORE), "unit")
    after = pc.struct_field(pc.extract_regex(text, _AFTER), "unit")
    return pc.coalesce(before, after).fill_null("")
