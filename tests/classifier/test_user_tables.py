"""Kinds of tables that once gave a wrong answer, a false figure or a needless refusal."""

import re
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from exports import in_c, in_onnx
from onebit.classifier import CompactClassifier, load
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.compression import Compressor
from onebit.errors import InputError
from onebit.features import encoding
from onebit.readers import limits
from support import blobs

FIT = "fit t.csv --label y -o m.npz"
QUICK = f"{FIT} --bits 32 --json"


def decided_by(values, n=240):
    """A table whose class is decided by a column that takes these values."""
    rng = np.random.default_rng(0)
    which = rng.permutation(n) % len(values)
    column = np.array(values, object)[which]
    return pd.DataFrame(
        {"c": column, "x": rng.normal(size=n), "y": np.array(list("pq"))[which % 2]}
    )


def gaussian_table(n=200, d=3, k=2, distance=3):
    X, y = blobs(n, d, k, distance)
    return pd.DataFrame(X.round(3)).add_prefix("f").assign(y=y)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (["3", "4", "5", "6"], ["3.0", "4.00", "05", "6e0"]),
        (["007", "1.50", "12345678901", "8"], ["7", "1.5", "1.2345678901e10", "8.0"]),
        (["red", "dark green", "straße"], ["Red", "DARK\u00a0 GREEN", "STRASSE"]),
        (["True", "False"], ["1", "false"]),
        (["NA", "mild"], ["", "Mild"]),
        (["", "mild"], ["-", "mild"]),
        (["2024-01-05", "2024-01-06"], ["2024-01-05 00:00:00", "2024-01-06T00:00"]),
    ],
)
def test_a_value_means_the_same_in_any_spelling(trained, given, command):
    table = decided_by(trained)
    summary = command(f"{QUICK} --categorical c --test u.csv", t=table, u=decided_by(given, 100))
    assert summary["error"] == 0
    assert command("classify m.npz u.csv", u=decided_by(given)).split() == table["y"].tolist()
    assert command.stderr == ""


@pytest.mark.parametrize(
    "values",
    [
        ["-", ".", "+", ""],
        ["None", "", "Mild", "NA"],
        ["Red", "red", "3", "3.0"],
        ["2", "3", "4", "5more"],
        ["< 0 DM", "> 200 DM", "1 - 200 DM", "unknown"],
        ["3G", "4G", "5G", "6G"],
        [f"shop {number}" for number in range(110)],
    ],
    ids=lambda values: values[0],
)
def test_distinct_texts_are_distinct_categories(values, command):
    summary = command(QUICK, t=decided_by(values, max(240, 10 * len(values))))
    assert summary["error"] < 0.01
    assert sorted(load("m.npz").encoding.categories["c"]) == sorted(values)


def test_unseen_categories_are_counted_and_a_column_of_them_is_refused(command):
    table = decided_by(["a", "b"])
    command(QUICK, t=table)
    table.loc[[3, 4], "c"] = "new"
    assert len(command("classify m.npz u.csv", u=table).split()) == 240
    assert "'c' has 2 unseen values, in rows 5 and 6: 'new'" in command.stderr
    for line in ("classify m.npz u.csv", f"{QUICK} --test u.csv"):
        with pytest.raises(SystemExit, match="column 'c': 100 of 100 rows hold categories"):
            command(line, u=decided_by(["A1", "B1"], 100))


def test_a_category_that_is_padded_with_nul_is_the_same_category(command):
    table = decided_by(["a", "b"]).to_csv(index=False)
    command(QUICK, t=table.replace("\na,", "\na\0,", 1))
    assert load("m.npz").encoding.categories == {"c": ["a", "b"]}


def test_pooled_categories_are_listed_and_are_not_unseen(command, monkeypatch):
    monkeypatch.setattr(encoding, "_MOST_CATEGORIES", (4, 4))
    summary = command(QUICK, t=decided_by(list("aabbccdd") * 3 + ["rare", "odd"]))
    pooled = [each["value"] for each in summary["note_details"] if each["what"] == "pooled"]
    assert pooled == ["odd", "rare"]
    command("classify m.npz t.csv")
    assert command.stderr == ""


def test_categories_that_expand_past_the_limit_are_refused(command, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 5000)
    with pytest.raises(SystemExit, match=r"240 rows of 51 features.*most categories are 'c'"):
        command(FIT, t=decided_by([f"c{number}" for number in range(50)]))


