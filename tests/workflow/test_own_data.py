"""From a user's file to a shipped model, as docs/own-data.md tells it."""

import numpy as np
import pandas as pd
import pytest

from onebit.cache import storage
from onebit.cache.datasets import first_trial
from onebit.classifier import CompactClassifier, load
from support import ROOT, Project, blobs, code_blocks, onebit, study, write_idx

MODELS = ["dense", "sparse", "one_bit", "compact"]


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
    assert reported.loc[["sparse", "compact"], "nonzeros"].max() <= 30
    assert reported.loc["sparse", "bytes"] < reported.loc["dense", "bytes"]
    assert reported["error"].max() < 0.35

    names = {}
    exec(code_blocks("docs/own-data.md", "python")[0], names)
    for model in MODELS:
        path = project.results / "models" / "a" / f"{model}.npz"
        labels = onebit("classify", path, "test.tsv", cwd=tmp_path).stdout.splitlines()
        assert np.mean(test["species"] != labels) == reported.loc[model, "error"]
        if model == "compact":
            continue
        with np.load(path, allow_pickle=False) as arrays:
            X = test[arrays["features"]].to_numpy()
            described = {"format_version", "ranges", "whole"}
            numbers = [a for n, a in arrays.items() if a.dtype.kind != "U" and n not in described]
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


def test_a_study_holds_out_whole_groups_and_checks_their_labels_too(tmp_path):
    X, y = blobs(400, 4, 3, distance=6)
    wrong = np.arange(400) % 20 == 7
    table = pd.DataFrame(X).add_prefix("x").assign(y=(y + wrong) % 3, who=np.arange(400) // 20)
    table.to_csv(tmp_path / "t.csv", index=False)
    data = {"kind": "table", "train": "t.csv", "label": "y", "group": "who"}
    project = Project(tmp_path, study({"l2": [1]}, data, trials=1, bits=32))
    project.snakemake()
    assert "Most often the label is" in (project.results / "report.html").read_text()
    (dataset,) = project.cached("dataset")
    with storage.read(dataset) as file:
        held_out = first_trial(file).test_rows
    assert set(np.bincount(held_out // 20)) == {0, 20}
    listed = project.table("doubtful")["row"] - 2
    assert wrong[listed].all()
    # Each of the four held-out groups has one wrong label.
    assert np.isin(listed, held_out).sum() >= 3
    assert "who" not in load(project.results / "models/a/dense.npz").features


def test_a_raw_table_gives_the_estimators_model_and_says_what_it_left_out(tmp_path):
    X, y = blobs(300, 3, 3)
    X[::11, 0] = np.nan
    table = pd.DataFrame(X, columns=list("abc")).assign(
        site=np.array(["n", "s"])[y % 2], id=1001 + np.arange(300), y=np.array(list("uvw"))[y]
    )
    train, test = table[:200].copy(), table[200:]
    train.loc[1, "y"] = "u"
    train.to_excel(tmp_path / "train.xlsx", index=False)
    test.to_parquet(tmp_path / "test.parquet")
    data = {"kind": "table", "train": "train.xlsx", "test": "test.parquet", "label": "y"}
    project = Project(tmp_path, study({"l2": [1, 10]}, data, trials=1, bits=4, random_state=0))
    assert "'id' is left out" in project.snakemake().stdout
    assert "is left out" in (project.results / "report.html").read_text()
    assert project.table("doubtful").iloc[0][["row", "label", "predicted"]].tolist() == [
        3,
        "u",
        "v",
    ]
    assert project.table("confusion")["rows"].sum() == 100
    estimator = CompactClassifier(bits=4).fit(train.drop(columns=["id", "y"]), train["y"])
    models = project.results / "models/a"
    scores = load(models / "compact.npz").decision_function(test)
    assert scores == pytest.approx(estimator.decision_function(test), abs=1e-3)
    for model in MODELS:
        assert np.mean(load(models / f"{model}.npz").predict(test) == test["y"]) > 0.9
