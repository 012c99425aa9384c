"""One number and its bounds. It holds or fails only if its whole interval says so."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from onebit.paper.evidence import Evidence
from onebit.paper.intervals import Interval

HOLDS = "holds"
FAILS = "does not hold"
INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not tested"


class Finding(NamedTuple):
    """The number that is judged, a whole sentence about it, and how many points lie behind it."""

    interval: Interval
    text: str
    points: int = 1


@dataclass(frozen=True)
class Condition:
    """What `measure` finds must lie within `bounds`, as `criterion` says in words."""

    criterion: str
    bounds: tuple[float, float]
    measure: Callable[[Evidence], Finding]

    def verdict(self, found: Interval) -> str:
        low, high = self.bounds
        if low <= found.low and found.high <= high:
            return HOLDS
        if found.high < low or high < found.low:
            return FAILS
        return INCONCLUSIVE
