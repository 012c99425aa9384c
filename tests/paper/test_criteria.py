"""Slightly wrong or missing results change each verdict."""

import numpy as np
import pytest

from onebit.paper.claims import verdicts
from onebit.paper.evidence import Evidence
from onebit.paper.experiments import FIGURES
from verdicts import CLAIMS, FAILING, VERDICTS, stored_evidence

pytestmark = pytest.mark.xdist_group("criteria")

SIMULATED = "source == 'simulation' and "
PREDICTED = "source == 'paper_theory' and "
RECOVERED = "experiment.str.endswith('_recovered') and "
ERRORS = "quantity.str.startswith('error')"
TYPICAL = "quantity == 'typical_margin'"
NON_ZERO = SIMULATED + "quantity == 'nonzero_share'"
PENALTIES = ("l2", "l1", "linf")
# For each claim that does not fail already: which results to spoil, and how.
WRONG = [
    ("sparse_near_ridge", "penalty == 'l1' and " + ERRORS, lambda v: v + 0.02),
    ("one_bit_near_ridge", "quantity == 'error_one_bit'", lambda v: v + 0.02),
    ("one_bit_near_ridge", "quantity == 'boundary_share'", lambda v: 0.8 * v),
    *((f"sparsity_gmm_{d}", NON_ZERO, lambda v: 3 * v) for d in (750, 1200, 600)),
    ("sparsity_gmm_750", ERRORS, lambda v: v + 0.02),
    ("mnist_optimum", ERRORS, lambda v: v / 2),
    ("mnist_optimum", ERRORS, lambda v: v + 0.03),
    ("mnist_one_bit", "quantity == 'error_one_bit'", lambda v: v + 0.03),
    ("small_errors_mean", ERRORS, lambda v: 0.5 * v),
    ("small_errors_spread", ERRORS, lambda v: v * np.resize([0.3, 3], len(v))),
    ("large_errors", ERRORS, lambda v: 0.7 * v),
    ("mnist_points", ERRORS, lambda v: v + 0.05),
    ("predicted_points", PREDICTED + ERRORS, lambda v: 0.9 * v),
    ("ridge_is_best", "penalty == 'linf' and " + TYPICAL, lambda v: 1.4 * v),
    ("bound", TYPICAL, lambda v: 1.35 * v),
    ("bound", TYPICAL, lambda v: 0.85 * v),
    *((f"prediction_{p}", PREDICTED + ERRORS, lambda v: 0 * v) for p in PENALTIES),
    *((f"prediction_{p}", TYPICAL, lambda v: 0.8 * v) for p in PENALTIES),
    *(
        (f"prediction_{p}", SIMULATED + "experiment == 'growth_n1600'" + " and " + ERRORS, change)
        for p in PENALTIES
        for change in (lambda v: 0 * v, lambda v: v + 0.4)
    ),
    ("predicted_sparsity", NON_ZERO, lambda v: 1.3 * v),
    ("share_vanishes", NON_ZERO, lambda v: v + 0.02),
    ("two_values", SIMULATED + "quantity == 'boundary_share'", lambda v: 0.95 * v),
    ("lower_bound", PREDICTED + ERRORS, lambda v: v + 0.01),
    ("linf_no_drop", "`lambda` >= 8000 and " + ERRORS, lambda v: v + 0.01),
    ("ridge_mean_error", SIMULATED + ERRORS, lambda v: v**0.5),
    ("universality", "experiment == 'mnist_gaussian'", lambda v: v / 2),
    ("q_k", SIMULATED + ERRORS, lambda v: v / 2),
    ("ridge_denominator", PREDICTED + ERRORS, lambda v: v**2),
    ("margin_sign", PREDICTED + ERRORS, lambda v: 1 - v),
    ("zeta", SIMULATED + "quantity == 'boundary_share'", lambda v: v / 2),
    ("figure7_caption", "experiment == 'gmm_1200' and " + ERRORS, lambda v: v / 5),
    ("few_weights_left", ERRORS, lambda v: v / 2),
    ("mnist_iid", ERRORS, lambda v: v + 0.05),
    ("least_error", RECOVERED + ERRORS, lambda v: v / 2),
    ("recovery_nears_limit", RECOVERED + ERRORS, lambda v: v + 0.01),
    ("recovery_halves", RECOVERED + ERRORS, lambda v: v + 0.02),
    ("recovery_is_safe", RECOVERED + ERRORS, lambda v: v + 0.04),
    ("recovery_mnist", RECOVERED + ERRORS, lambda v: v + 0.03),
    ("mnist_any_c", "quantity == 'error_one_bit'", lambda v: v + 0.05),
    ("imbalance", "experiment == 'gmm_750_balanced' and " + ERRORS, lambda v: v + 0.5),
    ("all_lambda", "source == 'all_lambda_theory' and " + ERRORS, lambda v: 0.85 * v),
    ("finite_size", "source == 'finite_size_theory' and " + ERRORS, lambda v: 0.7 * v),
]
WRONG_REDUCTIONS = [
    ("lemma", "problem == 'reduced'", "objective", 1.1),
    ("lemma", "problem == 'reduced'", "overlap", -1),
    ("sandwich", "problem == 'upper'", "objective", 0.9),
    ("sandwich", "problem == 'lower'", "objective", 1.5),
    ("sandwich_closes", "problem == 'upper'", "margin", 1.2),
]


