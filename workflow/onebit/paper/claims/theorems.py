"""The lemma, theorems and corollaries. Those that are limits in n are judged as n grows."""

from functools import partial
from math import inf

import pandas as pd

from onebit.paper import growth, reduced
from onebit.paper.claims.judging import Claim, Condition, Finding
from onebit.paper.claims.wording import NAMES, error, number, percent, percents, points
from onebit.paper.evidence import PENALTIES, Evidence, Untested
from onebit.paper.experiments import BALANCED, GROWTH, MIXTURES, PROOFS
from onebit.paper.intervals import Estimates, joined, largest, largest_size, smallest

_SIZES = list(GROWTH)
_SMALLEST = GROWTH[_SIZES[0]]
_LARGEST = GROWTH[_SIZES[-1]]
_TWO_LARGEST = [GROWTH[n] for n in _SIZES[-2:]]
_AT_LARGE_N = f"n = {_SIZES[-2]:,} and {_SIZES[-1]:,}"
_GROWS = f"from n = {_SIZES[0]} to {_SIZES[-1]:,}"
_LARGE_LAMBDA = "at which the prediction leaves from n/50 to n/10 weights free"
_OF_PROOFS = [f"curves_{PROOFS}"]


def _reductions(evidence: Evidence) -> pd.DataFrame:
    table = evidence.reductions
    if table is None or table.isna().any(axis=None):
        raise Untested(f"{PROOFS}, beside which the reduced problems are solved")
    return table


def _equal_means(evidence: Evidence) -> Finding:
    shifts = reduced.shifts(_reductions(evidence))
    most = largest_size(shifts)
    text = f"The two problems' means differ by up to {number(most)} standard deviations."
    return Finding(most, text, len(shifts))


def _equal_spreads(evidence: Evidence) -> Finding:
    ratios = reduced.log_spread_ratios(_reductions(evidence))
    most = largest_size(ratios).exp()
    return Finding(
        most, f"Their deviations differ by a factor of up to {number(most)}.", len(ratios)
    )


def _sandwiched(evidence: Evidence) -> Finding:
    places = joined(reduced.places(_reductions(evidence)).values())
    text = (
        f"The reduced problem's optimum lies {percent(places.value.min())} to "
        f"{percent(places.value.max())} of the way from the lower problem's to the upper's."
    )
    return Finding(largest_size(places - 0.5), text, len(places))


def _sandwich_closes(evidence: Evidence) -> Finding:
    by_penalty = reduced.margin_gains(_reductions(evidence)).values()
    gains = joined(Estimates(each.value[-2:], each.stderr[-2:]) for each in by_penalty)
    most = largest_size(gains)
    text = f"At large λ, Q_k⁻¹ of the two problems' errors differs by up to {percents(most)}."
    return Finding(most, text, len(gains))


def _ridge_beats_its_rivals(evidence: Evidence) -> Finding:
    ratios = []
    for name in _TWO_LARGEST:
        name += BALANCED
        ridge = growth.as_margins(growth.strongest_ridge(evidence, name), name)
        rivals = growth.as_margins(growth.rivals(evidence, name), name)
        ratios += [rivals / each for each in ridge.singly()]
    most = largest(joined(ratios))
    text = (
        f"With exact counts at {_AT_LARGE_N}, Q_k⁻¹ of the best error of ℓ₁ or ℓ∞ is "
        f"{number(most, ' times')} that of strong ridge."
    )
    return Finding(most, text, sum(map(len, ratios)))


def _strong_beats_weak(evidence: Evidence) -> Finding:
    gains = []
    for name in GROWTH.values():
        name += BALANCED
        errors = evidence.series(name, "l2")
        weak = growth.as_margins(errors.at(errors.lambdas[:2]), name)
        strong = growth.as_margins(growth.strongest_ridge(evidence, name), name)
        gains += [each - weak for each in strong.singly()]
    least = smallest(joined(gains))
    text = f"From ridge's smallest λ to its largest, Q_k⁻¹ of the error gains at least {number(least)}."
    return Finding(least, text, sum(map(len, gains)))


