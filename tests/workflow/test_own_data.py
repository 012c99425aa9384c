"""From a user's file to a shipped model, as docs/own-data.md tells it."""

import numpy as np
import pandas as pd
import pytest

from support import ROOT, Project, code_blocks, onebit, study, write_idx

MODELS = ["dense", "sparse", "one_bit"]


def test_reloaded_models_give_the_reported_error_with_or_without_the_package(tmp_path):
    table = pd.read_csv(ROOT / "config/examples/flowers.csv")
    table["species"] = table["species"].replace({"aster": "NA", "iris": "007"})
    train, test = table[:400].assign(blank=0), table[400:].assign(blank=255)
    train.to_csv(tmp_path / "train.csv", sep=";", decimal=",", encoding="utf-8-sig")
    test[test.columns[::-1]].to_csv(tmp_path / "test.tsv", sep="\t", index=False)
    data = {"kind": "table", "train": "train.csv", "test": "test.tsv", "label": "species"}
    config = study(dict.fromkeys(["l2", "l1", "linf"], "auto"), data, nonzeros=30)
    project = Project(tmp_path, config)
    project.snakemake("models")
    reported = project.table("models").set_index("model")
    assert list(reported.index) == MODELS
    assert reported.loc["sparse", "nonzeros"] <= 30
    assert reported["error"].max() < 0.35

    names = {}
    exec(code_blocks("docs/own-data.md", "python")[0], names)
    for model in MODELS:
        path = project.results / "models" / "a" / f"{model}.npz"
        labels = onebit("classify", path, "test.tsv", cwd=tmp_path).stdout.splitlines()
        assert np.mean(test["species"] != labels) == reported.loc[model, "error"]
        with np.load(path, allow_pickle=False) as arrays:
            X = test[arrays["features"]].to_numpy()
            numbers = [
                a for n, a in arrays.items() if a.dtype.kind != "U" and n != "format_version"
            ]
        assert names["classify"](path, X).tolist() == labels
        assert sum(array.nbytes for array in numbers) == reported.loc[model, "bytes"]

    # The test set only reports, and a feature's unit changes nothing.
    test.assign(species="NA").to_csv(tmp_path / "test.tsv", sep="\t")
    train.assign(mass_g_1=train["mass_g_1"] * 2.0**30).to_csv(tmp_path / "train.csv")
    project.snakemake("models")
    chosen = ["lambda", "method", "nonzeros", "validation_error"]
    pd.testing.assert_frame_equal(
        project.table("models").set_index("model")[chosen], reported[chosen]
    )


def test_cvxpy_chooses_the_same_model_as_the_path(tmp_path):
    data = {"kind": "table", "train": str(ROOT / "config/examples/flowers.csv"), "label": "species"}
    project, models = Project(tmp_path, {}), []
    for solver in ("path", "cvxpy"):
        project.configure(study({"l1": [3, 30]}, data, trials=1) | {"solver": solver})
        project.snakemake("results/my/tables/models.csv")
        models.append(project.table("models").set_index("model"))
    pd.testing.assert_frame_equal(*models)
    assert models[0].loc["sparse", "bytes"] < models[0].loc["dense", "bytes"]


def test_an_idx_folder_with_chosen_classes_a_sample_and_corruption(tmp_path):
    with np.load(ROOT / "data/mnist_subset.npz") as images:
        for name, part in {"train": "train", "t10k": "test"}.items():
            write_idx(
                tmp_path / f"{name}-images-idx3-ubyte", images[f"X_{part}"].reshape(-1, 28, 28)
            )
            write_idx(tmp_path / f"{name}-labels-idx1-ubyte", images[f"y_{part}"])
        truth = images["y_test"]
    data = {"kind": "idx", "folder": ".", "classes": [4, 0, 1], "n": 150, "c": 0.2}
    project = Project(tmp_path, study({"linf": "auto"}, data, trials=1))
    project.snakemake("models")
    model = project.results / "models/a/one_bit.npz"
    labels = onebit("classify", model, "t10k-images-idx3-ubyte", cwd=tmp_path).stdout.split()
    error = np.mean((np.array(labels, dtype=int) != truth)[np.isin(truth, [0, 1, 4])])
    row = project.table("models").set_index("model").loc["one_bit"]
    assert error == pytest.approx(row["error"], abs=1e-15)
    assert error < 0.1
    assert row["bytes"] == 784 * 3 / 8 + 4 + 3 * 4 + 3 * 8