def test_that_a_value_is_missing_is_a_feature_and_the_gaps_are_listed(command):
    table = gaussian_table(distance=0)
    table.loc[table["y"] == 1, "f1"] = np.nan
    table.loc[[10, 11, 12], "y"] = np.nan
    summary = command(QUICK, t=table)
    assert summary["error"] == 0
    details = {each["what"]: each for each in summary["note_details"]}
    assert details["left out for having no label"]["rows"] == "12 to 14"
    assert details["gap"]["column"] == "f1"
    assert details["gap"]["rows"] == ", ".join(map(str, table.index[table["y"] == 1] + 2))
    assert "'f1' (99), in rows 3, 5, 7" in " ".join(summary["notes"])


def test_a_common_value_is_no_copy_but_oversampled_noise_is(command):
    table = gaussian_table(400, 6, 4)
    table.loc[table["y"] == 0, table.columns[:-1]] = -2.5
    summary = command(QUICK, t=table)
    assert summary["recall"]["0"] == 1
    assert summary["error"] < 0.08
    noise = gaussian_table(200, 40, distance=0).assign(y=np.arange(200) < 6)
    assert command(QUICK, t=pd.concat([noise, *[noise[:6]] * 30]))["recall"]["True"] < 0.5


def test_test_rows_that_copy_training_rows_are_not_counted(command):
    table = gaussian_table(130, 60, distance=0.7)
    honest = command(f"{QUICK} --test u.csv", t=table[:100], u=table[100:])
    leaked = command(f"{QUICK} --test u.csv", u=table[70:])
    assert (leaked["error"], leaked["held_out_rows"]) == (honest["error"], 30)
    assert "test file: 30 rows are left out for copying a training row" in leaked["notes"][0]
    all_copied = command(f"{QUICK} --test t.csv")
    assert all_copied["error"] == command(QUICK)["error"] > 0.2
    assert "100 rows are left out for copying" in all_copied["notes"][0]


def test_few_rows_with_no_error_get_a_wide_interval(command):
    table = gaussian_table(36, distance=20)
    summary = command(f"{QUICK} --test u.csv", t=table[:30], u=table[30:])
    assert summary["interval"] == pytest.approx([0, 1 - 0.025 ** (1 / 6)])


def test_a_balanced_model_is_judged_by_its_balanced_error(command):
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.05
    table = pd.DataFrame({"x": rng.normal(size=2000) + 1.6 * y, "y": y})
    summary = command(f"{QUICK} --balanced", t=table)
    assert summary["error"] > summary["baseline"]
    assert summary["warnings"] == []
    assert summary["balanced_error"] == pytest.approx(1 - np.mean([*summary["recall"].values()]))
    assert summary["balanced_baseline"] == pytest.approx(0.5)
    assert "misses most rows of 'True'" in command(QUICK)["warnings"][-1]


def test_a_size_is_passed_over_if_the_saved_model_is_worse_than_its_folds(monkeypatch):
    """It is 0.4 points worse, where the dense model makes no error."""
    X, y = blobs(1000, 4, 2, distance=12)
    X = np.c_[X, np.arange(1000) % 250 == 0]
    compress = Compressor._distil

    def unlucky(self, *arguments):
        candidate = compress(self, *arguments)
        weights = candidate.weights
        weights.values[-1, 1, -1] = 1e4 / weights.feature_scale[-1, 0, -1]
        return candidate

    monkeypatch.setattr(Compressor, "_distil", unlucky)
    assert CompactClassifier().fit(X, y).model_.levels == Size().levels


@pytest.mark.parametrize(
    ("values", "used"),
    [
        (np.sort(np.random.default_rng(0).choice(1000, 200, replace=False)), True),
        (np.sort(np.random.default_rng(0).choice(250, 200, replace=False)), False),
        (1000 - 5 * np.arange(200), False),
        (np.random.default_rng(0).permutation(200), False),
        ([f"PC {7 * i % 200}" if i % 4 == 0 else 31 * i % 200 + 5000 for i in range(200)], False),
        (pd.date_range("2024-01-01", periods=4).strftime("%d/%m/%Y").tolist() * 50, False),
    ],
    ids=["sorted doses", "rows deleted", "steps", "shuffled rows", "tickets", "dates"],
)
def test_what_only_names_the_rows_is_left_out(values, used, command):
    summary = command(QUICK, t=gaussian_table().assign(v=values))
    assert ("v" in summary["columns"]) == used
    assert "Column 'v'" in summary["notes"][0]