def _halving(first: Estimates, last: Estimates, subject: str) -> Finding:
    text = (
        f"With independent labels, {subject} goes from {points(largest(first))} at "
        f"n = {_SIZES[0]} to {points(largest(last))} at n = {_SIZES[-1]:,}."
    )
    return Finding(largest(last - first * 0.5), text, 2)


def _ridge_catches_up(evidence: Evidence) -> Finding:
    def excess(name: str) -> Estimates:
        best = min(growth.rivals(evidence, name).singly(), key=lambda each: each.value[0])
        return growth.strongest_ridge(evidence, name).mean() - best

    return _halving(excess(_SMALLEST), excess(_LARGEST), "the error that strong ridge adds")


def _share_of_bound(evidence: Evidence, name: str) -> Estimates:
    name += BALANCED
    return growth.as_margins(growth.strongest_ridge(evidence, name), name) / growth.bound(name)


def _ridge_nears_the_bound(evidence: Evidence) -> Finding:
    first = _share_of_bound(evidence, _SMALLEST)
    last = _share_of_bound(evidence, _LARGEST)
    text = (
        f"Q_k⁻¹ of strong ridge's error is {percents(smallest(first))} of the bound at "
        f"n = {_SIZES[0]}, and {percents(smallest(last))} at n = {_SIZES[-1]:,}."
    )
    return Finding(largest_size(last - 1), text, len(last))


def _meets_prediction(evidence: Evidence, penalty: str) -> Finding:
    ratios = joined(
        growth.margin_ratios(evidence, each + BALANCED, penalty) for each in _TWO_LARGEST
    )
    most = largest_size(ratios - 1)
    text = (
        f"With exact counts at {_AT_LARGE_N}, Q_k⁻¹ of the simulated error of {NAMES[penalty]} is "
        f"within {percents(most)} of the prediction."
    )
    return Finding(most, text, len(ratios))


def meets_prediction(penalty: str) -> Condition:
    large = "from 14n on" if penalty == "l2" else _LARGE_LAMBDA
    return Condition(
        f"With exact counts at {_AT_LARGE_N}, Q_k⁻¹ of the simulated error is within 15% of that "
        f"of the predicted error, at every λ {large}.",
        (0, 0.15),
        partial(_meets_prediction, penalty=penalty),
    )


def _approaches_prediction(evidence: Evidence, penalty: str) -> Finding:
    first = growth.distance(evidence, _SMALLEST, penalty)
    last = growth.distance(evidence, _LARGEST, penalty)
    return _halving(first, last, f"the distance of {NAMES[penalty]} from its prediction")


def _does_not_beat_prediction(evidence: Evidence, penalty: str) -> Finding:
    ratios = joined(growth.margin_ratios(evidence, each, penalty) for each in _TWO_LARGEST)
    most = largest(ratios)
    text = f"With independent labels, Q_k⁻¹ of its error is at most {percents(most)} of the prediction."
    return Finding(most, text, len(ratios))


