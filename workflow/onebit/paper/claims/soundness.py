"""Conditions that every claim inherits from the curves that it reads."""

import math

import numpy as np

from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.wording import percent, percents, points
from onebit.paper.evidence import Evidence, Series
from onebit.paper.experiments import EXPERIMENTS
from onebit.paper.intervals import Estimates, Interval, Z, joined, largest

_SHARES = {"l1": "nonzero_share", "linf": "boundary_share"}


def inherited(evidence: Evidence) -> list[Condition]:
    """For a claim that has read this `evidence`."""
    conditions = []
    if _compressed_curves(evidence):
        conditions.append(_OWN_FORM)
    if evidence.minimised:
        conditions += _ONE_VALLEY
    return conditions


def _compressed_curves(evidence: Evidence) -> list[tuple[str, str]]:
    simulated = {key[:2] for key in evidence.used if key.source == "simulation"}
    return sorted((name, penalty) for name, penalty in simulated if penalty in _SHARES)


def _free_share(evidence: Evidence) -> Finding:
    last = []
    for name, penalty in _compressed_curves(evidence):
        share = evidence.unused().series(name, penalty, _SHARES[penalty]).singly()[-1]
        last.append(share if penalty == "l1" else abs(share - 1))
    most = largest(joined(last))
    text = f"At its largest λ, ℓ₁ or ℓ∞ still leaves {percents(most)} of its weights free."
    return Finding(most, text, len(last))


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


_OWN_FORM = Condition(
    "At its largest λ, ℓ₁ or ℓ∞ leaves at most half of its weights free.",
    (-math.inf, 0.5),
    _free_share,
)
# A best error is blind to the rest of its curve, which could be constant, shuffled or impossible.
_ONE_VALLEY = [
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
