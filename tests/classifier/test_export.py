"""A model's file, its C header and its ONNX graph all give the same answers."""

import numpy as np
import onnx
import pandas as pd
import pytest

from exports import in_c, in_onnx
from onebit.classifier import CompactClassifier, load
from onebit.classifier.export.c_header import c_header
from onebit.classifier.export.onnx_file import onnx_file
from onebit.errors import InputError
from support import ROOT, blobs, code_blocks, onebit

NAMES = ['a"b\\', "*/ ??/", "é\n%s", "</script>"]
SIZES = [
    *({"bits": bits} for bits in (1, "ternary", 2, 4, 8, 32)),
    {"nonzeros": 20},
    {"nonzeros": 20, "bits": 4},
    {"random_features": 50, "bits": 1},
    {"random_features": 50, "bits": 8},
]


def check_exports(model, X, folder):
    scores = model.scores(model.encode(X))
    second, first = np.sort(scores)[:, -2:].T
    clear = first - second > 1e-3
    assert clear.mean() > 0.95
    assert len(set(scores.argmax(axis=1))) >= min(3, len(model.classes_))
    labels, probabilities = in_onnx(onnx_file(model), X)
    assert (labels == scores.argmax(axis=1))[clear].all()
    (folder / "m.h").write_text(c_header(model, "m"))
    assert (in_c(folder / "m.h", X, model.classes_) == scores.argmax(axis=1))[clear].all()
    if model.arrays["kind"] == "compact":
        assert probabilities == pytest.approx(model.predict_proba(X), abs=1e-3)


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_every_kind_agrees_in_python_numpy_c_and_onnx(size, k, tmp_path):
    X, y = blobs(300, 37, k)
    X = X * np.geomspace(1e-3, 1e3, 37) + 1
    X[:, 5] = 7
    fitted = CompactClassifier(**size).fit(X, np.array(NAMES)[y])
    fitted.save(tmp_path / "m.npz")
    model = load(tmp_path / "m.npz")
    assert (model.predict(X) == fitted.predict(X)).all()
    check_exports(model, X, tmp_path)

    documented = {}
    exec(code_blocks("docs/model-format.md", "python")[0], documented)
    assert documented["scores"](np.load(tmp_path / "m.npz"), X) == pytest.approx(
        model.scores(X)[:, -model.shape[1] :], rel=1e-3, abs=1e-3
    )
    described = {"format_version", "levels", "hidden", "ranges", "whole"}
    numbers = [a for n, a in model.arrays.items() if a.dtype.kind != "U" and n not in described]
    assert fitted.nbytes_ == sum(array.nbytes for array in numbers)


@pytest.mark.parametrize("kind", ["dense", "sparse", "one_bit"])
def test_released_models_export(kind, tmp_path):
    model = load(ROOT / f"tests/released/v1/{kind}.npz")
    table = pd.read_csv(ROOT / "tests/released/v1/labels.csv")
    check_exports(model, table[model.features].to_numpy(), tmp_path)


def test_exports_fill_gaps_and_name_the_categories(tmp_path):
    X, y = blobs(200, 3, 3)
    X[::7, 1] = np.nan
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(site=np.array(["n", "s"])[y % 2])
    model = CompactClassifier(bits=8).fit(frame, y).model_
    assert model.features == ["a", "b", "c", "site=n", "site=s"]
    encoded = np.c_[X, np.eye(2)[y % 2]]
    assert (model.predict(encoded) == model.predict(frame)).all()
    check_exports(model, encoded, tmp_path)
    assert "COLUMN=VALUE" in c_header(model, "m")
    assert b"site=s" in onnx_file(model)


def test_the_command_writes_both_with_packed_weights(tmp_path):
    CompactClassifier(bits=1).fit(*blobs(100, 800, 10)).save(tmp_path / "m.npz")
    onebit("export", "m.npz", "2 go.h", cwd=tmp_path)
    onebit("export", "m.npz", "m.onnx", cwd=tmp_path)
    assert "int model_2_go_predict(const float *x)" in (tmp_path / "2 go.h").read_text()
    stored = onnx.load(tmp_path / "m.onnx").graph.initializer
    assert sum(onnx.numpy_helper.to_array(array).nbytes for array in stored) < 1400
    assert "must end in" in onebit("export", "m.npz", "m.txt", cwd=tmp_path, check=False).stdout


def test_damaged_files_and_later_formats_are_refused(tmp_path):
    path, whole = tmp_path / "m.npz", ROOT / "tests/released/v1/one_bit.npz"
    arrays, content = dict(np.load(whole)), whole.read_bytes()
    for changed in ({"bits": arrays["bits"][:-1]}, {"bias": arrays["bias"] * np.nan}):
        np.savez(path, **arrays | changed)
        with pytest.raises(InputError, match="damaged"):
            load(path)
    X, refused = np.random.default_rng(0).normal(size=(9, len(arrays["features"]))), 0
    for place in range(0, len(content), 3):
        path.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            assert (load(path).scores(X) == load(whole).scores(X)).all()
        except InputError:
            refused += 1
    assert refused > 100
    np.savez(path, format_version=99)
    with pytest.raises(InputError, match="upgrade"):
        load(path)
    with pytest.raises(InputError, match="NaN"):
        load(whole).predict(X * np.nan)
