"""Our claims beyond the paper: the least error, and how near recovered labels come to it."""

from dataclasses import replace
from math import hypot, inf

import pandas as pd

from onebit.datasets.mixture import Mixture
from onebit.paper.claims.evidence import Claim, Evidence, Finding, percent
from onebit.paper.experiments import CLASSIFIERS, NOISIER, RECOVERED
from onebit.theory import least_error

_NAMES = {"l2": "ridge", "linf": "signs", "l1": "sparse weights"}
_HALF_A_POINT = 0.005
_WHERE = "Our figure of recovered labels"


def _best(evidence: Evidence, name: str, penalty: str) -> pd.Series:
    """The `value` and `stderr` of this penalty's classifier, at its best λ."""
    quantity = CLASSIFIERS[penalty]
    best_lambda = evidence.wide(name, penalty, quantity).idxmin()
    return evidence.series(name, penalty, quantity).loc[best_lambda]


def _limit(mixture: Mixture, penalty: str = "l2") -> float:
    return least_error(**mixture.settings(), bits=1 if penalty == "linf" else None)


def _limit_holds(evidence: Evidence) -> Finding:
    ratios = []
    for name, mixture in NOISIER.items():
        for penalty in CLASSIFIERS:
            for suffix in ("", RECOVERED):
                best = _best(evidence, name + suffix, penalty)
                ratios.append((best["value"] + 2 * best["stderr"]) / _limit(mixture, penalty))
    text = f"with two standard errors added, the nearest is {min(ratios):.2f} times its limit"
    return Finding(min(ratios), text, len(ratios))


def _ridge_nears_the_limit(evidence: Evidence) -> Finding:
    used = []
    texts = []
    for name, mixture in NOISIER.items():
        limit = _limit(mixture)
        if limit < 1.2 * _limit(replace(mixture, c=0)):
            error = _best(evidence, name + RECOVERED, "l2")["value"]
            used.append(error / (1.3 * limit + _HALF_A_POINT))
            texts.append(f"{percent(error)} against {percent(limit)} at σ = {mixture.sigma:g}")
    return Finding(max(used), "; ".join(texts), len(used))


def _errors_halve(evidence: Evidence) -> Finding:
    ratios = []
    texts = []
    for name in list(NOISIER)[:2]:
        for penalty, called in _NAMES.items():
            given = _best(evidence, name, penalty)["value"]
            recovered = _best(evidence, name + RECOVERED, penalty)["value"]
            ratios.append(recovered / given if given else inf)
            texts.append(f"{called} {percent(given)} to {percent(recovered)}")
    text = f"at σ = 2, {', '.join(texts[:3])}; at σ = 3, {', '.join(texts[3:])}"
    return Finding(max(ratios), text, len(ratios))


def _never_worse(evidence: Evidence) -> Finding:
    losses = []
    for name in NOISIER:
        for penalty in CLASSIFIERS:
            given = _best(evidence, name, penalty)
            recovered = _best(evidence, name + RECOVERED, penalty)
            chance = 2 * hypot(given["stderr"], recovered["stderr"])
            loss = recovered["value"] - given["value"]
            losses.append((loss / (_HALF_A_POINT + chance), loss))
    used, loss = max(losses)
    return Finding(used, f"at worst, the error changes by {100 * loss:+.1f} points", len(losses))


def _helps_on_mnist(evidence: Evidence) -> Finding:
    gains = []
    texts = []
    for penalty in ("l2", "linf"):
        given = _best(evidence, "mnist", penalty)
        recovered = _best(evidence, "mnist" + RECOVERED, penalty)
        chance = 2 * hypot(given["stderr"], recovered["stderr"])
        gains.append(given["value"] - recovered["value"] - chance)
        texts.append(
            f"{_NAMES[penalty]} {percent(given['value'])} to {percent(recovered['value'])}"
        )
    return Finding(min(gains), ", ".join(texts), len(gains))


CLAIMS = [
    Claim(
        "least_error",
        "No classifier errs less than our limit",
        _WHERE,
        "ours, for large d and n",
        "Each best error plus two standard errors is at least three quarters of its limit, which "
        "for signs is that of one bit.",
        (0.75, inf),
        _limit_holds,
    ),
    Claim(
        "recovery_nears_limit",
        "Ridge on recovered labels comes near the least error",
        _WHERE,
        "ours",
        "Within 1.3 times the limit plus half a point, at each σ where the wrong labels cost the "
        "limit itself less than a fifth.",
        (0, 1),
        _ridge_nears_the_limit,
    ),
    Claim(
        "recovery_halves",
        "Recovered labels at least halve the error of ridge, signs and sparse weights",
        _WHERE,
        "ours",
        "At σ = 2 and 3, each at its best λ.",
        (0, 0.5),
        _errors_halve,
    ),
    Claim(
        "recovery_is_safe",
        "Recovered labels are never clearly worse than the given ones",
        _WHERE,
        "ours",
        "At each σ, each classifier loses at most half a point plus two standard errors.",
        (-inf, 1),
        _never_worse,
    ),
    Claim(
        "recovery_mnist",
        "Recovered labels help on MNIST too",
        _WHERE,
        "ours",
        "At c = 0.4, the best errors of ridge and of signs fall by over two standard errors.",
        (0, 1),
        _helps_on_mnist,
    ),
]