def spoilt(table, query, column, change):
    rows = table.eval(query)
    table = table.copy()
    table.loc[rows, column] = change(table.loc[rows, column])
    return table


def with_curves(query, column, change):
    stored = stored_evidence()
    curves = spoilt(stored.curves, query, column, change)
    return Evidence(curves, stored.published, stored.reductions)


@pytest.fixture(scope="module")
def rows():
    return verdicts(stored_evidence())


def test_the_stored_results_give_the_default_runs_verdicts(rows):
    assert {row["id"]: row["verdict"] for row in rows} == VERDICTS


def test_each_verdict_follows_from_its_row(rows):
    for row in rows:
        assert row["value_low"] <= row["value"] <= row["value_high"], row["id"]
        is_inside = row["low"] <= row["value_low"] and row["value_high"] <= row["high"]
        is_outside = row["value_high"] < row["low"] or row["high"] < row["value_low"]
        assert (row["verdict"] == "holds") == is_inside
        assert (row["verdict"] == "does not hold") == is_outside
        assert row["data"]


def test_every_criterion_is_seen_to_fail():
    assert {row[0] for row in WRONG + WRONG_REDUCTIONS} | FAILING == CLAIMS.keys()


@pytest.mark.parametrize(("name", "query", "change"), WRONG, ids=[row[0] for row in WRONG])
def test_wrong_curves_fail(name, query, change):
    row = CLAIMS[name].judge(with_curves(query, "value", change), "", {})
    assert row["verdict"] == "does not hold"
    # The claim's own condition caught it, and not the check that its curves are sound.
    assert "valley" not in row["finding"]
    assert "A curve reaches" not in row["finding"]


@pytest.mark.parametrize(("name", "query", "column", "factor"), WRONG_REDUCTIONS)
def test_wrong_reductions_fail(name, query, column, factor):
    wrong = stored_evidence().unused()
    wrong.reductions = spoilt(wrong.reductions, query, column, lambda v: factor * v)
    assert CLAIMS[name].judge(wrong, "", {})["verdict"] == "does not hold"


@pytest.mark.parametrize("dropped", [False, True])
def test_missing_results_are_not_tested(dropped):
    stored = stored_evidence()
    curves = stored.curves.copy()
    curves.loc[np.random.default_rng(0).random(len(curves)) < 0.97, "value"] = np.nan
    curves = curves.dropna(subset="value") if dropped else curves
    assert {row["verdict"] for row in verdicts(Evidence(curves, stored.published))} == {
        "not tested"
    }


def test_one_trial_decides_nothing_about_a_simulation():
    found = verdicts(with_curves("source == 'simulation'", "trials", lambda trials: 1))
    decided = {row["id"] for row in found if row["verdict"] != "inconclusive"}
    assert decided <= {"predicted_points", "lemma", "sandwich", "sandwich_closes"}


def test_nothing_is_judged_where_the_weights_are_zero(rows):
    zero = "penalty == 'l1' and `lambda` >= 1000 and quantity != 'nonzero_share'"
    zero = f"({zero}) or (penalty == 'linf' and `lambda` >= 200000)"
    zero = f"({zero}) and not experiment.str.startswith('growth')"
    assert verdicts(with_curves(zero, "value", lambda v: v + 0.1)) == rows


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS.keys())
def test_a_claims_figures_show_its_data_and_include_those_that_it_names(claim):
    evidence = stored_evidence().unused()
    for condition in claim.conditions:
        condition.measure(evidence)
    shown = {experiment for name in claim.figures for experiment, _ in FIGURES.get(name, [])}
    shown |= {name.removeprefix("curves_") for name in claim.figures}
    assert claim.figures
    assert {key.experiment for key in evidence.used} <= shown
    named = claim.where.partition("Figure")[2].replace("1 to 3", "1 2 3").replace("to 4", "2 3 4")
    assert {f"figure{digit}" for digit in named if digit.isdigit()} <= set(claim.figures)
