"""Findings in words. An interval follows its value in brackets."""

from collections.abc import Callable
from math import isfinite

from onebit.paper.intervals import Estimates, Interval, largest

NAMES = {"l2": "ridge", "l1": "ℓ₁", "linf": "ℓ∞"}


def percent(share: float) -> str:
    if 0 < share < 1e-5:
        return "under 0.001%"
    if abs(share) < 1e-3:
        return f"{100 * share:.2g}%"
    return f"{100 * share:.1f}%"


def _with_ends(interval: Interval, number: Callable[[float], str], unit: str = "") -> str:
    value, low, high = map(number, interval)
    if not (isfinite(interval.low) and isfinite(interval.high)):
        return f"{value}{unit} (with no interval)"
    if low == high:
        return f"{value}{unit}"
    return f"{value}{unit} ({low} to {high})"


def percents(interval: Interval) -> str:
    return _with_ends(interval._replace(low=max(interval.low, 0)), percent)


def points(interval: Interval) -> str:
    """A difference of two errors or shares, in percentage points."""
    return _with_ends(interval, lambda share: f"{100 * share:z.1f}".replace("-", "−"), " points")


def number(interval: Interval, unit: str = "") -> str:
    if 0 < interval.high < 1e-3:
        return f"under 0.001{unit}"
    return _with_ends(interval, lambda value: f"{value:z.3g}".replace("-", "−"), unit)


def error(estimate: Estimates) -> str:
    """The one error, or the largest of several."""
    if estimate.value.max() < 1e-5:
        return percent(estimate.value.max())
    return percents(largest(estimate))
