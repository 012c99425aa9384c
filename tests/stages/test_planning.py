"""Which jobs a change of config adds. tests/workflow checks that Snakemake then runs just those."""

import os
from collections import Counter

import numpy as np
import pytest

from support import MIXTURE, plan, study

GRIDS = {"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cached(config):
    return {key.key: key for key in plan(config).jobs.values() if key.cached}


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
    assert rules(jobs) == {"mixture": 1, "path": 3, "evaluate": 3, "curve": 3}
    assert jobs[0].settings.trials == tuple(range(20, 30))


def test_one_grid_changed_leaves_the_other_penalties():
    jobs = added(study(GRIDS), study(GRIDS | {"l1": [1, 5, 7]}))
    assert jobs
    assert all("l1-" in str(job.wildcards) for job in jobs)


def test_a_new_experiment_leaves_the_others():
    other = study(GRIDS, MIXTURE | {"d": 31}, name="b")
    both = study(GRIDS) | {"experiments": other["experiments"] + study(GRIDS)["experiments"]}
    assert {key.key for key in added(study(GRIDS), both)} == cached(other).keys() - cached(
        study(GRIDS)
    ).keys()


def test_a_new_seed_leaves_the_theory():
    assert "theory" not in rules(added(study(GRIDS), study(GRIDS) | {"seed": 1}))


def test_with_cvxpy_one_more_lambda_is_all_that_is_solved():
    before, after = (study(g) | {"solver": "cvxpy"} for g in (GRIDS, GRIDS | {"l1": [1, 2, 5]}))
    jobs = added(before, after)
    assert rules(jobs) == {"cvxpy": 1, "theory": 1, "evaluate": 1, "curve": 1}
    assert all(job.settings.lambdas == (2,) for job in jobs if job.rule in ("cvxpy", "theory"))


def test_path_jobs_do_not_grow_with_the_grid():
    assert len(cached(study({"l1": [1, 2]}))) == len(cached(study({"l1": list(range(1, 500))})))


def test_data_counts_by_content_and_is_not_parsed(tmp_path):
    def keys(name):
        keys = cached(study(data={"kind": "table", "train": name, "label": "y"}))
        return {digest for digest, key in keys.items() if key.rule not in ("download", "subset")}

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
    planned = plan(study(data={"kind": "npz", "train": "a.npz"} | settings, trials=None))
    assert planned.study.experiments[0].caption.trials == trials


def first(config, rule):
    return next(key for key in plan(config).jobs.values() if key.rule == rule)


def test_resources_grow_with_size_and_only_short_jobs_share_a_submission():
    small, large = (first(study(data=MIXTURE | {"d": d, "n": d}), "path") for d in (50, 5000))
    assert large.cost.mem_mb > 2 * small.cost.mem_mb
    assert small.cost.minutes < 1
    assert large.cost.minutes > 4


def test_every_solve_of_the_paper_is_short():
    solves = [job for job in plan({}).jobs.values() if job.rule in ("path", "cvxpy", "evaluate")]
    long = [job for job in solves if job.cost.minutes >= 1]
    assert len(solves) > len(long)
    # Only the largest size of `growth` is submitted alone.
    assert all("-n1600-" in job.wildcards["dataset"] for job in long)


def test_a_large_archive_asks_for_what_it_unpacks_to():
    X = np.broadcast_to(np.zeros(1, np.float32), (60_000, 784))  # 377 MB as doubles
    np.savez_compressed("a.npz", X=X, y=np.arange(60_000) % 10)
    config = study({"linf": "auto"}, {"kind": "npz", "train": "a.npz"}, trials=5)
    for rule in ("own_data", "path", "fit"):
        assert 1200 < first(config, rule).cost.mem_mb < 3000
        assert first(config, rule).cost.minutes < 60


def test_the_papers_figures_follow_its_parameters_not_its_names():
    def drawn(planned):
        return {figure.settings.figure.name for figure in planned.targets["figures"]}

    paper = {"kind": "gmm", "d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3}
    assert drawn(plan(study(data=paper))) == {"figure2", "figure2_published", "margins", "curves_a"}
    namesake = plan(study(name="gmm_750"))
    assert drawn(namesake) == {"curves_gmm_750"}
    assert "claims" not in {key.rule for key in namesake.jobs.values()}
