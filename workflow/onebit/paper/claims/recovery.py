"""Our claims beyond the paper: the least error, and how near recovered labels come to it."""

from dataclasses import replace
from math import inf

from onebit.common.words import some_of
from onebit.datasets.mixture import Mixture
from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.wording import error, number, percent, points
from onebit.paper.evidence import Evidence, Series
from onebit.paper.experiments import CLASSIFIERS, NOISIER, RECOVERED
from onebit.paper.intervals import joined, largest, smallest
from onebit.theory import least_error

_NAMES = {"l2": "ridge", "linf": "signs", "l1": "sparse weights"}


def _best(evidence: Evidence, name: str, penalty: str) -> Series:
    return evidence.best(name, penalty, CLASSIFIERS[penalty])


def _limit(mixture: Mixture, penalty: str = "l2") -> float:
    return least_error(**mixture.settings(), bits=1 if penalty == "linf" else None)


def _changes(evidence: Evidence, name: str, penalties: list[str]) -> str:
    """Such as "ridge from 1.4% to 0.03% and signs from 2.4% to 0.3%"."""
    texts = []
    for penalty in penalties:
        (given,) = _best(evidence, name, penalty).value
        (recovered,) = _best(evidence, name + RECOVERED, penalty).value
        texts.append(f"{_NAMES[penalty]} from {percent(given)} to {percent(recovered)}")
    return some_of(texts)


def _limit_holds(evidence: Evidence) -> Finding:
    ratios = joined(
        _best(evidence, name + suffix, penalty) / _limit(mixture, penalty)
        for name, mixture in NOISIER.items()
        for penalty in CLASSIFIERS
        for suffix in ("", RECOVERED)
    )
    nearest = smallest(ratios)
    text = f"The error that comes nearest to its limit is {number(nearest, ' times')} that limit."
    return Finding(nearest, text, len(ratios))


def _ridge_nears_the_limit(evidence: Evidence) -> Finding:
    excess = []
    texts = []
    for name, mixture in NOISIER.items():
        limit = _limit(mixture)
        if limit < 1.2 * _limit(replace(mixture, c=0)):
            best = _best(evidence, name + RECOVERED, "l2")
            excess.append(best - 1.3 * limit)
            texts.append(
                f"{error(best)} at σ = {mixture.sigma:g}, where the limit is {percent(limit)}"
            )
    text = f"On recovered labels, ridge errs {'; '.join(texts)}."
    return Finding(largest(joined(excess)), text, len(excess))


def _errors_halve(evidence: Evidence) -> Finding:
    names = list(NOISIER)[:2]
    excess = joined(
        _best(evidence, name + RECOVERED, penalty) - _best(evidence, name, penalty) * 0.5
        for name in names
        for penalty in CLASSIFIERS
    )
    changes = _changes(evidence, names[0], list(CLASSIFIERS))
    text = f"With σ = 2, recovering the labels first takes the error of {changes}."
    return Finding(largest(excess), text, len(excess))


def _never_worse(evidence: Evidence) -> Finding:
    losses = joined(
        _best(evidence, name + RECOVERED, penalty) - _best(evidence, name, penalty)
        for name in NOISIER
        for penalty in CLASSIFIERS
    )
    worst = largest(losses)
    text = f"At worst, recovering the labels changes an error by {points(worst)}."
    return Finding(worst, text, len(losses))


def _helps_on_mnist(evidence: Evidence) -> Finding:
    penalties = ["l2", "linf"]
    changes = joined(
        _best(evidence, "mnist" + RECOVERED, penalty) - _best(evidence, "mnist", penalty)
        for penalty in penalties
    )
    text = f"On MNIST, recovery takes the error of {_changes(evidence, 'mnist', penalties)}."
    return Finding(largest(changes), text, len(changes))


def _claim(name: str, claim: str, condition: Condition, stated: str = "ours") -> Claim:
    return Claim(name, claim, "Our figure of recovered labels", stated, ["recovery"], [condition])


CLAIMS = [
    _claim(
        "least_error",
        "No classifier errs less than our limit",
        Condition(
            "Each best error is at least three quarters of its limit, which for signs is that of "
            "one bit.",
            (0.75, inf),
            _limit_holds,
        ),
        stated="ours, for large d and n",
    ),
    _claim(
        "recovery_nears_limit",
        "Ridge on recovered labels comes near the least error",
        Condition(
            "Within 1.3 times the limit plus half a point, at each σ where the wrong labels cost "
            "the limit itself less than a fifth.",
            (-inf, 0.005),
            _ridge_nears_the_limit,
        ),
    ),
    _claim(
        "recovery_halves",
        "Recovered labels at least halve the error of ridge, signs and sparse weights",
        Condition("At σ = 2 and 3, each at its best λ.", (-inf, 0), _errors_halve),
    ),
    _claim(
        "recovery_is_safe",
        "Recovered labels are never clearly worse than the given ones",
        Condition(
            "At each σ, each classifier loses at most half a point.", (-inf, 0.005), _never_worse
        ),
    ),
    _claim(
        "recovery_mnist",
        "Recovered labels help on MNIST too",
        Condition(
            "At c = 0.4, the best errors of ridge and of signs both fall.",
            (-inf, 0),
            _helps_on_mnist,
        ),
    ),
]
