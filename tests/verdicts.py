"""The default run's stored results, and the verdict that it gives on each claim."""

from functools import cache

import pandas as pd

from onebit.common.locations import PUBLISHED_POINTS
from onebit.paper.claims import KINDS
from onebit.paper.evidence import Evidence
from support import ROOT

CLAIMS = {claim.id: claim for claims in KINDS.values() for claim in claims}
FAILING = {
    "sparse_when_noisier",
    "linf_to_the_end",
    "sparsified_small_lambda",
    "boundary_measured",
}
INCONCLUSIVE = {
    "prediction_l2",
    "lemma",
    "ridge_mean_error",
    "mnist_any_c",
    "universality",
    "ridge_denominator",
    "figure7_caption",
    "few_weights_left",
    "mnist_iid",
    "recovery_nears_limit",
}
VERDICTS = dict.fromkeys(CLAIMS, "holds")
VERDICTS |= dict.fromkeys(FAILING, "does not hold") | dict.fromkeys(INCONCLUSIVE, "inconclusive")


@cache
def stored_evidence():
    """paper/store_results.py makes its files."""
    curves = pd.read_csv(ROOT / "tests/reference/curves.csv.gz")
    reductions = pd.read_csv(ROOT / "tests/reference/reductions.csv.gz")
    return Evidence(curves, pd.read_csv(PUBLISHED_POINTS), reductions)
