"""The theorems on the error. They are limits in n, so they are judged as n grows."""

from functools import partial
from math import inf

from onebit.paper import growth
from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.wording import NAMES, number, percents, points
from onebit.paper.evidence import PENALTIES, Evidence
from onebit.paper.experiments import BALANCED, GROWTH
from onebit.paper.growth import TYPICAL
from onebit.paper.intervals import Estimates, joined, largest, largest_size, smallest

LARGE_LAMBDA = "at which the prediction leaves from n/50 to n/10 weights free"
_SMALLEST_N, *_, _NEXT_N, _LARGEST_N = GROWTH
_SMALLEST = GROWTH[_SMALLEST_N]
_LARGEST = GROWTH[_LARGEST_N]
_TWO_LARGEST = [GROWTH[_NEXT_N], _LARGEST]
_EXACT = f"With exact counts at n = {_LARGEST_N:,}"
_EXACT_AT_TWO = f"With exact counts at n = {_NEXT_N:,} and {_LARGEST_N:,}"
_GROWS = f"from n = {_SMALLEST_N} to {_LARGEST_N:,}"


def _halving(first: Estimates, last: Estimates, subject: str) -> Finding:
    text = (
        f"With independent labels, {subject} goes from {points(largest(first))} at "
        f"n = {_SMALLEST_N} to {points(largest(last))} at n = {_LARGEST_N:,}."
    )
    return Finding(largest(last - first * 0.5), text, 2)


def _ridge_beats_its_rivals(evidence: Evidence) -> Finding:
    name = _LARGEST + BALANCED
    rivals = growth.rivals(evidence, name, TYPICAL)
    ridge = growth.strongest(evidence.series(name, "l2", TYPICAL))
    ratios = joined(rivals / each for each in ridge.singly())
    most = largest(ratios)
    text = f"{_EXACT}, the best typical margin of ℓ₁ or ℓ∞ is {percents(most)} of strong ridge's."
    return Finding(most, text, len(ratios))


def _added_error(evidence: Evidence, name: str) -> Estimates:
    """Strong ridge's, over the least of the other penalties."""
    rivals = growth.rivals(evidence, name, "error")
    best = rivals.singly()[rivals.value.argmin()]
    return growth.strongest(growth.errors(evidence, name, "l2")).mean() - best


def _ridge_adds_nothing(evidence: Evidence) -> Finding:
    added = largest(_added_error(evidence, _LARGEST + BALANCED))
    return Finding(added, f"Strong ridge adds {points(added)} to their least mean error there.")


def _strong_beats_weak(evidence: Evidence) -> Finding:
    gains = []
    for name in GROWTH.values():
        margins = growth.margins(evidence, name + BALANCED, "l2", "error")
        weak = margins.at(margins.lambdas[:2])
        gains += [each - weak for each in growth.strongest(margins).singly()]
    least = smallest(joined(gains))
    text = f"From weak ridge to strong, Q_k⁻¹ of the mean error gains at least {number(least)}."
    return Finding(least, text, sum(map(len, gains)))


def _ridge_catches_up(evidence: Evidence) -> Finding:
    first = _added_error(evidence, _SMALLEST)
    last = _added_error(evidence, _LARGEST)
    return _halving(first, last, "the error that strong ridge adds")


def _ridge_nears_the_bound(evidence: Evidence) -> Finding:
    first, last = (
        growth.strongest(evidence.series(name + BALANCED, "l2", TYPICAL)) / growth.bound(name)
        for name in (_SMALLEST, _LARGEST)
    )
    text = (
        f"With exact counts, strong ridge's typical margin is {percents(smallest(first))} of the "
        f"bound at n = {_SMALLEST_N}, and {percents(smallest(last))} at n = {_LARGEST_N:,}."
    )
    return Finding(largest_size(last - 1), text, len(last))


def _mean_error_nears_the_bound(evidence: Evidence) -> Finding:
    name = _LARGEST + BALANCED
    margins = growth.strongest(growth.margins(evidence, name, "l2", "error"))
    most = largest_size(margins / growth.bound(name) - 1)
    return Finding(most, f"Q_k⁻¹ of its mean error is within {percents(most)} of it.", len(margins))


def _typical_trial_matches(evidence: Evidence, penalty: str) -> Finding:
    first, last = (
        largest_size(growth.margin_ratios(evidence, name + BALANCED, penalty, TYPICAL) - 1)
        for name in (_SMALLEST, _LARGEST)
    )
    text = (
        f"With exact counts, the typical margin of {NAMES[penalty]} is up to {percents(first)} "
        f"from its prediction at n = {_SMALLEST_N}, and {percents(last)} at n = {_LARGEST_N:,}."
    )
    return Finding(last, text, len(evidence.large_lambdas(_LARGEST + BALANCED, penalty)))


