"""Which texts are one value, although programs and file formats spell it differently."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from unicodedata import normalize

import numpy as np

from onebit.common.arrays import Integers

# pandas reads most of these as a gap, and R and Excel write some of them for one.
GAP_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?")
# These may stand for a gap, but a gap never stands for them.
GAP_SIGNS = ("-", ".")

_NUMBER = re.compile(r"[+-]?[0-9]{1,28}([.,][0-9]{1,28})?(e[+-]?[0-9]{1,3})?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE_WITH_ZEROS = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0+")
_TRUTH = {"false": "0", "true": "1"}


def value_of(text: str) -> str:
    """The same for `Red` and `red`, for `3.0`, `03` and `3`, and for `True` and `1`."""
    folded = " ".join(normalize("NFKC", text).casefold().split())
    if _NUMBER.fullmatch(folded) and not _THOUSANDS.fullmatch(folded):
        return f"{Decimal(folded.replace(',', '.')).normalize():f}"
    if _ISO_DATE.match(folded):
        with suppress(ValueError):
            return datetime.fromisoformat(folded.upper()).isoformat()
    return _TRUTH.get(folded, folded)


def category_of(text: str) -> str:
    """As `value_of`, and empty for any word that means a gap."""
    value = value_of(text)
    return "" if value in GAP_WORDS else value


def without_zero_decimals(text: str) -> str:
    """`3.0` gives `3`. Any other text is kept."""
    match = _WHOLE_WITH_ZEROS.fullmatch(text)
    return match[1] if match else text


def spellings(texts: Sequence[str], meaning: Callable[[str], str]) -> dict[str, list[int]]:
    """For each meaning, the positions of the texts that have it."""
    found = defaultdict(list)
    for position, text in enumerate(texts):
        found[meaning(text)].append(position)
    return found


def match(texts: Sequence[str], known: Sequence[str], meaning: Callable[[str], str]) -> Integers:
    """Each text's position among the `known` ones, or −1.

    Another spelling matches only if a single known text has its meaning.
    """
    exact = {text: position for position, text in enumerate(known)}
    positions = np.array([exact.get(text, -1) for text in texts], np.int64)
    if positions.min(initial=0) == 0:
        return positions
    alike = spellings(known, meaning)
    for index in np.flatnonzero(positions < 0).tolist():
        candidates = alike.get(meaning(texts[index]), [])
        if len(candidates) == 1:
            positions[index] = candidates[0]
    return positions


def match_categories(texts: Sequence[str], known: Sequence[str]) -> Integers:
    """As `match`. If the empty category is known, it takes any other way to write a gap."""
    positions = match(texts, known, category_of)
    if "" in known:
        for index in np.flatnonzero(positions < 0).tolist():
            if category_of(texts[index]) in ("", *GAP_SIGNS):
                positions[index] = known.index("")
    return positions
