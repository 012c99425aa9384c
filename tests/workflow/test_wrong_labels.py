"""Recovered and clean labels, the limits and the logistic loss, through the whole workflow."""

import numpy as np
import pandas as pd
import pytest

from onebit.datasets.mixture import draw_mixture
from onebit.labels import recover_labels
from onebit.metrics import gmm_error
from onebit.solvers import solve_path
from onebit.theory import least_error
from support import MIXTURE, Project, blobs

pytestmark = pytest.mark.xdist_group("wrong labels")

NOISY = {"d": 120, "n": 240, "k": 3, "r": 0.5, "c": 0.3, "sigma": 1.5}
TABLE = {"kind": "table", "train": "clean.csv", "label": "y"}
CONFIG = {
    "trials": 2,
    "experiments": [
        {
            "name": "a",
            "data": {"kind": "gmm", **NOISY},
            "lambdas": {"l1": [10, 30]},
            "sweep": {"labels": ["given", "recovered", "clean"]},
        },
        {"name": "logistic", "data": MIXTURE, "loss": "logistic", "lambdas": {"linf": [1, 10]}},
        {
            "name": "unequal",
            "data": MIXTURE | {"priors": [0.6, 0.3, 0.1]},
            "lambdas": {"l2": [10]},
            "cross_check": False,
        },
        {"name": "own", "data": TABLE, "labels": "recovered", "lambdas": {"l2": "auto"}},
    ],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("labels"), CONFIG)
    X, y = blobs(150, 5, 3, distance=5)
    pd.DataFrame(X).add_prefix("f").assign(y=y).to_csv(project.folder / "clean.csv", index=False)
    project.snakemake()
    return project


def simulated(project, experiment):
    curves = project.table("curves").query("source == 'simulation' and quantity == 'error'")
    return curves.loc[curves["experiment"] == experiment, "value"].to_numpy()


@pytest.mark.parametrize("labels", ["given", "recovered", "clean"])
def test_each_curve_is_solved_on_its_own_labels(project, labels):
    errors = []
    for trial in range(2):
        drawn = draw_mixture(**NOISY, seed=0, trial=trial)
        targets = {
            "given": np.eye(3)[drawn.labels],
            "recovered": recover_labels(drawn.X, drawn.labels).posterior,
            "clean": np.eye(3)[drawn.true_labels],
        }
        weights = solve_path(drawn.X, targets[labels], "l1", [10, 30]).weights
        errors.append([gmm_error(W, drawn.means, NOISY["sigma"]) for W in weights])
    assert simulated(project, f"a_labels{labels}") == pytest.approx(np.mean(errors, axis=0))


def test_recovery_mends_the_labels_and_lowers_the_error(project):
    trials = project.table("recovery").query("experiment == 'a_labelsrecovered'")
    assert trials["recovered"].tolist() == [True, True]
    assert (trials["wrong_after"] < trials["wrong_before"] / 5).all()
    assert simulated(project, "a_labelsrecovered").min() < simulated(project, "a_labelsgiven").min()


def test_no_theory_of_squares_on_given_labels_is_drawn_over_other_curves(project):
    sources = project.table("curves").groupby("experiment")["source"].agg(set)
    assert "paper_theory" in sources["a_labelsgiven"]
    assert sources["a_labelsrecovered"] == sources["logistic"] == {"simulation", "cvxpy_check"}


def test_both_solvers_agree_on_recovered_labels_and_on_the_logistic_loss(project):
    table = project.table("certificates").set_index("experiment")
    table = table.loc[["a_labelsrecovered", "logistic"]]
    assert (table["cvxpy_checks"] > 0).all()
    assert (table["worst_gap"] <= 1e-8).all()
    assert (table["worst_disagreement"] <= 1e-6).all()


def test_the_limits_are_listed_and_drawn(project):
    limits = project.table("limits").set_index(["experiment", "weights"])["error"]
    assert limits["a_labelsrecovered", "any"] == pytest.approx(least_error(**NOISY))
    assert limits["a_labelsgiven", "one_bit"] == pytest.approx(least_error(**NOISY, bits=1))
    assert limits["a_labelsclean", "any"] == pytest.approx(least_error(**NOISY | {"c": 0}))
    drawn = pd.read_csv(project.results / "figures/curves_a_labelsgiven.csv")
    assert np.isclose(drawn["value"], least_error(**NOISY), rtol=1e-9, atol=0).any()


def test_where_no_limit_applies_a_note_says_so(project):
    assert not {"unequal", "own"} & set(project.table("limits")["experiment"])
    notes = project.table("notes").query("experiment == 'unequal'")["note"]
    assert notes.str.contains("no row in limits.csv").any()


def test_labels_that_are_right_are_kept_and_a_note_says_so(project):
    assert not project.table("recovery").query("experiment == 'own'")["recovered"].any()
    notes = project.table("notes").query("experiment == 'own'")["note"]
    assert notes.str.contains("given labels were kept in 2 of 2 trials").any()
