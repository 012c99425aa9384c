"""Stages refuse what they cannot vouch for."""

import h5py
import pytest

from onebit.errors import NumericalError, OnebitError
from onebit.solvers import solve as solving
from onebit.stages import __main__ as runner
from onebit.stages import curve, evaluate, grid, mixture, solve

PROBLEM = {"dataset": "data.h5", "part": "trials", "penalty": "l2", "lambdas": [1, 10]}


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixture.run("data.h5", d=8, n=12, k=3, r=0, c=0, sigma=1, seed=0, trials=[0, 1])


def test_a_disagreement_beyond_the_certificates_fails():
    for solver, check in {"path": None, "cvxpy": 0.7}.items():
        solve.run("weights.h5", **PROBLEM, solver=solver, check=check)
        evaluate.run(f"{solver}.h5", dataset="data.h5", weights=["weights.h5"], theory=None)
    curve.run("curve.h5", evaluations=["path.h5"], check="cvxpy.h5", theories=[])
    with h5py.File("cvxpy.h5", "r+") as file:
        file["certificate/objective"][0, 0, 2] *= 1 + 1e-5
    with pytest.raises(NumericalError, match="disagree at λ = 10, class 2"):
        curve.run("curve.h5", evaluations=["path.h5"], check="cvxpy.h5", theories=[])


def test_a_cvxpy_job_takes_its_lambda_from_an_auto_grid():
    grid.run("grid.h5", dataset="data.h5", penalty="l2")
    solve.run("weights.h5", **PROBLEM | {"lambdas": None}, solver="cvxpy", grid="grid.h5", index=39)
    with h5py.File("grid.h5") as whole, h5py.File("weights.h5") as solved:
        assert list(solved["lambdas"]) == [whole["lambdas"][-1]]


def test_an_uncertified_solution_fails_the_job_and_says_which(monkeypatch, tmp_path):
    (honest, *_) = solving._methods(solving.PENALTIES["l2"], "path")

    def spoilt(*arguments):
        W = honest(*arguments)
        W[0, :, 1] *= 1.01
        return W

    monkeypatch.setattr(solving, "_methods", lambda *_: [spoilt])
    with pytest.raises(NumericalError, match=r"trial 0.*λ = 10 for class 1"):
        solve.run("weights.h5", **PROBLEM, solver="path")
    assert [path.name for path in tmp_path.iterdir()] == ["data.h5"]


@pytest.mark.parametrize(
    "planned",
    [{"files": {"data.h5": "0"}}, {"files": {}, "code": {"modules": ["onebit"], "digest": "0"}}],
)
def test_a_job_stops_if_its_data_or_code_changed_since_planning(planned):
    with pytest.raises(OnebitError, match="changed after this run was planned"):
        runner.run(planned)