@pytest.mark.parametrize("word", ["unknown", "12O4", "<5", "3 kg"])
def test_a_stray_word_among_numbers_is_refused(word, command):
    for values in (np.arange(200) * 37 % 150, np.arange(200) % 5):
        table = gaussian_table().assign(v=values.astype(object))
        table.loc[7, "v"] = word
        with pytest.raises(SystemExit, match=f"row 9, column 'v': '{word}'"):
            command(FIT, t=table)


@pytest.mark.parametrize(
    "written",
    [
        lambda x: f"{100 * x:.1f}%",
        lambda x: f"${x:,.3f}".replace("$-", "-$"),
        lambda x: f"${x:,.3f}" if x >= 0 else f"(${-x:,.3f})",
        lambda x: f"{x} €",
        lambda x: f"{x}kg",
        lambda x: f"{x} m/s",
    ],
)
def test_a_column_with_one_unit_holds_numbers(written, command):
    table = gaussian_table()
    table.loc[5, "f0"] = np.nan
    command(QUICK, t=table)
    plain = load("m.npz").decision_function(table)
    dressed = table.assign(f0=table["f0"].map(written, na_action="ignore"))
    assert load("m.npz").decision_function(dressed).tolist() == plain.tolist()
    command(QUICK, t=dressed)
    for frame in (table, dressed):
        assert load("m.npz").decision_function(frame).tolist() == plain.tolist()


def test_a_unit_that_changes_the_size_of_the_values_is_refused(command):
    table = gaussian_table()
    command(QUICK, t=table.assign(f0=table["f0"].map("{}%".format)))
    for other in (table["f0"], table["f0"].map("{} kg".format)):
        with pytest.raises(SystemExit, match="in training they had the unit '%'"):
            command("classify m.npz u.csv", u=table.assign(f0=other))


def test_a_measurement_is_no_label_unless_it_is_declared_one(command):
    table = gaussian_table()
    with pytest.raises(SystemExit, match="'y' looks like a measurement"):
        command(FIT, t=table.assign(y=table["f0"] + 20))
    codes = gaussian_table(125, 25, 25, distance=9).assign(y=lambda t: t["y"] + 0.5)
    assert list(command(f"{QUICK} --categorical y", t=codes)["recall"])[:3] == ["0.5", "1.5", "2.5"]


def test_free_text_alone_is_refused_with_a_way_on(command):
    table = pd.DataFrame({"text": [f"message {i}" for i in range(30)], "y": np.arange(30) % 2})
    with pytest.raises(SystemExit, match='"Text" of docs/own-data'):
        command(FIT, t=table)


@pytest.mark.parametrize("factor", [1e200, 1e-200, 1e25])
def test_values_beyond_32_bits_are_refused_by_column(factor, command):
    with pytest.raises(SystemExit, match="Column 'f1'"):
        command(FIT, t=gaussian_table().assign(f1=lambda table: table["f1"] * factor))


def test_a_gap_that_a_model_cannot_fill_gets_no_answer_in_c_or_onnx(command):
    table = gaussian_table(distance=0).assign(y=lambda table: table["f0"] > 0)
    for size in ("--nonzeros 1", "--bits ternary"):
        command(f"{FIT} {size}", t=table)
        command("export m.npz m.h")
        command("export m.npz m.onnx")
        X = np.array([[np.nan, 0, 0], [np.inf, 0, 0], [1, np.nan, 0], [-1, 0, np.inf]])
        assert in_onnx(Path("m.onnx").read_bytes(), X)[0].tolist() == [-1, -1, 1, 0]
        for flag in ("-O0", "-Ofast"):
            answers = in_c(Path("m.h").absolute(), X, [False, True], flag)
            assert answers.tolist() == [-1, -1, 1, 0]


@pytest.mark.filterwarnings("ignore:Column 'id'", "ignore:X does not have valid feature names")
def test_an_array_has_the_training_frames_columns(tmp_path):
    table = decided_by([10, 20])
    frame = table[["c", "x"]].astype({"c": "category"}).assign(id=np.arange(240))
    model = CompactClassifier(bits=32).fit(frame, table["y"])
    for array in (frame.to_numpy(float), frame.to_numpy(object), frame.to_numpy().tolist()):
        assert model.predict(array).tolist() == table["y"].tolist()
    with pytest.raises(ValueError, match="has 2 features"):
        model.predict(frame.to_numpy()[:, :2])
    with pytest.raises(InputError, match="'c=10', which is 0 or 1"):
        model.model_.predict(frame.to_numpy(float))


