"""General mixtures and sweeps, through the workflow."""

import pandas as pd
import pytest
import yaml

from onebit.theory import predict
from support import MIXTURE, ROOT, Project, plan, study

GENERAL = {"d": 40, "n": 60, "k": 2, "priors": [0.7, 0.3], "sigma": [2, 3], "spectrum": 1}
GENERAL |= {"transition": [[1, 0], [0.3, 0.7]]}


def test_a_general_mixture_is_simulated_predicted_and_rounded(tmp_path):
    grids, data = {"l2": [10, 300], "linf": [30, 100]}, {"kind": "gmm"} | GENERAL
    project = Project(tmp_path, study(grids, data, trials=20, cross_check=False))
    project.snakemake("results/my/tables/curves.csv")
    project.configure(study(grids, data, trials=20, cross_check=False, bits=[1, "ternary"]))
    assert "path" not in project.pending()
    project.snakemake()
    curves = project.table("curves")
    both = curves.pivot_table(["value", "stderr"], ["penalty", "quantity", "lambda"], "source")
    assert set(curves["source"]) == {"simulation", "moment_theory"}
    assert {"error_bits_ternary", "error_one_bit"} < set(curves["quantity"])
    distance = (both["value", "moment_theory"] - both["value", "simulation"]).abs()
    assert (distance <= 0.015 + 3 * both["stderr", "simulation"]).all()
    ridge = both.loc[("l2", "error"), ("value", "moment_theory")]
    direct = predict(**GENERAL, penalty="l2", lambdas=grids["l2"])["error"]
    assert ridge.tolist() == pytest.approx(direct.tolist())
    assert project.table("advice")["lambda"][:4].notna().all()
    assert set(pd.read_csv(project.results / "figures/bits_a.csv")["bits"]) == {1, 1.6, 32}


def test_a_large_sweep_without_simulation_is_batched_and_drawn_as_one_map(tmp_path):
    sweep = {"c": [0, 0.1, 0.2, 0.4], "n": [10, 20, 40, 80]}
    config = study({"l2": [1, 30, 1000]}, MIXTURE | {"sigma": 2}, sweep=sweep, simulate=False)
    project = Project(tmp_path, config)
    pending = project.pending()
    assert (pending["theory_batch"], pending["figure"]) == (2, 1)
    assert not {"theory", "curve", "advise"} & pending.keys()
    project.snakemake()
    drawn = pd.read_csv(project.results / "figures/sweep_a.csv")
    curves = project.table("curves").query("source == 'finite_size_theory' and quantity == 'error'")
    best = drawn[drawn["best"]].set_index("experiment")
    assert best["value"].to_dict() == curves.groupby("experiment")["value"].min().to_dict()
    assert best.loc["a_c0.4_n20", ["c", "n"]].tolist() == [0.4, 20]
    assert best.loc["a_c0.4_n10", "value"] > best.loc["a_c0_n80", "value"] + 0.2
    assert len(drawn) == 16 * 4


def test_double_descent_peaks_where_n_is_d(tmp_path):
    config = yaml.safe_load((ROOT / "config/examples/double_descent.yaml").read_text())
    config["experiments"][0]["simulate"] = False
    project = Project(tmp_path, config)
    project.snakemake("figures")
    drawn = pd.read_csv(project.results / "figures/sweep_descent.csv").set_index("n")
    assert (
        drawn.query("`lambda` == 0.1 and source == 'finite_size_theory'")["value"].idxmax() == 200
    )


@pytest.mark.parametrize("name", ["phase_diagram", "lopsided"])
def test_the_other_examples_plan_few_jobs(name):
    config = yaml.safe_load((ROOT / f"config/examples/{name}.yaml").read_text())
    assert 10 < len(plan(config).jobs) < 60
