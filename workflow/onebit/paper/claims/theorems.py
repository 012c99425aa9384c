"""The lemma, the sandwich, and what the theorems and corollaries say of the weights."""

from math import inf

import pandas as pd

from onebit.paper import reduced
from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.limits import LARGE_LAMBDA
from onebit.paper.claims.wording import error, number, percent, percents
from onebit.paper.evidence import Evidence, Untested
from onebit.paper.experiments import MIXTURES, PROOFS
from onebit.paper.intervals import Estimates, joined, largest, largest_size, smallest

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


def _predicted_sparsity(evidence: Evidence) -> Finding:
    measured = evidence.at_large_lambdas(PROOFS, "l1", "nonzero_share")
    predicted = evidence.at_large_lambdas(PROOFS, "l1", "nonzero_share", "paper_theory")
    most = largest_size(measured / predicted - 1)
    text = (
        f"At large λ, the number of non-zero weights is within {percents(most)} of the prediction."
    )
    return Finding(most, text, len(measured))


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
    Claim(
        "predicted_sparsity",
        "At large λ, ℓ₁ keeps the predicted share of the weights",
        "Theorem 4.4",
        "⌈dR⌉ weights",
        _OF_PROOFS,
        [
            Condition(
                f"The measured share is within 25% of R, at every λ {LARGE_LAMBDA}.",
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
