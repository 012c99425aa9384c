"""The paper's side remarks, and its misprints."""

from functools import partial
from math import inf

import numpy as np

from onebit.metrics import q_k
from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.limits import mean_error_within, with_exact_counts
from onebit.paper.claims.published import mean_ratio
from onebit.paper.claims.results import (
    ONE_BIT,
    SPARSE,
    STRONG_RIDGE,
    TWICE_THE_NOISE,
    best_on_mnist,
    listed,
    near_ridge,
)
from onebit.paper.claims.wording import error, percent, percents, points
from onebit.paper.evidence import Evidence, Series
from onebit.paper.experiments import MIXTURES, PROOFS
from onebit.paper.intervals import Estimates, joined, largest, largest_size

_END_OF_PLOTS = 1e4
_MNIST_BY_CORRUPTION = {0: "mnist_c0", 0.2: "mnist_c0.2", 0.4: "mnist", 0.6: "mnist_c0.6"}
_FIGURE_7A = "figure == 7 and experiment == 'gmm_1200' and source == 'simulation' and value > 0"


def _ridge_and_prediction(evidence: Evidence) -> tuple[Series, Series]:
    simulated = evidence.series("gmm_750", "l2")
    predicted = evidence.series("gmm_750", "l2", source="paper_theory")
    return simulated, predicted


def _lower_bound(evidence: Evidence) -> Finding:
    simulated, predicted = _ridge_and_prediction(evidence)
    # An error is never negative, so a smaller prediction cannot be too high.
    sizeable = predicted.where(predicted.value > 0.001)
    most = largest(sizeable - simulated.at(sizeable.lambdas))
    text = f"Ridge's predicted error less its simulated one is at most {points(most)}."
    return Finding(most, text, len(sizeable))


def _bound_is_reached(evidence: Evidence) -> Finding:
    simulated, predicted = _ridge_and_prediction(evidence)
    most = largest_size(simulated.at(STRONG_RIDGE) - predicted.at(STRONG_RIDGE))
    text = f"From λ = 1,000 to 10,000, ridge is up to {points(most)} from its prediction."
    return Finding(most, text, len(STRONG_RIDGE))


def _linf_keeps_its_error(evidence: Evidence) -> Finding:
    errors = evidence.whole_curve("gmm_750", "linf")
    end = errors.at([_END_OF_PLOTS])
    text = (
        f"ℓ∞ errs {error(end)} at the end of the plot. Beyond it the error rises, to "
        f"{percent(errors.value[-1])} at λ = {errors.lambdas[-1]:,.0f}."
    )
    return Finding(largest(end - errors.where(errors.lambdas <= _END_OF_PLOTS).least()), text)


def _prediction_holds_to_the_end(evidence: Evidence) -> Finding:
    free = evidence.free_weights(PROOFS, "linf")
    beyond = free.where(free.value <= MIXTURES[PROOFS].n / 10).lambdas
    simulated = evidence.series(PROOFS, "linf").at(beyond)
    predicted = evidence.series(PROOFS, "linf", "error", "paper_theory").at(beyond)
    distances = simulated - predicted
    worst = beyond[[np.abs(distances.value).argmax()]]
    text = (
        f"Just before its weights vanish, at λ = {worst[0]:,.0f} with n = {MIXTURES[PROOFS].n}, "
        f"ℓ∞ errs {error(simulated.at(worst))} where the paper predicts "
        f"{percent(predicted.at(worst).value[0])}."
    )
    return Finding(largest_size(distances), text, len(beyond))


def _one_bit_cost_by_corruption(evidence: Evidence) -> Finding:
    costs = joined(
        evidence.best(name, *ONE_BIT) - evidence.best(name, "l2")
        for name in _MNIST_BY_CORRUPTION.values()
    )
    c, name = list(_MNIST_BY_CORRUPTION.items())[np.abs(costs.value).argmax()]
    worst = near_ridge(evidence, [name], ONE_BIT, f"On MNIST at c = {c}, one-bit weights")
    return Finding(largest_size(costs), worst.text, len(costs))


def _universality(evidence: Evidence) -> Finding:
    twin = best_on_mnist(evidence, "mnist_gaussian")
    real = best_on_mnist(evidence, "mnist")
    apart = largest_size(joined(twin.values()) - joined(real.values()))
    text = (
        f"The best errors on Gaussians like MNIST are {listed(twin)}, which is up to "
        f"{points(apart)} from those on MNIST."
    )
    return Finding(apart, text, len(twin))


def _q_k_is_the_error(evidence: Evidence) -> Finding:
    margins = evidence.series(PROOFS, "l2", "margin")
    small = margins.where(margins.value < 2)
    expected = Estimates(q_k(small.value, MIXTURES[PROOFS].k), np.zeros(len(small)))
    most = largest_size(evidence.series(PROOFS, "l2").at(small.lambdas) / expected - 1)
    text = f"Ridge's simulated error is within {percents(most)} of Q_k of its simulated margin."
    return Finding(most, text, len(small))