@pytest.mark.filterwarnings("ignore:Column")
def test_frames_of_any_types_are_read():
    table = gaussian_table(distance=0)
    y = table["f0"].abs() < 0.6
    frame = pd.DataFrame(
        {
            0: pd.cut(table["f0"], [-9, -0.6, 0.5999, 9]),
            1: [uuid.UUID(int=7919 * i) for i in range(200)],
            2: table["f1"].mask(table.index % 9 == 0),
            3: pd.period_range("2020-01", periods=2, freq="M").repeat(100),
            4: pd.arrays.SparseArray(table["f2"]),
        }
    )
    model = CompactClassifier(bits=32).fit(frame, y)
    assert model.model_.encoding.columns == ["0", "2", "3", "4"]
    assert model.score(frame, y) == np.mean(model.model_.predict(frame) == y) == 1


def test_polars_frames_give_the_model_of_pandas_frames():
    polars = pytest.importorskip("polars")
    table = decided_by(["a", "b", "c"])
    y = table.pop("y")
    expected = CompactClassifier(bits=32).fit(table, y).decision_function(table)
    for dtype in (polars.String, polars.Categorical, polars.Enum(["c", "b", "a"])):
        frame = polars.DataFrame(table.to_dict("list"), {"c": dtype, "x": polars.Float64})
        model = CompactClassifier(bits=32).fit(frame, y)
        assert model.decision_function(frame).tolist() == expected.tolist()


@pytest.mark.parametrize("size", [{}, {"bits": 1}, {"max_bytes": 80}, {"nonzeros": 5}], ids=str)
def test_it_works_where_numpy_raises_on_every_floating_point_event(size):
    X, y = make_classification(200, class_sep=30, flip_y=0, random_state=0)
    with np.errstate(all="raise"):
        model = CompactClassifier(**size).fit(X, y)
        assert model.predict_proba(1000 * X).sum() == pytest.approx(200)


def test_ctrl_c_gives_one_line(tmp_path):
    """The command is interrupted while it waits to write more labels than a pipe holds."""
    X, y = blobs(40, 2, 2)
    names = np.array(["a" * 100, "b" * 100])
    frame = pd.DataFrame(X, columns=["u", "v"])
    CompactClassifier(bits=32).fit(frame, names[y]).save(tmp_path / "m.npz")
    pd.concat([frame] * 500).to_csv(tmp_path / "t.csv", index=False)
    line = [Path(sys.executable).with_name("onebit"), "classify", "m.npz", "t.csv"]
    process = subprocess.Popen(
        line,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1] == "onebit: interrupted.\n"
    assert process.returncode == 130


def test_only_what_onebit_wrote_is_replaced(command, monkeypatch):
    command(QUICK, t=gaussian_table())
    for _ in range(2):
        command("export m.npz m.h")
        command("export m.npz m.onnx")
        load("m.npz").save("model")
    assert load("model").features == ["f0", "f1", "f2"]
    np.savez("data.npz", X=[1], y=[1])
    Path("mine.h").write_text("/* Mine. */")
    Path("mine.onnx").write_bytes(b"\x08\x08\x12\x07pytorch")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.delattr("onebit.readers.labelled.read_training")
    for line in (
        "fit t.csv --label y -o data.npz",
        "export m.npz mine.h",
        "export m.npz mine.onnx",
    ):
        with pytest.raises(SystemExit, match=re.escape(f"{line.split()[-1]} exists, and is no")):
            command(line)
    with pytest.raises(InputError, match="exists"):
        load("m.npz").save("t.csv")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_commands_need_nothing_that_windows_lacks(tmp_path):
    gaussian_table(60, 120).to_csv(tmp_path / "t.csv", index=False)
    code = """
import fcntl, os, sys
flags, fsync = fcntl.fcntl, os.fsync
def fsync_as_on_windows(handle):
    assert flags(handle, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
os.fsync = fsync_as_on_windows
from onebit import cli
for line in ("fit t.csv --label y -o m.npz", "classify m.npz t.csv", "export m.npz m.h"):
    sys.argv = ["onebit", *line.split()]
    cli.main()
ours = [module for name, module in sys.modules.items() if name.startswith("onebit")]
assert not {"fcntl", "resource", "pwd", "grp", "termios"} & {n for m in ours for n in vars(m)}
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
