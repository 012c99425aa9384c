"""Which jobs a change of config adds. tests/workflow checks that Snakemake then runs just those."""

import os
from collections import Counter

import numpy as np
import pytest

from onebit.planning.plan import Plan
from support import MIXTURE, study

GRIDS = {"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cached(config):
    return {job.outputs[0]: job for job in Plan(config).jobs if job.outputs[0].endswith(".h5")}


def added(before, after):
    old = cached(before)
    return [job for path, job in cached(after).items() if path not in old]


def rules(jobs):
    return Counter(job.rule for job in jobs)


def test_spelling_order_and_names_cost_nothing():
    respelt = {"linf": ["5e1", 10.0, 50], "l1": [5, 1], "l2": [1, 10]}
    data = dict(reversed((MIXTURE | {"d": "3e1", "sigma": 1.0}).items()))
    assert not added(study(GRIDS), study(respelt, data, name="b") | {"seed": 0, "study": "x"})


def test_more_trials_add_only_the_new_block():
    jobs = added(study(GRIDS, trials=20), study(GRIDS, trials=30))
    assert rules(jobs) == {"dataset": 1, "path": 3, "evaluate": 3, "curve": 3}
    assert jobs[0].arguments["trials"] == list(range(20, 30))


def test_one_grid_changed_leaves_the_other_penalties():
    jobs = added(study(GRIDS), study(GRIDS | {"l1": [1, 5, 7]}))
    assert jobs
    assert all("-l1" in job.label for job in jobs)


def test_a_new_experiment_leaves_the_others():
    other = study(GRIDS, MIXTURE | {"d": 31}, name="b")
    both = study(GRIDS) | {"experiments": other["experiments"] + study(GRIDS)["experiments"]}
    assert {job.key for job in added(study(GRIDS), both)} == {j.key for j in cached(other).values()}


def test_a_new_seed_leaves_the_theory():
    assert "theory" not in rules(added(study(GRIDS), study(GRIDS) | {"seed": 1}))


def test_with_cvxpy_one_more_lambda_is_all_that_is_solved():
    before, after = (study(g) | {"solver": "cvxpy"} for g in (GRIDS, GRIDS | {"l1": [1, 2, 5]}))
    jobs = added(before, after)
    assert rules(jobs) == {"cvxpy": 1, "theory": 2, "evaluate": 1, "curve": 1}
    assert all(job.arguments.get("lambdas", [2]) == [2] for job in jobs)


def test_path_jobs_do_not_grow_with_the_grid():
    assert len(cached(study({"l1": [1, 2]}))) == len(cached(study({"l1": list(range(1, 500))})))


def test_data_counts_by_content_and_is_not_parsed(tmp_path):
    def keys(name):
        return set(cached(study(data={"kind": "table", "train": name, "label": "y"})))

    (tmp_path / "a.csv").write_text("not a table")
    (tmp_path / "b.csv").write_text("not a table")
    before, status = keys("a.csv"), (tmp_path / "a.csv").stat()
    assert keys("b.csv") == before
    (tmp_path / "a.csv").write_text("not a fable")
    os.utime(tmp_path / "a.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not keys("a.csv") & before


@pytest.mark.parametrize(
    ("settings", "trials"),
    [({"test": "a.npz"}, 1), ({}, 5), ({"test": "a.npz", "c": 0.1}, 5)],
)
def test_own_data_has_trials_only_where_something_is_random(settings, trials):
    np.savez("a.npz")
    plan = Plan(study(data={"kind": "npz", "train": "a.npz"} | settings, trials=None))
    assert plan.outputs.experiments[0].trials == trials


def test_resources_grow_with_size_and_with_each_attempt():
    def asked(d, attempt):
        plan = Plan(study(data=MIXTURE | {"d": d, "n": d}) | {"max_memory_gb": 100})
        job = next(job for job in plan.jobs if job.rule == "path")
        wildcards = {"path": job.name}
        return np.array([plan.mem_mb(wildcards, attempt), plan.runtime(wildcards, attempt)])

    assert (asked(5000, 1) > 2 * asked(50, 1)).all()
    assert (asked(50, 2) > asked(50, 1)).all()


def test_the_papers_figures_follow_its_parameters_not_its_names():
    paper = {"kind": "gmm", "d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3}
    drawn = {figure.name for figure in Plan(study(data=paper)).outputs.figures}
    assert drawn == {"figure2", "margins", "curves_a"}
    namesake = Plan(study(name="gmm_750")).outputs
    assert ([figure.name for figure in namesake.figures], namesake.claims) == (
        ["curves_gmm_750"],
        [],
    )
