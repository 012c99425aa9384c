"""Jobs refuse what they cannot vouch for."""

import sys
from pathlib import Path

import h5py
import pytest
from onebit.pipeline import job
from onebit.pipeline.settings import Block, Score, Solve

from onebit.datasets.mixture import Mixture
from onebit.errors import NumericalError
from onebit.solvers import solve as solving
from support import run, script_main

mixture, grid, solve, evaluate, curve = map(
    script_main, ["mixture", "grid", "solve", "evaluate", "curve"]
)
PATH = Solve("l2", "path", (1, 10))


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixture("data.h5", Block(Mixture(d=8, n=12, k=3, r=0, c=0, sigma=1), 0, (0, 1)))


def test_a_disagreement_beyond_the_certificates_fails():
    for settings in (PATH, Solve("l2", "cvxpy", (1, 10), check=0.7)):
        solve("data.h5", [], "weights.h5", settings, threads=1)
        evaluate("data.h5", "weights.h5", [], f"{settings.solver}.h5", Score(**vars(settings)))
    curve(["path.h5", "cvxpy.h5"], [], "curve.h5", checks=1)
    with h5py.File("cvxpy.h5", "r+") as file:
        file["certificate/objective"][0, 0, 2] *= 1 + 1e-5
    with pytest.raises(NumericalError, match="disagree at λ = 10, class 2"):
        curve(["path.h5", "cvxpy.h5"], [], "curve.h5", checks=1)


def test_a_cvxpy_job_takes_its_lambda_from_an_auto_grid():
    grid("data.h5", "grid.h5", "l2")
    solve("data.h5", ["grid.h5"], "weights.h5", Solve("l2", "cvxpy", None, index=39), threads=1)
    with h5py.File("grid.h5") as whole, h5py.File("weights.h5") as solved:
        assert list(solved["lambdas"]) == [whole["lambdas"][-1]]


def test_an_uncertified_solution_fails_the_job_and_says_which(monkeypatch, tmp_path):
    (honest, *_) = solving._methods(solving.PENALTIES["l2"], "path", None)

    def spoilt(*arguments):
        W = honest(*arguments)
        W[0, :, 1] *= 1.01
        return W

    monkeypatch.setattr(solving, "_methods", lambda *_: [spoilt])
    with pytest.raises(NumericalError, match=r"trial 0.*λ = 10 for class 1"):
        solve("data.h5", [], "weights.h5", PATH, threads=1)
    assert [path.name for path in tmp_path.iterdir()] == ["data.h5"]


def as_a_job(main, files="{}", threads=1, **environment):
    code = (
        "import numpy, threadpoolctl; from pathlib import Path; from onebit.pipeline.job import *\n"
    )
    code += f"given = dict(settings=Planned(None, 'rule', 'key', {files}), threads={threads})\n"
    code += f"run(lambda: {main}, Job(given, ['out.h5'], Path('job.log')))"
    return run([sys.executable, "-c", code], Path(), check=False, **environment)


def test_a_job_stops_if_its_data_or_code_changed_since_planning():
    done = as_a_job("print('ran')", "{Path('data.h5'): '0'}")
    assert done.returncode == 1
    assert (
        done.stdout.split("\n")[2] == "data.h5 changed after this run was planned. Start it again."
    )
    assert job.read_log("job.log").usage is None


def test_an_unexpected_failure_is_given_in_full():
    done = as_a_job("1 / 0")
    assert done.returncode == 1
    for text in (done.stdout, Path("job.log").read_text()):
        assert "Traceback" in text and "ZeroDivisionError" in text


def test_a_jobs_threads_do_not_go_to_blas():
    main = "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})"
    assert as_a_job(main, threads=2, OPENBLAS_NUM_THREADS="2").stdout == "{1}\n"
    assert 10 < job.read_log("job.log").usage[-1] < 2000  # megabytes, on any system
