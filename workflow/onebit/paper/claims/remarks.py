"""The paper's side remarks, its misprints, the plots that differ from ours, and our extensions."""

from functools import partial
from math import inf

import pandas as pd

from onebit.metrics import q_k
from onebit.paper.claims.evidence import (
    FEW_WEIGHTS,
    PENALTIES,
    Claim,
    Evidence,
    Finding,
    allowance_used,
    farthest_ratio,
    percent,
)
from onebit.paper.claims.results import (
    FEW_LEFT,
    MNIST_POINTS,
    best_on_mnist,
    listed,
    published_points,
)
from onebit.paper.claims.theorems import at_large_lambda, predicted_margin
from onebit.paper.experiments import MIXTURES, PLOTTED, PROOFS

_COMPRESSED = {"l2": [], "l1": ["error_sparsified"], "linf": ["error_one_bit"]}


def _lower_bound(evidence: Evidence) -> Finding:
    """A constant 0 is a lower bound too, so the prediction must vary."""
    evidence.wide("gmm_750", "l2", "error", "paper_theory")
    distances = evidence.distances("gmm_750", "l2", "paper_theory")
    above = distances["distance"] > 3 * distances["stderr"] + 1e-12
    text = f"above the simulated error at {above.sum()} of {len(above)} λ"
    return Finding(above.sum(), text, len(above))


def _linf_keeps_its_error(evidence: Evidence) -> Finding:
    errors = evidence.wide("gmm_750", "linf")
    plotted = errors[:1e4]
    text = (
        f"{percent(plotted.iloc[-1])} at the end of the plot; beyond it the error rises, to "
        f"{percent(errors.iloc[-1])} at λ = {errors.index[-1]:g}"
    )
    return Finding(plotted.iloc[-1] - plotted.min(), text, len(plotted))


def _one_bit_cost_by_corruption(evidence: Evidence) -> Finding:
    names = {0: "mnist_c0", 0.2: "mnist_c0.2", 0.4: "mnist", 0.6: "mnist_c0.6"}
    best = {c: best_on_mnist(evidence, name) for c, name in names.items()}
    text = "; ".join(f"c = {c}: {listed(errors)}" for c, errors in best.items())
    return Finding(max(e["one bit"] - e["ridge"] for e in best.values()), text, len(best))


def _universality(evidence: Evidence) -> Finding:
    twin, real = (best_on_mnist(evidence, name) for name in ("mnist_gaussian", "mnist"))
    apart = max(abs(twin[model] - real[model]) for model in twin)
    return Finding(apart, f"{listed(twin)}: up to {100 * apart:.1f} points from MNIST's", len(twin))


def _q_k_is_the_error(evidence: Evidence) -> Finding:
    margin, error = (evidence.wide(PROOFS, "l2", quantity) for quantity in ("margin", "error"))
    ratios = q_k(margin, MIXTURES[PROOFS].k) / error
    return farthest_ratio(ratios[margin < 2], "Q_k of the simulated margin")


def _zeta_is_a_share(evidence: Evidence) -> Finding:
    large = at_large_lambda(evidence, "linf")
    return allowance_used(
        evidence.distances(PROOFS, "linf", "paper_theory", "boundary_share", large), 1
    )


def _figure_7_is_corrupted(evidence: Evidence) -> Finding:
    query = "figure == 7 and experiment == 'gmm_1200' and source == 'simulation'"
    noisy, clean = (
        evidence.beside_published(query, suffix)["distance"].abs() for suffix in ("", "_clean")
    )
    text = (
        f"its errors are up to {100 * noisy.max():.1f} points from ours at c = 0.2, and "
        f"{100 * clean.max():.1f} from ours at c = 0"
    )
    return Finding(noisy.max() / max(clean.max(), 1e-300), text, len(noisy))


def _all_lambda_theory(evidence: Evidence) -> Finding:
    distances = pd.concat(evidence.distances(PROOFS, p, "all_lambda_theory") for p in PENALTIES)
    return allowance_used(distances[distances["free"] >= FEW_WEIGHTS], 1.5, 2)


def _finite_size_theory(evidence: Evidence) -> Finding:
    distances = pd.concat(
        evidence.distances(name, penalty, "finite_size_theory", quantity)
        for name in (*PLOTTED, PROOFS)
        for penalty in PENALTIES
        for quantity in ("error", *_COMPRESSED[penalty])
    )
    return allowance_used(distances, 1.5, 3)


def _imbalance_undoes_ridge(evidence: Evidence) -> Finding:
    iid, balanced = (evidence.at(1e9, name, "l2") for name in ("gmm_750", PROOFS))
    errors = evidence.wide("gmm_750", "l2")
    text = (
        f"at λ = 1e9 ridge errs {percent(iid)} under eq. 1 and {percent(balanced)} with exact "
        f"counts; under eq. 1 it is best at λ = {errors.idxmin():g}, with {percent(errors.min())}"
    )
    return Finding(iid - max(balanced, errors.min()), text)


