"""Every recipe of docs/extending.md, pasted as it is written."""

import re
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.optimize import minimize

from onebit.metrics import gmm_error
from support import MIXTURE, Project, code_blocks, copy_checkout, run, study

pytestmark = pytest.mark.xdist_group("recipes")

MEANS = np.random.default_rng(0).normal(size=(3, 12))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("recipes"))
    for recipe in code_blocks("docs/extending.md", "python")[3:]:
        path = re.match(r"# (?:The end of )?(\S+)\n", recipe)[1]
        with (folder / path).open("a") as file:
            file.write(f"\n\n{recipe}")
    return folder


@pytest.fixture(scope="module")
def project(checkout, tmp_path_factory):
    config = yaml.safe_load(code_blocks("docs/extending.md", "text")[0])
    config["trials"] = 2
    config["experiments"][0]["lambdas"]["l2"] = [3]
    project = Project(tmp_path_factory.mktemp("study"), config, checkout)
    np.savetxt(project.folder / "means.csv", MEANS, delimiter=",")
    project.snakemake()
    return project


def cached(project, rule, penalty="l2"):
    rows = project.table("files").query("rule == @rule and penalty == @penalty")
    return h5py.File(project.folder / rows["file"].iloc[0])


def simulated(project, quantity):
    rows = project.table("curves").query("penalty == 'l2' and quantity == @quantity")
    return rows["value"].item()


def test_the_loss_is_minimised_and_certified(project):
    with cached(project, "dataset") as data, cached(project, "cvxpy") as solved:
        X = data["trials/0/X"][:]
        y = data["trials/0/labels"][:] == 0
        ours = solved["trials/0/weights"][0, :, 0]

    def objective(w):
        distance = np.abs(X @ w - y)
        return np.where(distance < 0.5, distance**2, distance - 0.25).sum() + 3 * w @ w

    assert ours == pytest.approx(minimize(objective, np.zeros(12)).x, abs=1e-3)
    assert project.table("certificates")["worst_gap"].max() <= 1e-6


def test_the_kind_the_compression_and_the_quantity_are_measured_and_drawn(project):
    with cached(project, "cvxpy") as solved:
        weights = [trial["weights"][0] for trial in solved["trials"].values()]
    halves = [W * (np.abs(W) > np.median(np.abs(W), axis=0)) for W in weights]
    for quantity, matrices in {"error": weights, "error_top_half": halves}.items():
        expected = np.mean([gmm_error(W, MEANS, 1) for W in matrices])
        assert simulated(project, quantity) == pytest.approx(expected)
    by_class = project.table("class_errors").query("penalty == 'l2'")
    assert by_class["quantity"].value_counts().to_dict() == {"class_error": 3, "balanced_error": 1}
    assert simulated(project, "error_balanced_worst") >= by_class["value"].max()
    drawn = pd.read_csv(project.results / "figures/curves_all.csv")
    assert {"error_top_half", "error_balanced_worst", "nonzero_share"} <= set(drawn["quantity"])
    assert set(drawn["penalty"]) == {"l2", "elastic"}


def test_the_stage_is_published_and_follows_the_users_file(project):
    with cached(project, "dataset") as data:
        expected = np.linalg.svdvals(data["trials/0/X"][:])[:5]
    assert project.table("spectrum")["value"].tolist() == pytest.approx(expected)
    assert "largest singular values" in (project.results / "report.html").read_text()
    assert project.pending() == {}
    np.savetxt(project.folder / "means.csv", 2 * MEANS, delimiter=",")
    assert {"mixture", "spectrum", "cvxpy"} <= project.pending().keys()


def test_the_elastic_net_gets_the_right_theory(checkout, tmp_path):
    project = Project(tmp_path, study({"elastic": [5, 1e4]}, MIXTURE, trials=10), checkout)
    project.snakemake("results/my/tables/curves.csv")
    curves = project.table("curves").set_index(["quantity", "source"]).sort_index()["value"]
    errors = curves["error", "simulation"].tolist()
    assert errors[0] < errors[1] == pytest.approx(2 / 3)
    assert curves["error", "moment_theory"].tolist() == pytest.approx(errors, abs=0.1)
    shares = curves["nonzero_share", "simulation"].tolist()
    assert 0.1 < shares[0] < 0.5
    assert curves["nonzero_share", "moment_theory"].tolist() == pytest.approx(shares, abs=0.05)


def test_each_reaches_the_reference(checkout):
    run([sys.executable, "-m", "onebit.config.reference"], checkout / "workflow")
    config = (checkout / "config/README.md").read_text()
    for part in ("`kind: given_means`", "row for each class", "`huber`", "`top_half`", "`elastic`"):
        assert part in config
    outputs = (checkout / "docs/outputs.md").read_text()
    assert "`error_top_half`" in outputs
    assert "`error_balanced_worst` | the largest of the classes' errors" in outputs
