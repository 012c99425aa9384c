"""A claim is a few conditions, and its verdict is that of the worst."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from onebit.common.words import some_of
from onebit.paper.claims.conditions import (
    FAILS,
    HOLDS,
    INCONCLUSIVE,
    NOT_TESTED,
    Condition,
    Finding,
)
from onebit.paper.claims.soundness import inherited
from onebit.paper.evidence import Evidence, Key, Untested
from onebit.paper.experiments import EXPERIMENTS
from onebit.paper.intervals import Interval

_OWN_DRAWS = "draws of two classes, with exact counts"  # of the reduced problems

Row = dict[str, str | float]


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
            for condition in inherited(evidence):
                findings.append(condition.measure(evidence))
                conditions.append(condition)
        except Untested as missing:
            unknown = Interval(math.nan, math.nan, math.nan)
            findings = [Finding(unknown, f"It needs {missing}.", 0)]
            verdicts = [NOT_TESTED]
            data = ""
        else:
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
    """Such as "gmm_750 and gmm_600, with independent labels and 20 to 40 trials"."""
    parts = []
    for sampling, words in ("iid", "independent labels"), ("balanced", "exact counts"):
        keys = [key for key in used if EXPERIMENTS[key.experiment].sampling == sampling]
        if keys:
            experiments = {key.experiment for key in keys}
            names = [name for name in EXPERIMENTS if name in experiments]
            trials = _trials(used[key] for key in keys)
            parts.append(f"{some_of(names, len(names))}, with {words}{trials}")
    return "; ".join(parts)


def _trials(counts: Iterable[int]) -> str:
    simulated = sorted(set(counts) - {0})  # a theory has none
    if not simulated:
        return ""
    if len(simulated) > 1:
        return f" and {simulated[0]} to {simulated[-1]} trials"
    return " and one trial" if simulated == [1] else f" and {simulated[0]} trials"
