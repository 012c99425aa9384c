"""The abstract's claims and the figures, judged on the data model of eq. 1."""

from functools import partial
from math import ceil, inf

import numpy as np

from onebit.paper.claims.evidence import Claim, Evidence, Finding, allowance_used, percent
from onebit.paper.experiments import MIXTURES, PLOTTED, SPARSITY

MNIST_MODELS = {
    "ridge": ("l2", "error"),
    "linf": ("linf", "error"),
    "one bit": ("linf", "error_one_bit"),
}
_SIMULATED = "source == 'simulation' and quantity != 'error_sparsified'"
_SMALL = f"{_SIMULATED} and experiment != 'mnist' and 0.003 <= value <= 0.12"
# MNIST's one-bit error at λ ≤ 100 varies too much between trials for one published run to match.
MNIST_POINTS = "experiment == 'mnist' and (quantity == 'error' or `lambda` > 100)"
FEW_LEFT = "penalty == 'l1' and `lambda` >= 200"
_READ = "points that a model read off the plots"


def _near_ridge(evidence: Evidence, penalty: str, quantity: str) -> Finding:
    pairs = {
        name: (evidence.wide(name, penalty, quantity).min(), evidence.wide(name, "l2").min())
        for name in PLOTTED
    }
    text = "; ".join(
        f"{percent(a)} against {percent(b)} at d = {MIXTURES[name].d:,}"
        for name, (a, b) in pairs.items()
    )
    return Finding(max(ours - ridge for ours, ridge in pairs.values()), text, len(pairs))


def _sparsification(evidence: Evidence, name: str) -> Finding:
    errors = evidence.wide(name, "l1", "error_sparsified")
    if not (errors <= 0.01).any():
        return Finding(1, f"the least error is {percent(errors.min())}")
    lam, d = errors.index[errors <= 0.01][-1], MIXTURES[name].d
    factor = d / max(ceil(d * evidence.at(lam, name, "l1", "nonzero_share", "paper_theory")), 1)
    return Finding(factor, f"{factor:.1f}× at λ = {lam:g}, with error {percent(errors[lam])}")


def best_on_mnist(evidence: Evidence, name: str) -> dict[str, float]:
    return {model: evidence.wide(name, *which).min() for model, which in MNIST_MODELS.items()}


def listed(errors: dict[str, float]) -> str:
    return ", ".join(f"{model} {percent(error)}" for model, error in errors.items())


def _mnist_optimum(evidence: Evidence) -> Finding:
    best, iid = (best_on_mnist(evidence, name) for name in ("mnist_balanced", "mnist"))
    text = f"{listed(best)} with exact counts of flips; {listed(iid)} with independent ones"
    return Finding(max(best["ridge"], best["linf"], key=lambda e: abs(e - 0.09)), text, 2)


def _mnist_one_bit(evidence: Evidence) -> Finding:
    best = best_on_mnist(evidence, "mnist")
    return Finding(best["one bit"] - best["ridge"], listed(best))


def _small_errors(evidence: Evidence, spread: bool) -> Finding:
    points = evidence.beside_published(_SMALL)
    logs = np.log(points["ours"].clip(1e-300) / points["value"])
    mean, factor = np.exp(logs.mean()), np.exp(np.sqrt(np.mean(logs**2)))
    text = (
        f"ours over theirs has a geometric mean of {mean:.2f}, and a typical factor of {factor:.2f}"
    )
    return Finding(factor if spread else mean, text, len(points))


def published_points(
    evidence: Evidence,
    query: str,
    points: float,
    errors: float = 0,
    suffix: str = "",
    **instead: str,
) -> Finding:
    return allowance_used(evidence.beside_published(query, suffix, **instead), points, errors)


CLAIMS = [
    Claim(
        "sparse_near_ridge",
        "Sparse classifiers do almost as well as ridge",
        "Abstract",
        "almost as well",
        "On each mixture, the best sparsified error is within one point of ridge's best.",
        (-inf, 0.01),
        partial(_near_ridge, penalty="l1", quantity="error_sparsified"),
    ),
    Claim(
        "one_bit_near_ridge",
        "One-bit classifiers do almost as well as ridge",
        "Abstract",
        "almost as well",
        "On each mixture, the best one-bit error is within one point of ridge's best.",
        (-inf, 0.01),
        partial(_near_ridge, penalty="linf", quantity="error_one_bit"),
    ),
    *(
        Claim(
            f"sparsity_{name}",
            f"{factor}× sparsification keeps the error low ({name})",
            f"Figure {figure}",
            f"{factor}×",
            "d over the weights kept, at the largest λ whose sparsified error is at most 1%.",
            (factor, inf),
            partial(_sparsification, name=name),
        )
        for (name, factor), figure in zip(SPARSITY.items(), "266", strict=True)
    ),
    Claim(
        "mnist_optimum",
        "The best errors on MNIST are about 0.09",
        "Figure 5",
        "9%",
        "Within two points for ridge and for linf, with exact counts: the paper does not say "
        "how it flipped MNIST's labels.",
        (0.07, 0.11),
        _mnist_optimum,
    ),
    Claim(
        "mnist_one_bit",
        "On MNIST one bit is only marginally worse than ridge",
        "Figure 5",
        "marginally lower",
        "Their best errors are within two points.",
        (-inf, 0.02),
        _mnist_one_bit,
    ),
    Claim(
        "small_errors_mean",
        "The small published errors reproduce on average",
        "Figures 1 to 4, 6, 7",
        _READ,
        "For full and one-bit errors from 0.3% to 12%, the geometric mean ratio is 0.85 to 1.2.",
        (0.85, 1.2),
        partial(_small_errors, spread=False),
    ),
    Claim(
        "small_errors_spread",
        "The small published errors reproduce one by one",
        "Figures 1 to 4, 6, 7",
        _READ,
        "For the same points, the root mean square of the log ratio is a factor of at most 1.4.",
        (1, 1.4),
        partial(_small_errors, spread=True),
    ),
    Claim(
        "large_errors",
        "The large published errors reproduce",
        "Figures 1 to 4, 6, 7",
        _READ,
        "Full and one-bit errors above 12% are within five points plus three standard errors, but "
        "for l1 at λ ≥ 200.",
        (0, 1),
        partial(
            published_points,
            query=f"{_SIMULATED} and experiment != 'mnist' and value > 0.12 and not ({FEW_LEFT})",
            points=5,
            errors=3,
        ),
    ),
    Claim(
        "mnist_points",
        "The published MNIST errors reproduce, with exact counts of flips",
        "Figure 5",
        _READ,
        "Within three points plus three standard errors, but for one-bit errors at λ ≤ 100.",
        (0, 1),
        partial(published_points, query=MNIST_POINTS, points=3, errors=3, suffix="_balanced"),
    ),
    Claim(
        "predicted_points",
        "The published predictions reproduce",
        "Figures 1 to 3, 6, 7",
        _READ,
        "Within one point.",
        (0, 1),
        partial(published_points, query="source == 'paper_theory'", points=1),
    ),
]