def _zeta_is_a_share(evidence: Evidence) -> Finding:
    measured = evidence.at_large_lambdas(PROOFS, "linf", "boundary_share")
    predicted = evidence.at_large_lambdas(PROOFS, "linf", "boundary_share", "paper_theory")
    most = largest_size(measured - predicted)
    text = f"At large λ, R is within {points(most)} of the share of weights on the boundary."
    return Finding(most, text, len(measured))


REMARKS = [
    Claim(
        "sparse_when_noisier",
        "Sparse classifiers also do almost as well as ridge with twice the noise",
        "Abstract",
        "often almost as well; the paper tries only σ = 1",
        [f"curves_{TWICE_THE_NOISE}"],
        [
            Condition(
                "The best errors of ℓ₁ and of ridge are within one point.",
                (0, 0.01),
                partial(
                    near_ridge,
                    names=[TWICE_THE_NOISE],
                    model=SPARSE,
                    subject="On the first mixture with σ = 2, sparse weights",
                ),
            )
        ],
    ),
    Claim(
        "lower_bound",
        "Ridge's prediction is a lower bound at every λ, which large λ reach",
        "Section 5.1, Figure 1",
        "suggested by the plot",
        ["figure1"],
        [
            Condition(
                "It is never above the simulated error by over a tenth of a point.",
                (-inf, 0.001),
                _lower_bound,
            ),
            Condition(
                "They are within one point from λ = 1,000 to the end of the plot.",
                (0, 0.01),
                _bound_is_reached,
            ),
        ],
    ),
    Claim(
        "linf_no_drop",
        "ℓ∞ shows no drop in performance on the plotted range",
        "Section 5.3, Figure 3",
        "an empirical observation",
        ["figure3"],
        [
            Condition(
                "Its error at λ = 10,000 is within a tenth of a point of its least up to there.",
                (-inf, 0.001),
                _linf_keeps_its_error,
            )
        ],
    ),
    Claim(
        "ridge_mean_error",
        "At these sizes, the prediction for ridge also matches its mean error closely",
        "Section 5",
        "almost perfectly as λ grows large",
        ["growth"],
        [mean_error_within(0.15, "l2")],
    ),
    Claim(
        "linf_to_the_end",
        "At the paper's size, the prediction for ℓ∞ matches at every large λ",
        "Section 5",
        "almost perfectly as λ grows large",
        [f"curves_{PROOFS}"],
        [
            Condition(
                "Within five points at every λ that leaves at most n/10 weights free, until W = 0.",
                (0, 0.05),
                _prediction_holds_to_the_end,
            )
        ],
    ),
    Claim(
        "mnist_any_c",
        "The picture on MNIST does not depend much on c",
        "Appendix J, Figure 5",
        "the values of c are not given",
        [*(f"curves_{name}" for name in _MNIST_BY_CORRUPTION.values()), "figure5"],
        [
            Condition(
                "The best one-bit error stays within two points of ridge's, for c from 0 to 0.6.",
                (0, 0.02),
                _one_bit_cost_by_corruption,
            )
        ],
    ),
    Claim(
        "universality",
        "Gaussians with MNIST's means and covariances behave like MNIST",
        "Section 3.2",
        "equal error in the limit",
        ["universality"],
        [Condition("Each best error is within three points of MNIST's.", (0, 0.03), _universality)],
    ),
]

MISPRINTS = [
    Claim(
        "q_k",
        "Q_k is the chance that any rival wins",
        "Eq. 10",
        "printed as the chance that all do",
        [f"curves_{PROOFS}"],
        [
            Condition(
                "Ridge's simulated error is within 15% of it, at margins below 2.",
                (0, 0.15),
                _q_k_is_the_error,
            )
        ],
    ),
    Claim(
        "ridge_denominator",
        "Ridge's margin divides by the norm",
        "Theorem 4.3",
        "printed with the squared norm",
        ["growth"],
        with_exact_counts("l2"),
    ),
    Claim(
        "margin_sign",
        "The margin carries γ₁ − γ₂",
        "Theorems 4.4, 4.6",
        "printed as γ₂ − γ₁, which is negative",
        ["growth"],
        with_exact_counts("l1"),
    ),
    Claim(
        "zeta",
        "A share R/2 of the weights lies at each end",
        "Theorem 4.6",
        "printed as ⌈R/2⌉ weights",
        [f"curves_{PROOFS}"],
        [
            Condition(
                "R is within one point of the simulated boundary share at large λ.",
                (0, 0.01),
                _zeta_is_a_share,
            )
        ],
    ),
    Claim(
        "figure7_caption",
        "The top of Figure 7 was run at c = 0.2",
        "Figure 7",
        "captioned c = 0",
        ["figure7", "curves_gmm_1200_clean"],
        [
            Condition(
                "In the geometric mean, our errors at c = 0.2 are within a factor of two of its.",
                (0.5, 2),
                partial(mean_ratio, query=_FIGURE_7A, subject="At c = 0.2 our errors"),
            ),
            Condition(
                "Those at c = 0 are less than half of its.",
                (0, 0.5),
                partial(mean_ratio, query=_FIGURE_7A, subject="At c = 0 they", suffix="_clean"),
            ),
        ],
    ),
]
