"""Our curves beside the points that a model read off the paper's plots."""

from functools import partial

import numpy as np
import pandas as pd

from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.wording import number, percent, points
from onebit.paper.evidence import Evidence
from onebit.paper.experiments import BALANCED
from onebit.paper.intervals import Estimates, average, root_mean_square

_SIMULATED = "source == 'simulation' and quantity != 'error_sparsified' and experiment != 'mnist'"
# A smaller error could not be told from zero on its plot.
_SMALL = f"{_SIMULATED} and 2 * resolution <= value <= 0.12"
# MNIST's one-bit error at λ ≤ 100 varies too much between trials for one published run to match.
_MNIST = "experiment == 'mnist' and (quantity == 'error' or `lambda` > 100)"
_FEW_LEFT = "penalty == 'l1' and `lambda` >= 200"
_READ = "points that a model read off the plots"
_OF_MIXTURES = "Figures 1 to 4, 6, 7"
_MIXTURE_FIGURES = [f"figure{each}" for each in (1, 2, 3, 4, 6, 7)]


def _log_ratios(both: pd.DataFrame) -> Estimates:
    ratios = both["ours"].clip(1e-300) / both["value"]
    return Estimates(np.log(ratios.to_numpy()), (both["stderr"] / both["value"]).to_numpy())


def mean_ratio(evidence: Evidence, query: str, subject: str, suffix: str = "") -> Finding:
    both = evidence.beside_published(query, suffix)
    ratio = average(_log_ratios(both), both["curve"].to_numpy()).exp()
    text = f"{subject} are {number(ratio, ' times')} the published ones, in the geometric mean."
    return Finding(ratio, text, len(both))


def _typical_factor(evidence: Evidence) -> Finding:
    both = evidence.beside_published(_SMALL)
    factor = root_mean_square(_log_ratios(both), both["curve"].to_numpy()).exp()
    text = f"Our small errors are typically a factor of {number(factor)} from the published ones."
    return Finding(factor, text, len(both))


def _distance(evidence: Evidence, query: str, subject: str, suffix: str, source: str) -> Finding:
    both = evidence.beside_published(query, suffix, source)
    differences = Estimates((both["ours"] - both["value"]).to_numpy(), both["stderr"].to_numpy())
    typical = root_mean_square(differences, both["curve"].to_numpy())
    worst = both.iloc[np.abs(differences.value).argmax()]
    text = (
        f"{subject} are typically {points(typical)} from the published ones. The farthest is "
        f"{percent(worst['ours'])} against {percent(worst['value'])}, in Figure {worst['figure']} "
        f"at λ = {worst['lambda']:g}."
    )
    return Finding(typical, text, len(both))


def _within(
    most: int, query: str, subject: str, but: str = "", suffix: str = "", source: str = ""
) -> list[Condition]:
    unit = "point" if most == 1 else "points"
    return [
        Condition(
            f"The root mean square of the distances is at most {most} {unit}{but}.",
            (0, most / 100),
            partial(_distance, query=query, subject=subject, suffix=suffix, source=source),
        )
    ]


MATCHED = [
    Claim(
        "small_errors_mean",
        "The small published errors reproduce on average",
        _OF_MIXTURES,
        _READ,
        _MIXTURE_FIGURES,
        [
            Condition(
                "For full and one-bit errors up to 12% that are large enough to read, the "
                "geometric mean of ours over theirs is from 2/3 to 3/2.",
                (2 / 3, 3 / 2),
                partial(mean_ratio, query=_SMALL, subject="Our small errors"),
            )
        ],
    ),
    Claim(
        "small_errors_spread",
        "The small published errors are typically within a factor of two of ours",
        _OF_MIXTURES,
        _READ,
        _MIXTURE_FIGURES,
        [
            Condition(
                "For the same points, the root mean square of the log ratio is at most log 2.",
                (1, 2),
                _typical_factor,
            )
        ],
    ),
    Claim(
        "large_errors",
        "The large published errors reproduce",
        "Figures 1 to 3, 6, 7",
        _READ,
        [f"figure{each}" for each in (1, 2, 3, 6, 7)],
        _within(
            5,
            f"{_SIMULATED} and value > 0.12 and not ({_FEW_LEFT})",
            "Our large errors",
            but=", for full and one-bit errors above 12% other than those of ℓ₁ at λ ≥ 200",
        ),
    ),
    Claim(
        "mnist_points",
        "The published MNIST errors reproduce, with exact counts of flips",
        "Figure 5",
        _READ,
        ["figure5"],
        _within(
            3, _MNIST, "Our MNIST errors", ", but for one-bit errors at λ ≤ 100", suffix=BALANCED
        ),
    ),
    Claim(
        "predicted_points",
        "The published predictions reproduce",
        "Figures 1 to 3, 6, 7",
        _READ,
        [f"figure{each}" for each in (1, 2, 3, 6, 7)],
        _within(1, "source == 'paper_theory'", "Our values of the paper's predictions"),
    ),
]

DOUBTED = [
    Claim(
        "sparsified_small_lambda",
        "The sparsified errors at λ ≤ 10 follow from the stated recipe",
        "Figures 2, 6",
        "near chance",
        ["figure2", "figure6"],
        _within(
            5,
            "quantity == 'error_sparsified' and `lambda` <= 10",
            "At λ ≤ 10, the sparsified errors that the paper's recipe gives",
        ),
    ),
    Claim(
        "boundary_measured",
        "The plotted boundary shares are those of the solutions",
        "Figures 3, 7",
        "weights on the boundary; they match the prediction R",
        ["figure3", "figure7"],
        _within(
            5,
            "quantity == 'boundary_share'",
            "The shares of solved weights on the boundary",
            source="simulation",
        ),
    ),
    Claim(
        "few_weights_left",
        "The errors of ℓ₁ at λ ≥ 200, where a class keeps a few weights, match ours",
        "Figures 2, 6",
        "averaged over an unstated number of trials",
        ["figure2", "figure6"],
        _within(
            5,
            f"source == 'simulation' and quantity == 'error' and {_FEW_LEFT}",
            "Where ℓ₁ keeps only a few weights, our errors",
        ),
    ),
    Claim(
        "mnist_iid",
        "The MNIST errors also match independent flips",
        "Figure 5",
        "the paper does not say which it used",
        ["curves_mnist", "figure5"],
        _within(
            3,
            _MNIST,
            "With independent flips, our MNIST errors",
            but=", but for one-bit errors at λ ≤ 100",
        ),
    ),
]
