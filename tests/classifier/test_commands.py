"""`onebit fit` and `onebit classify`, from a table to its labels."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import blobs, run

ONEBIT = Path(sys.executable).with_name("onebit")
X, Y = blobs(300, 4, 3, distance=4)
TABLE = pd.DataFrame(X.round(3), columns=list("abcd")).assign(y=np.array(["NA", "007", "=x"])[Y])


FIT = "fit t.csv --label y -o m.npz"


def test_the_summary_is_true_of_the_model(command):
    train, test = TABLE[:200].assign(note=[f"row {i}" for i in range(200)]), TABLE[200:]
    train.loc[3, "y"], train.loc[4, "y"] = "", "NA" if train["y"][4] != "NA" else "007"
    summary = command(f"{FIT} --test u.csv --json", t=train, u=test)
    labels = np.array(command("classify m.npz u.csv").splitlines())
    assert summary["error"] == np.mean(labels != test["y"]) < 0.05
    assert summary["recall"]["007"] == np.mean(labels[test["y"] == "007"] == "007")
    assert (summary["rows"], summary["rows_used"], summary["doubtful_rows"][0]) == (200, 199, 6)
    assert summary["baseline"] > 0.6
    text = command(FIT)
    assert all(
        part in text
        for part in ["'note' is left out", "no label", "m.npz", "95% interval", "bytes"]
    )
    chances = pd.read_csv(io.StringIO(command("classify m.npz u.csv --probabilities")))
    assert list(chances) == ["label", "007", "'=x", "NA"]
    assert chances.iloc[:, 1:].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)


def test_copies_and_ids_cannot_make_noise_look_learnable(command):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(60, 80))).add_prefix("x").assign(y=np.arange(60) // 30)
    for table in (pd.concat([noise] * 8), noise.assign(n=1001 + 3 * np.arange(60))):
        summary = command(f"{FIT} --json --bits 32", t=table)
        assert summary["error"] > 0.3
        assert summary["stderr"] > 0.05
        assert "baseline" in summary["warnings"][0]


def test_a_class_that_is_never_predicted_is_reported(command):
    table = TABLE.assign(y=np.where(np.arange(300) % 43, TABLE["y"], "rare"))
    assert "never predicts 'rare'" in command(f"{FIT} --json", t=table)["warnings"][0]


def test_classify_gives_one_line_a_record(command):
    command(FIT, t=TABLE)
    rows = TABLE[:3].drop(columns="y").to_csv(index=False).splitlines()
    text = "\n".join([*rows[:2], ",,,", rows[2], "", rows[3], "", ",,,", ""])
    first, second, third = TABLE["y"][:3]
    assert command("classify m.npz u.csv", u=text).splitlines() == [first, "", second, "", third]


def test_the_model_settles_what_a_point_means(command):
    grams = np.arange(200) * 37 % 200 * 10 + 500
    command(FIT, t=pd.DataFrame({"g": grams, "y": np.where(grams > 1500, "heavy", "light")})[::2])
    assert command("classify m.npz u.csv", u="g;n\n2.283;a\n700;b\n").split() == ["heavy", "light"]


def test_a_sparse_model_needs_only_its_columns(command):
    table = TABLE.assign(a=Y == 1, y=Y == 1)
    command(f"{FIT} --nonzeros 1", t=table)
    assert command("classify m.npz u.csv", u="a\n1\n0\n").split() == ["True", "False"]


def test_a_table_without_a_header(command):
    spaced = TABLE.assign(a=TABLE["a"].astype(str).mask(TABLE.index == 5, "?"))
    text = spaced.to_csv(index=False, header=False, sep=" ").replace(" ", "  ")
    assert command("fit t.csv --label -1 --no-header -o m.npz --json", t=text)["rows"] == 300
    labelled = command("classify m.npz t.csv").split()
    assert np.mean(labelled == TABLE["y"]) > 0.95
    bare = TABLE.drop(columns="y").to_csv(index=False, header=False)
    assert command("classify m.npz u.csv", u=bare).split()[6:] == labelled[6:]


def test_columns_may_be_named_by_their_positions(command):
    command(FIT, t=TABLE.set_axis([0, 1, 2, 3, "y"], axis=1))
    assert np.mean(command("classify m.npz t.csv").split() == TABLE["y"]) > 0.95


def test_refusals_lose_nothing(command):
    with pytest.raises(SystemExit, match="onebit classify"):
        command(f"{FIT} --test u.csv", t=TABLE, u=TABLE.drop(columns="y"))
    np.savez("data.npz", X=X[:200], y=Y[:200], X_test=X[200:], y_test=Y[200:])
    with pytest.raises(SystemExit, match="data files"):
        command("fit data.npz -o data.npz")
    assert command("fit data.npz -o m.npz --json")["held_out_rows"] == 100


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(command, tmp_path):
    command(FIT, t=TABLE, u=pd.concat([TABLE] * 200))
    line = [ONEBIT, "classify", "m.npz", "u.csv"]
    piped = run(["sh", "-c", '"$@" | head -1', "sh", *line], tmp_path)
    assert piped.stdout == f"{TABLE['y'][0]}\n"
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; PYTHONUNBUFFERED=1 "$@" > out', "sh", *line]
    cut = subprocess.run(limited, capture_output=True, text=True, check=False)
    assert cut.returncode == 1
    assert cut.stderr.startswith("onebit: ")
