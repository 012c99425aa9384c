"""Files written in every released format still open whole."""

import numpy as np
import pandas as pd
import pytest

from exports import header_bytes, in_c, in_onnx
from onebit.cache import storage
from onebit.cache.datasets import first_trial
from onebit.classifier import load
from onebit.classifier.export.c_header import c_header
from onebit.classifier.export.onnx_file import onnx_file
from support import ROOT

# The models of tables. test_wide_export.py has the model of wide sparse rows.
RELEASED = sorted(path.parent for path in ROOT.glob("tests/released/*/labels.csv"))


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_models_give_the_labels_that_they_gave(folder):
    table = pd.read_csv(folder / "labels.csv")
    paths = list(folder.glob("*.npz"))
    assert len(paths) >= 3
    for path in paths:
        model, labels = load(path), table[path.stem].tolist()
        assert model.predict(table).tolist() == labels
        if not model.encoding.categories:
            assert model.predict(table[model.features].to_numpy()).tolist() == labels


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_their_exports_give_those_labels_too(folder, tmp_path):
    table = pd.read_csv(folder / "labels.csv")
    header = tmp_path / "m.h"
    for path in folder.glob("*.npz"):
        model = load(path)
        X = model.encode(table)
        header.write_text(c_header(model, "m"))
        for answers in (in_c(header, X, model.classes_), in_onnx(onnx_file(model), X)[0]):
            assert model.classes_[answers].tolist() == table[path.stem].tolist(), path.stem
        assert header_bytes(header) == model.nbytes_
        if folder.name in ("v1", "v2"):
            assert "m_predict(const float *x)" in header.read_text()


@pytest.mark.parametrize("version", range(1, storage.FORMAT_VERSION + 1))
def test_weights_still_have_their_objective(version):
    folder = ROOT / f"tests/released/v{version}"
    with storage.read(folder / "dataset.h5") as data, storage.read(folder / "weights.h5") as file:
        X, Y, _ = first_trial(data).problem()
        W, lambdas = file["trials/0/weights"], file["lambdas"]
        objective = ((X @ W - Y) ** 2).sum(axis=1) + lambdas[:, None] * np.abs(W).sum(axis=1)
        assert file.parameters["penalty"] == "l1"
        assert file["trials/0/objective"] == pytest.approx(objective)
        assert file["trials/0/gap"].max() <= 1e-8
