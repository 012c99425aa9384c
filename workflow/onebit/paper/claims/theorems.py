"""The lemma, theorems and corollaries, judged on the model of their proofs."""

from functools import partial
from math import inf

import pandas as pd

from onebit.metrics import margin_of
from onebit.paper.claims.evidence import (
    FEW_WEIGHTS,
    PENALTIES,
    Claim,
    Evidence,
    Finding,
    Untested,
    farthest_ratio,
    percent,
)
from onebit.paper.experiments import MIXTURES, PROOFS
from onebit.theory.limit import margin_bound

_MIXTURE = MIXTURES[PROOFS]


def _reductions(evidence: Evidence, check: str) -> pd.DataFrame:
    table = evidence.reductions
    if table is None or table.isna().any(axis=None) or check not in set(table["check"]):
        raise Untested(f"{PROOFS}, beside which the reduced problems are solved")
    return table[table["check"] == check]


def _equal_in_distribution(evidence: Evidence) -> Finding:
    from scipy.stats import ks_2samp

    chances = [
        ks_2samp(*(rows.loc[rows["problem"] == p, name] for p in ("original", "reduced"))).pvalue
        for _, rows in _reductions(evidence, "lemma").groupby(["penalty", "lambda"])
        for name in ("objective", "margin", "overlap")
    ]
    text = f"the least p-value of {len(chances)} Kolmogorov–Smirnov tests is {min(chances):.2g}"
    return Finding(min(1, min(chances) * len(chances)), text, len(chances))


def _sandwich_means(evidence: Evidence, name: str) -> pd.DataFrame:
    return _reductions(evidence, "sandwich").pivot_table(name, ["penalty", "lambda"], "problem")


def _sandwiched(evidence: Evidence) -> Finding:
    means = _sandwich_means(evidence, "objective")
    place = (means["reduced"] - means["lower"]) / (means["upper"] - means["lower"]).abs()
    text = f"it lies {place.min():.0%} to {place.max():.0%} of the way from the lower to the upper"
    return Finding(place.iloc[(place - 0.5).abs().argmax()], text, len(place))


def _sandwich_closes(evidence: Evidence) -> Finding:
    means = _sandwich_means(evidence, "margin")
    by_penalty = (means["upper"] / means["reduced"]).groupby("penalty")
    first, last = by_penalty.first(), by_penalty.last()
    text = (
        f"the upper problem's margin is {last.min():.3g} to {last.max():.3g} times that of eq. 14 "
        f"at large λ, and up to {first.max():.3g} times at small λ"
    )
    return Finding(last.iloc[(last - 1).abs().argmax()], text, len(last))


def _ridge_is_best(evidence: Evidence) -> Finding:
    margins = {penalty: evidence.wide(PROOFS, penalty, "margin") for penalty in PENALTIES}
    last = margins["l2"].iloc[-1]
    text = (
        f"margin {last:.2f} for ridge at λ = {margins['l2'].index[-1]:g}; at best "
        f"{margins['l1'].max():.2f} for l1 and {margins['linf'].max():.2f} for linf"
    )
    best = max(each.max() for each in margins.values())
    return Finding(last / best, text, sum(map(len, margins.values())))


def _ridge_nears_the_bound(evidence: Evidence) -> Finding:
    last = evidence.wide(PROOFS, "l2", "margin").iloc[-1]
    bound = margin_bound(
        d=_MIXTURE.d, n=_MIXTURE.n, k=_MIXTURE.k, r=_MIXTURE.r, sigma=_MIXTURE.common_sigma
    )
    return Finding(last / bound, f"ridge reaches {last:.2f} of {bound:.2f} at n = {_MIXTURE.n}")


def at_large_lambda(evidence: Evidence, penalty: str) -> pd.Index:
    """The λ that leave at most n/10 weights free, and for the norms enough for a limit to hold."""
    free = evidence.free_weights(PROOFS, penalty)
    return free.index[(free <= _MIXTURE.n / 10) & ((free >= FEW_WEIGHTS) | (penalty == "l2"))]


def predicted_margin(evidence: Evidence, penalty: str) -> Finding:
    """Errors here are tiny, so the predicted one is compared as the margin that it stands for."""
    simulated = evidence.wide(PROOFS, penalty, "margin")
    margin, error = (
        evidence.series(PROOFS, penalty, quantity, "paper_theory")["value"]
        for quantity in ("margin", "error")
    )
    large = at_large_lambda(evidence, penalty)
    ratios = [margin / simulated, margin_of(error, _MIXTURE.k) / simulated]
    return farthest_ratio(pd.concat([ratio[large] for ratio in ratios]), "the predicted margin")


def _last_share(evidence: Evidence, penalty: str, quantity: str) -> Finding:
    shares = evidence.wide(PROOFS, penalty, quantity)
    text = (
        f"from {percent(shares.iloc[0])} to {percent(shares.iloc[-1])} at λ = {shares.index[-1]:g}"
    )
    return Finding(shares.iloc[-1], text)


CLAIMS = [
    Claim(
        "lemma",
        "The reduced problem's solutions have the same distribution as the real one's",
        "Lemma 3.1",
        "identical",
        "No difference at the 1% level, after Bonferroni's correction, in the objective, the "
        "margin or the overlap of two classes' weights.",
        (0.01, 1),
        _equal_in_distribution,
    ),
    Claim(
        "ridge_is_best",
        "Ridge at large λ is the best classifier",
        "Theorem 4.1",
        "least error as λ → ∞, for large n",
        "Ridge's margin at its largest λ is within 1% of the best of any penalty and λ.",
        (0.99, inf),
        _ridge_is_best,
    ),
    Claim(
        "bound",
        "Ridge comes close to the bound on any margin",
        "Appendix E",
        "reached as n → ∞",
        "Its margin at the largest λ is 90% to 101% of the bound.",
        (0.9, 1.01),
        _ridge_nears_the_bound,
    ),
    Claim(
        "sandwich",
        "The reduced problem's optimum lies between those of the two simple problems",
        "Theorem 4.2",
        "sandwiched",
        "The mean optimum lies between them, to 5% of their distance, at every λ tried.",
        (-0.05, 1.05),
        _sandwiched,
    ),
    Claim(
        "sandwich_closes",
        "At large λ the upper problem classifies as the real one does",
        "Theorem 4.2",
        "equal errors in the limit",
        "Their margins are within 10% at each penalty's largest λ.",
        (0.9, 1.1),
        _sandwich_closes,
    ),
    *(
        Claim(
            f"prediction_{penalty}",
            f"The prediction for {penalty} meets simulation at large λ",
            f"Theorem {theorem}",
            "equal in the limit",
            "The predicted margin, and the one that the predicted error stands for, are within 10% "
            "of the simulated margin wherever at most n/10 weights are free"
            + ("." if penalty == "l2" else f", and at least {FEW_WEIGHTS}."),
            (0.9, 1.1),
            partial(predicted_margin, penalty=penalty),
        )
        for penalty, theorem in zip(PENALTIES, ("4.3", "4.4", "4.6"), strict=True)
    ),
    Claim(
        "share_vanishes",
        "The non-zero share of l1 goes to zero",
        "Corollary 4.5",
        "0",
        "At most 1% at the largest λ before W = 0.",
        (0, 0.01),
        partial(_last_share, penalty="l1", quantity="nonzero_share"),
    ),
    Claim(
        "two_values",
        "The weights of linf go to two values",
        "Corollary 4.7",
        "ζ → 1/2",
        "At least 98% are on the boundary at the largest λ before W = 0.",
        (0.98, 1),
        partial(_last_share, penalty="linf", quantity="boundary_share"),
    ),
]
