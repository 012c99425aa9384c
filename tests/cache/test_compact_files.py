"""Mixtures can be stored without their rows, and repetitive weights are compressed."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from onebit.cache import storage
from onebit.cache.datasets import first_trial, read_trials
from onebit.datasets.mixture import Mixture
from onebit.errors import OnebitError
from onebit.paper.experiments import DATASETS
from onebit.solvers import solve_path
from onebit.stages import dataset, solve
from support import Project, code_blocks, study

LARGE = Mixture(d=600, n=200, k=3, r=0.5, c=0.2)


class Contaminated(Mixture):
    def trial(self, seed, number):
        trial = super().trial(seed, number)
        trial.X[0] = 100
        return trial


def written(folder, mixture, store_rows=False):
    dataset.main(dataset.Draw(mixture, 7, (10, 11), store_rows), folder / "data.h5")
    return folder / "data.h5"


@pytest.mark.parametrize(
    ("mixture", "has_rows"),
    [
        (LARGE, False),
        (replace(LARGE, sigma=(1, 2, 3), priors=(0.6, 0.3, 0.1), sampling="balanced"), False),
        (replace(LARGE, spectrum=1), True),
        (Contaminated(**LARGE.settings()), True),
    ],
)
def test_the_rows_that_are_read_are_those_that_were_drawn(tmp_path, mixture, has_rows):
    path = written(tmp_path, mixture)
    with storage.read(path) as file:
        read = {int(number): trial.X.tobytes() for number, trial in read_trials(file)}
    assert read == {number: mixture.trial(7, number).X.tobytes() for number in (10, 11)}
    with h5py.File(path) as file:
        assert ("X" in file["trials/10"]) == has_rows
    assert has_rows or path.stat().st_size < 0.1 * len(read[10])


def test_a_study_stores_the_rows_unless_it_asks_not_to(tmp_path):
    config = study({"l2": [1, 10]})
    (stored,) = config["experiments"]
    config["experiments"].append(stored | {"name": "redrawn", "store_rows": False})
    project = Project(tmp_path, config)
    project.snakemake("tables")
    has_rows = []
    for path in tmp_path.glob("results/cache/*/dataset.h5"):
        with h5py.File(path) as file:
            has_rows.append("X" in file["trials/0"])
    assert sorted(has_rows) == [False, True]
    curves = project.table("curves").groupby("experiment")["value"]
    np.testing.assert_array_equal(curves.get_group("redrawn"), curves.get_group(stored["name"]))


def test_the_documented_lines_give_the_rows_that_were_left_out(tmp_path):
    names = {}
    exec(code_blocks("docs/outputs.md", "python")[1], names)
    noisier = replace(DATASETS["gmm_750"], sigma=2)
    dataset.main(dataset.Draw(noisier, 0, (0,), store_rows=False), tmp_path / "data.h5")
    with storage.read(tmp_path / "data.h5") as file:
        np.testing.assert_array_equal(first_trial(file).X, names["X"])


def test_other_random_numbers_are_refused(tmp_path, monkeypatch):
    path = written(tmp_path, LARGE)
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.PCG64DXSM(seed))
    )
    with pytest.raises(OnebitError, match=r"other rows.*--forceall"), storage.read(path) as file:
        first_trial(file)


@pytest.mark.parametrize(("penalty", "lambdas"), [("l1", (10, 20, 40)), ("linf", (1e3, 2e3, 4e3))])
def test_plain_h5py_reads_compressed_weights_exactly(tmp_path, penalty, lambdas):
    settings = solve.Solve(penalty, "squares", "path", lambdas)
    solve.main(settings, written(tmp_path, LARGE), None, None, tmp_path / "weights.h5", threads=1)
    expected = solve_path(*LARGE.trial(7, 11).training(), penalty, lambdas).weights
    with h5py.File(tmp_path / "weights.h5") as file:
        stored = file["trials/11/weights"]
        assert stored[:].tobytes() == expected.tobytes()
        assert stored.id.get_storage_size() < expected.nbytes / 2