def _mean_error_matches(evidence: Evidence, penalty: str) -> Finding:
    ratios = joined(
        growth.margin_ratios(evidence, name + BALANCED, penalty, "error") for name in _TWO_LARGEST
    )
    most = largest_size(ratios - 1)
    text = (
        f"{_EXACT_AT_TWO}, Q_k⁻¹ of the mean error of {NAMES[penalty]} is up to {percents(most)} "
        "from its prediction."
    )
    return Finding(most, text, len(ratios))


def _approaches_prediction(evidence: Evidence, penalty: str) -> Finding:
    first = growth.distance(evidence, _SMALLEST, penalty)
    last = growth.distance(evidence, _LARGEST, penalty)
    return _halving(first, last, "the distance of the mean error from its prediction")


def _does_not_beat_prediction(evidence: Evidence, penalty: str) -> Finding:
    ratios = joined(growth.margin_ratios(evidence, name, penalty, "error") for name in _TWO_LARGEST)
    most = largest(ratios)
    text = f"Q_k⁻¹ of that error is at most {percents(most)} of the prediction."
    return Finding(most, text, len(ratios))


def mean_error_within(share: float, penalty: str) -> Condition:
    return Condition(
        f"{_EXACT_AT_TWO}, Q_k⁻¹ of the mean error is within {share:.0%} of the prediction at "
        "every large λ.",
        (0, share),
        partial(_mean_error_matches, penalty=penalty),
    )


def with_exact_counts(penalty: str) -> list[Condition]:
    large = "from 14n on" if penalty == "l2" else LARGE_LAMBDA
    typical = Condition(
        f"{_EXACT}, the typical margin is within 15% of Q_k⁻¹ of the predicted error at every "
        f"large λ, which is one {large}.",
        (0, 0.15),
        partial(_typical_trial_matches, penalty=penalty),
    )
    # Strong ridge leaves each class a random bias, so its worst trial errs far more than most.
    return [typical, mean_error_within(1 / 3 if penalty == "l2" else 0.15, penalty)]


def _prediction_claim(penalty: str, theorem: str) -> Claim:
    return Claim(
        f"prediction_{penalty}",
        f"At large λ, the error of {NAMES[penalty]} approaches its prediction as n grows",
        f"Theorem {theorem}",
        "equal in the limit",
        ["growth"],
        [
            *with_exact_counts(penalty),
            Condition(
                f"With independent labels, the mean distance at those λ at least halves {_GROWS}.",
                (-inf, 0),
                partial(_approaches_prediction, penalty=penalty),
            ),
            Condition(
                "Nor does that simulation beat the prediction by over 15%.",
                (-inf, 1.15),
                partial(_does_not_beat_prediction, penalty=penalty),
            ),
        ],
    )


CLAIMS = [
    Claim(
        "ridge_is_best",
        "As n grows, ridge at large λ is the best of the three penalties",
        "Theorem 4.1",
        "least error as λ → ∞, for large n",
        ["growth"],
        [
            Condition(
                f"{_EXACT}, ridge has a larger typical margin at each of its three largest λ than "
                "ℓ₁ and ℓ∞ have at any λ.",
                (-inf, 1),
                _ridge_beats_its_rivals,
            ),
            Condition(
                "Its mean error there is within a tenth of a point of their least.",
                (-0.001, 0.001),
                _ridge_adds_nothing,
            ),
            Condition(
                "At every n, Q_k⁻¹ of its mean error gains at least 0.2 from each of its two "
                "smallest λ to each of those three.",
                (0.2, inf),
                _strong_beats_weak,
            ),
            Condition(
                f"With independent labels, its excess over theirs at least halves {_GROWS}.",
                (-inf, 0),
                _ridge_catches_up,
            ),
        ],
    ),
    Claim(
        "bound",
        "As n grows, ridge comes close to the bound on any margin",
        "Appendix E",
        "reached as n → ∞",
        ["growth"],
        [
            Condition(
                f"{_EXACT}, its typical margin at each of its three largest λ is within 15% of "
                "the bound.",
                (0, 0.15),
                _ridge_nears_the_bound,
            ),
            Condition(
                "Q_k⁻¹ of its mean error is within a third of it.",
                (0, 1 / 3),
                _mean_error_nears_the_bound,
            ),
        ],
    ),
    *map(_prediction_claim, PENALTIES, ("4.3", "4.4", "4.6"), strict=True),
]
