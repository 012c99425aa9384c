"""Wrong or missing results change each verdict. store_results.py makes the results used here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from onebit.common.locations import PUBLISHED_POINTS
from onebit.paper.claims import Evidence, verdicts
from support import ROOT
from verdicts import CLAIMS, FAILING, VERDICTS

SIMULATED = "source == 'simulation' and "
PREDICTED = "source == 'paper_theory' and "
RECOVERED = "experiment.str.endswith('_recovered') and "
ERRORS = "quantity.str.startswith('error')"
# For each claim that holds: which results to spoil, and how.
WRONG = [
    ("sparse_near_ridge", "quantity == 'error_sparsified'", lambda v: v + 0.02),
    ("one_bit_near_ridge", "quantity == 'error_one_bit'", lambda v: v + 0.02),
    *(
        (f"sparsity_gmm_{d}", PREDICTED + "quantity == 'nonzero_share'", lambda v: 3 * v)
        for d in (750, 1200, 600)
    ),
    ("sparsity_gmm_750", "quantity == 'error_sparsified'", lambda v: v + 0.02),
    ("mnist_optimum", ERRORS, lambda v: v / 2),
    ("mnist_optimum", ERRORS, lambda v: v + 0.03),
    ("mnist_one_bit", "quantity == 'error_one_bit'", lambda v: v + 0.03),
    ("small_errors_mean", ERRORS, lambda v: 0.64 * v),
    ("small_errors_spread", ERRORS, lambda v: v * np.resize([0.6, 1.6], len(v))),
    ("large_errors", ERRORS, lambda v: 0.8 * v),
    ("mnist_points", ERRORS, lambda v: v + 0.05),
    ("predicted_points", PREDICTED + ERRORS, lambda v: 0 * v),
    ("ridge_is_best", "penalty == 'linf' and quantity == 'margin'", lambda v: 1.4 * v),
    ("bound", "quantity == 'margin'", lambda v: 1.1 * v),
    ("bound", "quantity == 'margin'", lambda v: 0.9 * v),
    *((f"prediction_{p}", PREDICTED + ERRORS, lambda v: 0 * v) for p in ("l2", "l1", "linf")),
    *(
        (f"prediction_{p}", PREDICTED + "quantity == 'margin'", lambda v: 1.15 * v)
        for p in ("l2", "l1", "linf")
    ),
    ("share_vanishes", "quantity == 'nonzero_share'", lambda v: v + 0.02),
    ("two_values", "quantity == 'boundary_share'", lambda v: 0.95 * v),
    ("lower_bound", PREDICTED + ERRORS, lambda v: v + 0.01),
    ("linf_no_drop", "`lambda` >= 8000 and " + ERRORS, lambda v: v + 0.01),
    ("universality", "experiment == 'mnist_gaussian'", lambda v: v / 2),
    ("q_k", SIMULATED + ERRORS, lambda v: v / 2),
    ("ridge_denominator", PREDICTED + "quantity == 'margin'", lambda v: 11 * v),
    ("margin_sign", PREDICTED + "quantity == 'margin'", lambda v: -v),
    ("zeta", PREDICTED + "quantity == 'boundary_share'", lambda v: v / 2),
    ("figure7_caption", "experiment == 'gmm_1200' and " + ERRORS, lambda v: 1e-9 * v),
    ("least_error", RECOVERED + ERRORS, lambda v: v / 2),
    ("recovery_nears_limit", RECOVERED + ERRORS, lambda v: v + 0.01),
    ("recovery_halves", RECOVERED + ERRORS, lambda v: 2 * v),
    ("recovery_is_safe", RECOVERED + ERRORS, lambda v: v + 0.1),
    ("recovery_mnist", RECOVERED + ERRORS, lambda v: v + 0.01),
    ("imbalance", ERRORS, lambda v: v / 100),
    ("imbalance", "experiment == 'gmm_750_balanced' and " + ERRORS, lambda v: v + 0.4),
    ("all_lambda", "source == 'all_lambda_theory' and " + ERRORS, lambda v: 0.9 * v),
    ("finite_size", "source == 'finite_size_theory' and " + ERRORS, lambda v: 0.9 * v),
]
WRONG_REDUCTIONS = [
    ("lemma", "problem == 'reduced'", "objective", 1.1),
    ("lemma", "problem == 'reduced'", "overlap", -1),
    ("sandwich", "problem == 'upper'", "objective", 0.9),
    ("sandwich", "problem == 'lower'", "objective", 1.5),
    ("sandwich_closes", "problem == 'upper'", "margin", 1.2),
]


@pytest.fixture(scope="module")
def evidence():
    curves = pd.read_csv(ROOT / "tests/reference/curves.csv.gz")
    reductions = pd.read_csv(ROOT / "tests/reference/reductions.csv")
    return Evidence(curves, pd.read_csv(PUBLISHED_POINTS), reductions)


def spoilt(table, query, column, change):
    rows, table = table.eval(query), table.copy()
    table.loc[rows, column] = change(table.loc[rows, column])
    return table


def test_the_stored_results_give_the_default_runs_verdicts(evidence):
    assert {row["id"]: row["verdict"] for row in verdicts(evidence)} == VERDICTS


def test_every_criterion_is_seen_to_fail():
    assert {row[0] for row in WRONG + WRONG_REDUCTIONS} | FAILING == CLAIMS.keys()


@pytest.mark.parametrize(("name", "query", "change"), WRONG, ids=[row[0] for row in WRONG])
def test_wrong_curves_fail(evidence, name, query, change):
    wrong = replace(evidence, curves=spoilt(evidence.curves, query, "value", change))
    assert CLAIMS[name].verdict(wrong, "")["verdict"] == "does not hold"


@pytest.mark.parametrize(("name", "query", "column", "factor"), WRONG_REDUCTIONS)
def test_wrong_reductions_fail(evidence, name, query, column, factor):
    table = spoilt(evidence.reductions, query, column, lambda v: factor * v)
    assert (
        CLAIMS[name].verdict(replace(evidence, reductions=table), "")["verdict"] == "does not hold"
    )


@pytest.mark.parametrize("dropped", [False, True])
def test_missing_results_are_not_tested(evidence, dropped):
    curves = evidence.curves.copy()
    curves.loc[np.random.default_rng(0).random(len(curves)) < 0.97, "value"] = np.nan
    curves = curves.dropna(subset="value") if dropped else curves
    rows = verdicts(Evidence(curves, evidence.published))
    assert {row["verdict"] for row in rows} == {"not tested"}


def test_constant_results_support_nothing(evidence):
    curves = spoilt(evidence.curves, ERRORS + " or quantity == 'margin'", "value", lambda v: 0 * v)
    held = {
        r["id"] for r in verdicts(Evidence(curves, evidence.published)) if r["verdict"] == "holds"
    }
    assert held == {"share_vanishes", "two_values", "zeta"}  # these are about the shares


def test_nothing_is_judged_where_the_weights_are_zero(evidence):
    zero = "penalty == 'l1' and `lambda` >= 1000 and quantity != 'nonzero_share'"
    zero = f"({zero}) or (penalty == 'linf' and `lambda` >= 200000)"
    changed = replace(evidence, curves=spoilt(evidence.curves, zero, "value", lambda v: v + 0.1))
    assert verdicts(changed) == verdicts(evidence)