REMARKS = [
    Claim(
        "lower_bound",
        "Ridge's prediction is a lower bound at every λ",
        "Section 5.1, Figure 1",
        "suggested by the plot",
        "Never above the simulated error by more than three standard errors.",
        (0, 0),
        _lower_bound,
    ),
    Claim(
        "linf_no_drop",
        "linf shows no drop in performance on the plotted range",
        "Section 5.3, Figure 3",
        "an empirical observation",
        "Its error at λ = 10000 is within 0.1 points of its least up to there.",
        (0, 0.001),
        _linf_keeps_its_error,
    ),
    Claim(
        "mnist_any_c",
        "The picture on MNIST does not depend much on c",
        "Appendix J, Figure 5",
        "the values of c are not given",
        "The best one-bit error stays within two points of ridge's, for c from 0 to 0.6.",
        (-inf, 0.02),
        _one_bit_cost_by_corruption,
    ),
    Claim(
        "universality",
        "Gaussians with MNIST's means and covariances behave like MNIST",
        "Section 3.2",
        "equal error in the limit",
        "Each best error is within three points of MNIST's.",
        (0, 0.03),
        _universality,
    ),
]

MISPRINTS = [
    Claim(
        "q_k",
        "Q_k is the chance that any rival wins",
        "Eq. 10",
        "printed as the chance that all do",
        "Within 15% of ridge's simulated error, at margins below 2.",
        (0.85, 1.15),
        _q_k_is_the_error,
    ),
    Claim(
        "ridge_denominator",
        "Ridge's margin divides by the norm",
        "Theorem 4.3",
        "printed with the squared norm",
        "So corrected, it is within 10% of the simulated margin at large λ.",
        (0.9, 1.1),
        partial(predicted_margin, penalty="l2"),
    ),
    Claim(
        "margin_sign",
        "The margin carries γ₁ − γ₂",
        "Theorems 4.4, 4.6",
        "printed as γ₂ − γ₁, which is negative",
        "So corrected, that of l1 is within 10% of the simulated margin at large λ.",
        (0.9, 1.1),
        partial(predicted_margin, penalty="l1"),
    ),
    Claim(
        "zeta",
        "A share R/2 of the weights lies at each end",
        "Theorem 4.6",
        "printed as ⌈R/2⌉ weights",
        "R is within one point of the simulated boundary share at large λ.",
        (0, 1),
        _zeta_is_a_share,
    ),
    Claim(
        "figure7_caption",
        "The top of Figure 7 was run at c = 0.2",
        "Figure 7",
        "captioned c = 0",
        "Its points are at most half as far from our c = 0.2 as from our c = 0.",
        (0, 0.5),
        _figure_7_is_corrupted,
    ),
]

PLOTS = [
    Claim(
        "sparsified_small_lambda",
        "The sparsified errors at λ ≤ 10 follow from the stated recipe",
        "Figures 2, 6",
        "near chance",
        "Within five points plus three standard errors.",
        (0, 1),
        partial(
            published_points,
            query="quantity == 'error_sparsified' and `lambda` <= 10",
            points=5,
            errors=3,
        ),
    ),
    Claim(
        "boundary_measured",
        "The plotted boundary shares are those of the solutions",
        "Figures 3, 7",
        "weights on the boundary; they match the prediction R",
        "Within five points.",
        (0, 1),
        partial(
            published_points, query="quantity == 'boundary_share'", points=5, source="simulation"
        ),
    ),
    Claim(
        "few_weights_left",
        "The errors of l1 at λ ≥ 200, where a class keeps a few weights, match ours",
        "Figures 2, 6",
        "averaged over an unstated number of trials",
        "Within five points plus three standard errors.",
        (0, 1),
        partial(
            published_points,
            query=f"source == 'simulation' and quantity == 'error' and {FEW_LEFT}",
            points=5,
            errors=3,
        ),
    ),
    Claim(
        "mnist_iid",
        "The MNIST errors also match independent flips",
        "Figure 5",
        "the paper does not say which it used",
        "Within three points plus three standard errors, but for one-bit errors at λ ≤ 100.",
        (0, 1),
        partial(published_points, query=MNIST_POINTS, points=3, errors=3),
    ),
]

EXTENSIONS = [
    Claim(
        "imbalance",
        "Under eq. 1, too large a λ undoes ridge at the paper's sizes",
        "Our figure of both samplings",
        "outside Theorem 4.1, which is a limit in n",
        "Its error at λ = 1e9 is over ten points above its best, and above that with exact counts.",
        (0.1, 1),
        _imbalance_undoes_ridge,
    ),
    Claim(
        "all_lambda",
        "The all-λ theory predicts the error at small λ too",
        "docs/theory.md",
        "ours",
        f"With exact counts, within 1.5 points plus two standard errors wherever {FEW_WEIGHTS} "
        "weights are free.",
        (0, 1),
        _all_lambda_theory,
    ),
    Claim(
        "finite_size",
        "The finite-size theory predicts full, sparsified and one-bit errors at every λ",
        "docs/theory.md",
        "ours",
        "Within 1.5 points plus three combined standard errors, under both samplings.",
        (0, 1),
        _finite_size_theory,
    ),
]
