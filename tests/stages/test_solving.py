"""The stages refuse what they cannot vouch for."""

from pathlib import Path

import h5py
import pytest

from onebit.datasets.mixture import Mixture
from onebit.errors import NumericalError
from onebit.solvers.penalties import PENALTIES
from onebit.stages import curve, dataset, evaluate, grid, solve
from onebit.stages.solve import Solve

DATA = Path("data.h5")
WEIGHTS = Path("weights.h5")
PATH = Solve("l2", "squares", "path", (1, 10))


@pytest.fixture(autouse=True)
def drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset.main(dataset.Draw(Mixture(d=8, n=12, k=3), 0, (0, 1)), DATA)


def test_a_disagreement_beyond_the_certificates_fails():
    evaluations = [Path("path.h5"), Path("cvxpy.h5")]
    check = Solve("l2", "squares", "cvxpy", (1, 10), check=True)
    for settings, evaluation in zip((PATH, check), evaluations, strict=True):
        solve.main(settings, DATA, None, None, WEIGHTS, threads=1)
        evaluate.main(evaluate.Score("l2"), DATA, WEIGHTS, None, evaluation)
    curve.main(None, evaluations, [], [], Path("curve.h5"))
    with h5py.File("cvxpy.h5", "r+") as file:
        file["certificate/objective"][0, 1, 2] *= 1 + 1e-5
    with pytest.raises(NumericalError, match="disagree at λ = 10, class 2"):
        curve.main(None, evaluations, [], [], Path("curve.h5"))


def test_a_cvxpy_job_takes_its_lambda_from_an_auto_grid():
    grid.main(grid.Grid("l2", "squares"), DATA, None, Path("grid.h5"))
    last = Solve("l2", "squares", "cvxpy", None, index=39)
    solve.main(last, DATA, None, Path("grid.h5"), WEIGHTS, threads=1)
    with h5py.File("grid.h5") as whole, h5py.File(WEIGHTS) as solved:
        assert list(solved["lambdas"]) == [whole["lambdas"][-1]]


def test_an_uncertified_solution_fails_the_job_and_says_which(monkeypatch, tmp_path):
    honest, *_ = PENALTIES["l2"].path_methods()

    def spoilt(*arguments):
        W = honest(*arguments)
        W[0, :, 1] *= 1.01
        return W

    monkeypatch.setattr(PENALTIES["l2"], "path_methods", lambda *_: [spoilt])
    with pytest.raises(NumericalError, match=r"trial 0.*λ = 10 for class 1"):
        solve.main(PATH, DATA, None, None, WEIGHTS, threads=1)
    assert [path.name for path in tmp_path.iterdir()] == ["data.h5"]
