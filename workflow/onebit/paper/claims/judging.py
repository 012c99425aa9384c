"""A claim is a few conditions. Each holds or fails only if its whole interval says so."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onebit.common.words import some_of
from onebit.paper.claims.wording import percent, points
from onebit.paper.evidence import Evidence, Key, Series, Untested
from onebit.paper.experiments import EXPERIMENTS
from onebit.paper.intervals import Estimates, Interval, Z, joined, largest

HOLDS = "holds"
FAILS = "does not hold"
INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not tested"

_OWN_DRAWS = "draws of two classes, with exact counts"  # of the reduced problems

Row = dict[str, str | float]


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


@dataclass(frozen=True)
class Claim:
    """`figures` show the data that it is judged on, and go by their names in the default run."""

    id: str
    claim: str
    where: str
    stated: str
    figures: Sequence[str]
    conditions: Sequence[Condition]

    def judge(self, evidence: Evidence, kind: str, drawn: Mapping[str, str]) -> Row:
        """Its row of claims.csv. `drawn` has this study's name for each figure that it has."""
        evidence = evidence.unused()
        conditions = list(self.conditions)
        try:
            findings = [condition.measure(evidence) for condition in conditions]
        except Untested as missing:
            unknown = Interval(math.nan, math.nan, math.nan)
            findings = [Finding(unknown, f"It needs {missing}.", 0)]
            verdicts = [NOT_TESTED]
            data = ""
        else:
            if evidence.minimised:
                conditions += _SOUND_CURVES
                findings += [condition.measure(evidence) for condition in _SOUND_CURVES]
            data = _data(evidence.used) or _OWN_DRAWS
            pairs = zip(conditions, findings, strict=True)
            verdicts = [condition.verdict(found.interval) for condition, found in pairs]

        verdict = min(verdicts, key=[NOT_TESTED, FAILS, INCONCLUSIVE, HOLDS].index)
        deciding = verdicts.index(verdict)
        found = findings[deciding]
        told = [*findings[: len(self.conditions)], found]
        return {
            "claim": self.claim,
            "where": self.where,
            "stated": self.stated,
            "ours": " ".join(dict.fromkeys(each.text for each in told)),
            "verdict": verdict,
            "criterion": " ".join(condition.criterion for condition in conditions),
            "kind": kind,
            "id": self.id,
            "value": found.interval.value,
            "low": conditions[deciding].bounds[0],
            "high": conditions[deciding].bounds[1],
            "points": found.points,
            "value_low": found.interval.low,
            "value_high": found.interval.high,
            "finding": found.text,
            "data": data,
            "figures": ";".join(drawn[name] for name in self.figures if name in drawn),
        }


def _data(used: Mapping[Key, int]) -> str:
    """Such as "gmm_750 and gmm_600, with independent labels, 20 to 40 trials"."""
    parts = []
    for sampling, words in ("iid", "independent labels"), ("balanced", "exact counts"):
        keys = [key for key in used if EXPERIMENTS[key.experiment].sampling == sampling]
        if keys:
            experiments = {key.experiment for key in keys}
            names = [name for name in EXPERIMENTS if name in experiments]
            parts.append(
                f"{some_of(names, len(names))}, with {words}{_trials(map(used.get, keys))}"
            )
    return "; ".join(parts)


def _trials(counts: Iterable[int | None]) -> str:
    simulated = sorted(set(filter(None, counts)))
    if not simulated:
        return ""
    if len(simulated) > 1:
        return f" and {simulated[0]} to {simulated[-1]} trials"
    return " and one trial" if simulated == [1] else f" and {simulated[0]} trials"


def _valley(errors: Series) -> Interval:
    """Its depth, less each step that leads away from the best λ downhill."""
    best = errors.value.argmin()
    worst = errors.value.argmax()
    towards_best = np.where(np.arange(len(errors) - 1) < best, 1, -1)
    wrong_way = towards_best * np.diff(errors.value)
    chance = Z * np.hypot(errors.stderr[:-1], errors.stderr[1:])
    depth = errors.value[worst] - errors.value[best]
    reach = Z * np.hypot(errors.stderr[worst], errors.stderr[best])
    value = depth - np.maximum(wrong_way, 0).sum()
    return Interval(value, value - reach, depth - np.maximum(wrong_way - chance, 0).sum() + reach)


def _shallowest_valley(evidence: Evidence) -> Finding:
    valleys = {key: _valley(errors) for key, errors in evidence.minimised.items()}
    key = min(valleys, key=lambda each: valleys[each].value)
    depth = Interval(*np.min(list(valleys.values()), axis=0))
    text = f"The valley of {key.experiment} with {key.penalty} is {points(depth)} deep."
    return Finding(depth, text, len(valleys))


def _worse_than_guessing(evidence: Evidence) -> Finding:
    excess: Estimates = joined(
        errors - (1 - 1 / EXPERIMENTS[key.experiment].k)
        for key, errors in evidence.minimised.items()
    )
    worst = max(errors.value.max() for errors in evidence.minimised.values())
    return Finding(largest(excess), f"A curve reaches an error of {percent(worst)}.", len(excess))


# A best error is blind to the rest of its curve, which could be constant, shuffled or impossible.
_SOUND_CURVES = [
    Condition(
        "A best λ counts only if its curve is one valley, at least two points deep.",
        (0.02, math.inf),
        _shallowest_valley,
    ),
    Condition(
        "That curve is never over ten points worse than guessing.",
        (-math.inf, 0.1),
        _worse_than_guessing,
    ),
]