def _prediction_claim(penalty: str, theorem: str) -> Claim:
    return Claim(
        f"prediction_{penalty}",
        f"At large λ, the error of {NAMES[penalty]} approaches its prediction as n grows",
        f"Theorem {theorem}",
        "equal in the limit",
        ["growth"],
        [
            meets_prediction(penalty),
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


def _predicted_sparsity(evidence: Evidence) -> Finding:
    large = evidence.large_lambdas(PROOFS, "l1")
    measured = evidence.series(PROOFS, "l1", "nonzero_share").at(large)
    predicted = evidence.series(PROOFS, "l1", "nonzero_share", "paper_theory").at(large)
    most = largest_size(measured / predicted - 1)
    text = (
        f"At large λ, the number of non-zero weights is within {percents(most)} of the prediction."
    )
    return Finding(most, text, len(large))


def _last_shares(evidence: Evidence, penalty: str, quantity: str) -> Estimates:
    """Where the prediction leaves at most one weight in 200 free."""
    free = evidence.free_weights(PROOFS, penalty)
    last = free.lambdas[free.value <= MIXTURES[PROOFS].d / 200]
    if len(last) < 3:
        raise Untested(f"three or more λ of {PROOFS} just before the weights of {penalty} vanish")
    return evidence.series(PROOFS, penalty, quantity).at(last)


def _share_vanishes(evidence: Evidence) -> Finding:
    shares = _last_shares(evidence, "l1", "nonzero_share")
    text = f"At the largest λ, ℓ₁ keeps at most {error(shares)} of the weights."
    return Finding(largest(shares), text, len(shares))


def _two_values(evidence: Evidence) -> Finding:
    shares = _last_shares(evidence, "linf", "boundary_share")
    fewest = smallest(shares)
    text = f"At the largest λ, at least {percents(fewest)} of the weights of ℓ∞ have one magnitude."
    return Finding(fewest, text, len(shares))


CLAIMS = [
    Claim(
        "lemma",
        "The reduced problem's solutions have the same distribution as the real one's",
        "Lemma 3.1",
        "identical",
        ["reductions"],
        [
            Condition(
                "For each penalty at two λ, the means of the objective, of Q_k⁻¹ of the error and "
                "of the overlap of two classes' weights differ by at most half a deviation.",
                (0, 0.5),
                _equal_means,
            ),
            Condition("Their deviations are within a factor of 1.5.", (1, 1.5), _equal_spreads),
        ],
    ),
    Claim(
        "ridge_is_best",
        "As n grows, ridge at large λ is the best of the three penalties",
        "Theorem 4.1",
        "least error as λ → ∞, for large n",
        ["growth"],
        [
            Condition(
                f"With exact counts at {_AT_LARGE_N}, ridge at each of its three largest λ errs "
                "less than ℓ₁ and ℓ∞ at any λ.",
                (-inf, 1),
                _ridge_beats_its_rivals,
            ),
            Condition(
                "At every n, Q_k⁻¹ of ridge's error gains at least 0.2 from each of its two "
                "smallest λ to each of its three largest.",
                (0.2, inf),
                _strong_beats_weak,
            ),
            Condition(
                "With independent labels, what strong ridge adds to the best other error at least "
                f"halves {_GROWS}.",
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
                f"With exact counts at n = {_SIZES[-1]:,}, Q_k⁻¹ of its error at each of its three "
                "largest λ is within 10% of the bound.",
                (0, 0.1),
                _ridge_nears_the_bound,
            )
        ],
    ),
    Claim(
        "sandwich",
        "The reduced problem's optimum lies between those of the two simple problems",
        "Theorem 4.2",
        "sandwiched",
        ["reductions"],
        [
            Condition(
                "The mean optimum lies between them, to 5% of their distance, at every λ tried.",
                (0, 0.55),
                _sandwiched,
            )
        ],
    ),
    Claim(
        "sandwich_closes",
        "At large λ the upper problem classifies as the real one does",
        "Theorem 4.2",
        "equal errors in the limit",
        ["reductions"],
        [
            Condition(
                "Q_k⁻¹ of their errors is within 10%, at each penalty's two largest λ.",
                (0, 0.1),
                _sandwich_closes,
            )
        ],
    ),
    *map(_prediction_claim, PENALTIES, ("4.3", "4.4", "4.6")),
    Claim(
        "predicted_sparsity",
        "At large λ, ℓ₁ keeps the predicted share of the weights",
        "Theorem 4.4",
        "⌈dR⌉ weights",
        _OF_PROOFS,
        [
            Condition(
                f"The measured share is within 25% of R, at every λ {_LARGE_LAMBDA}.",
                (0, 0.25),
                _predicted_sparsity,
            )
        ],
    ),
    Claim(
        "share_vanishes",
        "The non-zero share of ℓ₁ goes to zero",
        "Corollary 4.5",
        "0",
        _OF_PROOFS,
        [
            Condition(
                "The measured share is at most 1% at every λ at which the predicted one is at most "
                "0.5%, until W = 0.",
                (-inf, 0.01),
                _share_vanishes,
            )
        ],
    ),
    Claim(
        "two_values",
        "The weights of ℓ∞ go to two values",
        "Corollary 4.7",
        "ζ → 1/2",
        _OF_PROOFS,
        [
            Condition(
                "At least 98% are on the boundary at every λ at which 99.5% are predicted to be, "
                "until W = 0.",
                (0.98, inf),
                _two_values,
            )
        ],
    ),
]
