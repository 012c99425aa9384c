"""How near this run is to the published points, and each theory to this run."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from onebit.paper.claims.evidence import FEW_WEIGHTS, Claim, Evidence, within
from onebit.paper.claims.results import Finding

_ERRORS = ("error", "error_sparsified", "error_one_bit")


def _from_published(evidence: Evidence, source: str) -> pd.DataFrame:
    keys = ["experiment", "penalty", "lambda", "source", "quantity"]
    both = evidence.published.merge(evidence.curves, on=keys, suffixes=("_published", ""))
    both = both[both["source"] == source]
    return both.assign(
        distance=both["value"] - both["value_published"],
        stderr=both["stderr"].fillna(0),
        curve=both["experiment"] + ", " + both["penalty"],
    )


def _predicted_points(evidence: Evidence) -> Finding:
    return within(_from_published(evidence, "paper_theory"), 1, 0)


def _simulated_points(evidence: Evidence, few_weights: bool) -> Finding:
    points = _from_published(evidence, "simulation")
    lam, quantity = points["lambda"], points["quantity"]
    excepted = (
        ((quantity == "error_sparsified") & (lam <= 10))
        | ((points["figure"] == 6) & (lam == 1000))
        | ((points["experiment"] == "mnist") & (quantity == "error_one_bit") & (lam <= 100))
    )
    chosen = points[~excepted & (((points["penalty"] == "l1") & (lam >= 200)) == few_weights)]
    return within(chosen, 10, 2) if few_weights else within(chosen, 5, 0)


def _limit_theory(evidence: Evidence, source: str) -> Finding:
    distances = evidence.distances(source)
    return within(distances[distances["free"] >= FEW_WEIGHTS], 1.5, 2)


def _finite_size(evidence: Evidence) -> Finding:
    return within(evidence.distances("finite_size_theory", quantities=_ERRORS), 2, 4)


def claims(evidence: Evidence) -> Iterator[Claim]:
    read = "points that a model read off the plots"
    yield Claim(
        "Our predictions match the published ones",
        "Figures 1 to 7",
        read,
        "Within one point.",
        partial(_predicted_points, evidence),
    )
    yield Claim(
        "Our simulations match the published ones",
        "Figures 1 to 7",
        read,
        "Within five points, but for the errata and MNIST's noisy one-bit curve at λ ≤ 100.",
        partial(_simulated_points, evidence, few_weights=False),
    )
    yield Claim(
        "Our simulations match the published ones for l1 at λ ≥ 200",
        "Figures 2, 6",
        read,
        "Within ten points plus two standard errors, since few weights remain; but for the errata.",
        partial(_simulated_points, evidence, few_weights=True),
    )
    for theory, source in {"paper's": "paper_theory", "all-λ": "all_lambda_theory"}.items():
        yield Claim(
            f"The {theory} theory predicts the error at small λ too",
            "docs/theory.md",
            "not claimed by the paper",
            f"Within 1.5 points plus two standard errors wherever {FEW_WEIGHTS} weights are free.",
            partial(_limit_theory, evidence, source),
        )
    yield Claim(
        "The finite-size theory predicts full, sparsified and one-bit errors at every λ",
        "docs/theory.md",
        "not claimed by the paper",
        "Within two points plus four combined standard errors.",
        partial(_finite_size, evidence),
    )
