"""Our claims beyond the paper, on its own experiments."""

from collections.abc import Iterable
from math import inf

import numpy as np

from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.wording import error, points
from onebit.paper.evidence import PENALTIES, Evidence
from onebit.paper.experiments import PLOTTED, PROOFS
from onebit.paper.intervals import Estimates, joined, root_mean_square, smallest

_COMPRESSED = {"l2": [], "l1": ["error_sparsified"], "linf": ["error_one_bit"]}
_FEW_WEIGHTS = 20  # free in a class, below which no limit theory is expected to hold
_HUGE_LAMBDAS = (1e7, 1e8, 1e9)


def _typical_distance(curves: Iterable[Estimates], theory: str) -> Finding:
    curves = list(curves)
    distances = joined(curves)
    typical = root_mean_square(distances, np.repeat(range(len(curves)), list(map(len, curves))))
    text = (
        f"The {theory} theory is typically {points(typical)} from simulation, and at most "
        f"{100 * np.abs(distances.value).max():.1f}."
    )
    return Finding(typical, text, len(distances))


def _all_lambda_theory(evidence: Evidence) -> Finding:
    curves = []
    for penalty in PENALTIES:
        free = evidence.free_weights(PROOFS, penalty)
        lambdas = free.where(free.value >= _FEW_WEIGHTS).lambdas
        predicted = evidence.series(PROOFS, penalty, "error", "all_lambda_theory")
        curves.append(predicted.at(lambdas) - evidence.series(PROOFS, penalty).at(lambdas))
    return _typical_distance(curves, "all-λ")


def _finite_size_theory(evidence: Evidence) -> Finding:
    curves = [
        evidence.series(name, penalty, quantity, "finite_size_theory")
        - evidence.series(name, penalty, quantity)
        for name in (*PLOTTED, PROOFS)
        for penalty in PENALTIES
        for quantity in ("error", *_COMPRESSED[penalty])
    ]
    return _typical_distance(curves, "finite-size")


def _too_strong(evidence: Evidence) -> Finding:
    best = evidence.best("gmm_750", "l2")
    huge = evidence.series("gmm_750", "l2").at(_HUGE_LAMBDAS)
    text = (
        f"With independent labels and n = 500, ridge errs {error(best)} at "
        f"λ = {best.lambdas[0]:,.0f}, but {error(huge.least())} from λ = 10⁷ on."
    )
    return Finding(smallest(huge - best), text, len(huge))


def _exact_counts_are_spared(evidence: Evidence) -> Finding:
    iid = evidence.series("gmm_750", "l2").at(_HUGE_LAMBDAS)
    exact = evidence.series(PROOFS, "l2").at(_HUGE_LAMBDAS)
    return Finding(smallest(iid - exact), f"With exact counts it errs {error(exact)} there.", 3)


CLAIMS = [
    Claim(
        "imbalance",
        "Under eq. 1, too large a λ undoes ridge at the paper's sizes",
        "Our figure of both samplings",
        "outside Theorem 4.1, which is a limit in n",
        ["sampling"],
        [
            Condition(
                "Its error from λ = 10⁷ on is over ten points above its best.",
                (0.1, inf),
                _too_strong,
            ),
            Condition(
                "It is as far above the error with exact counts.",
                (0.1, inf),
                _exact_counts_are_spared,
            ),
        ],
    ),
    Claim(
        "all_lambda",
        "The all-λ theory predicts the error at small λ too",
        "docs/theory.md",
        "ours",
        [f"curves_{PROOFS}"],
        [
            Condition(
                f"Wherever {_FEW_WEIGHTS} weights are free, the root mean square of its distances "
                "from simulation is at most 1.5 points.",
                (0, 0.015),
                _all_lambda_theory,
            )
        ],
    ),
    Claim(
        "finite_size",
        "The finite-size theory predicts full, sparsified and one-bit errors",
        "docs/theory.md",
        "ours",
        [f"curves_{name}" for name in (*PLOTTED, PROOFS)],
        [
            Condition(
                "Over every λ, the root mean square of its distances from simulation is at most "
                "five points.",
                (0, 0.05),
                _finite_size_theory,
            )
        ],
    ),
]
