"""`onebit fit`, `classify` and `export` on LIBSVM files and SciPy's sparse archives."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from onebit.classifier import CompactClassifier, load
from onebit.errors import InputError
from onebit.features.sampling import copies
from onebit.readers.labelled import read_labelled
from onebit.readers.reading import Reading
from onebit.readers.sparse import read_sparse_training
from support import blobs

DENSE, Y = blobs(300, 8, 3, distance=5)
DENSE = np.where(np.abs(DENSE) > 0.5, DENSE.round(2), 0)
X = sparse.csr_array(DENSE)
NAMES = np.array(["NA", "007", "a b"])[Y]
FIT = "fit t.svm -o m.npz --bits 32"


def dump(name, X, y, first):
    X = sparse.csr_array(X)
    X.indices = X.indices.astype(np.int32)
    X.indptr = X.indptr.astype(np.int32)
    dump_svmlight_file(X, y, name, zero_based=first == 0)


def without(*columns):
    kept = DENSE.copy()
    kept[:, columns] = 0
    return kept


def answers(command, line):
    return [int(label) for label in command(f"classify m.npz {line}").split()]


def weights(model):
    return model.weights.tolist(), model.arrays["bias"].tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_a_libsvm_file_gives_the_estimators_model(first, command):
    dump("t.svm", X[:200], Y[:200], first)
    dump("u", X[200:], Y[200:], first)
    summary = command(f"{FIT} --test u --json")
    estimator = CompactClassifier(bits=32).fit(X[:200], Y[:200])
    assert weights(load("m.npz")) == weights(estimator.model_)
    assert answers(command, "u") == estimator.predict(X[200:]).tolist()
    assert summary["error"] == np.mean(estimator.predict(X[200:]) != Y[200:]) < 0.05
    counts = {"width": 8, "occupied_columns": 8, "values": X[:200].nnz, "first_index": first}
    assert summary["sparse"] == counts
    assert f"8 sparse columns; {X[:200].nnz:,} non-zero values" in command(FIT)
    assert "answer for 100 of 100 rows of u" in command("export m.npz m.h --integer --data u")


@pytest.mark.parametrize("first", [0, 1])
def test_a_later_file_is_numbered_as_the_training_file_was(first, command):
    dump("t.svm", X, Y, first)
    command(FIT)
    for later in (without(0), without(7), without(0, 7)):
        dump("u.svm", later, Y, first)
        assert answers(command, "u.svm") == load("m.npz").predict(later).astype(int).tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_a_file_that_is_numbered_otherwise_must_say_so(first, command):
    dump("t.svm", X, Y, first)
    dump("u.svm", X, Y, 1 - first)
    command(f"{FIT} --first-index {first}")
    for line in ("classify m.npz u.svm", f"{FIT} --test u.svm"):
        with pytest.raises(SystemExit, match="--first-index"):
            command(line)
    assert answers(command, f"u.svm --first-index {1 - first}") == answers(command, "t.svm")


def test_a_training_file_that_happens_to_lack_the_index_0(command):
    dump("t.svm", without(0), Y, 0)
    dump("u.svm", X, Y, 0)
    dump("v.svm", without(7), Y, 0)
    assert "--first-index 0" in command(f"{FIT} --json")["notes"][0]
    model = load("m.npz")
    assert answers(command, "u.svm") == model.predict(DENSE[:, 1:]).astype(int).tolist()
    assert "outside the model's 1 to 7: 0," in command.stderr
    # This one could as well be a file whose indices are all one lower.
    for option in ("", "--first-index 0"):
        with pytest.raises(SystemExit, match="fit again"):
            command(f"classify m.npz v.svm {option}")
    expected = model.predict(without(7)[:, 1:]).astype(int).tolist()
    assert answers(command, "v.svm --first-index 1") == expected

    with pytest.raises(SystemExit, match="from 0 or from 1"):
        command(f"{FIT} --width 8")
    command(f"{FIT} --first-index 0")
    assert answers(command, "u.svm") == load("m.npz").predict(X).astype(int).tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_a_model_from_python_needs_the_first_index_only_where_it_is_open(first, command):
    estimator = CompactClassifier(bits=32).fit(X, Y)
    estimator.save("m.npz")
    dump("u.svm", X, Y, first)
    assert answers(command, "u.svm") == estimator.predict(X).tolist()
    dump("u.svm", without(0, 7), Y, first)
    with pytest.raises(SystemExit, match="from 0 or from 1"):
        command("classify m.npz u.svm")
    expected = estimator.predict(without(0, 7)).tolist()
    assert answers(command, f"u.svm --first-index {first}") == expected


def test_indices_that_training_never_saw_are_ignored_and_counted(command):
    dump("t.svm", X, Y, 1)
    command(FIT)
    expected = answers(command, "t.svm")
    dump("u.svm", np.c_[DENSE, np.zeros((300, 5)), Y == 0], Y, 1)
    assert answers(command, "u.svm") == expected
    assert "100 values have indices outside the model's 1 to 8: 14" in command.stderr
    dump("u.svm", np.c_[DENSE, np.ones((300, 20))], Y, 1)
    with pytest.raises(SystemExit, match="other features than training"):
        command("classify m.npz u.svm")


def test_a_stated_width_lets_the_model_take_archives(command):
    wide = sparse.csr_array(np.c_[DENSE, np.zeros((300, 4))])
    dump("t.svm", wide, Y, 0)
    sparse.save_npz("u.npz", wide)
    command(FIT)
    with pytest.raises(SystemExit, match=r"12 features, but the model takes 8\..*--width"):
        command("classify m.npz u.npz")
    with pytest.raises(SystemExit, match="--width is 7"):
        command(f"{FIT} --width 7")
    command(f"{FIT} --width 12")
    assert answers(command, "u.npz") == answers(command, "t.svm")


LINES = ["# é", "+1 qid:4 1:0.5 3:-1e-2 # a", "", "-1\tqid:4\t2:1 3:0 ", "3.0 qid:5", "qid:5 1:2"]


@pytest.mark.parametrize("name", ["t", "t.txt.gz", "T.SVM", "t.libsvm.gz"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_ways_to_write_a_libsvm_file(name, end, tmp_path):
    content = end.join(LINES).encode("utf-8-sig")
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    rows, _ = read_sparse_training(tmp_path / name, Reading(group="qid"))
    assert rows.columns.X.toarray().tolist() == [[0.5, 0, -0.01], [0, 1, 0], [0, 0, 0], [2, 0, 0]]
    assert rows.labels.tolist() == ["1", "-1", "3", ""]
    assert rows.numbers.tolist() == [2, 4, 5, 6]
    assert rows.groups.tolist() == ["4", "4", "5", "5"]
    with pytest.raises(InputError, match="A study does not take"):
        read_labelled([tmp_path / name], [], Reading("y"))


def test_rows_to_classify_need_no_label_and_no_value(command):
    dump("t.svm", X, Y, 1)
    command(FIT)
    rows = np.zeros((3, 8))
    rows[0, 1] = 5
    rows[2, 2] = -5
    expected = load("m.npz").predict(rows).astype(int).tolist()
    Path("u").write_text("2:5\n0\n1,2 3:-5\n")
    assert answers(command, "u") == expected
    assert command("classify m.npz u --probabilities").startswith("label,0,1,2\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 3:1 2:1", "line 3: .*sorted and unique"),
        ("1 2:1 2:1", "line 3: .*sorted and unique"),
        ("1 -2:1", "line 3: .*Invalid index"),
        ("1 2:", "line 3: a LIBSVM line"),
        ("1 2", "line 3: a LIBSVM line"),
        ("spam 2:1", "line 3: .*spam"),
        ("1 2:nan", "row 3 holds nan"),
        ("1 2:1e999", "row 3 holds inf"),
        ("1 4294967296:1", "line 3: an index is too large"),
        ("1,2 2:1", "several labels in row 3"),
        ("inf 2:1", "label is too large"),
    ],
)
def test_a_faulty_line_is_named(line, message, command):
    Path("t").write_text(f"# comment\n1 1:1\n{line}\n" + 20 * "0 2:1\n")
    with pytest.raises(SystemExit, match=message):
        command("fit t -o m.npz")


def test_a_table_with_times_is_not_taken_for_libsvm(command):
    table = pd.DataFrame({"y": Y, "time": np.array(["9:30", "12:15", "18:00"])[Y]})
    text = table.to_csv(index=False, sep="\t")
    assert command("fit t.csv --label y -o m.npz --categorical time --json", t=text)["error"] == 0
    dump("u.svm", X, Y, 0)
    with pytest.raises(SystemExit, match="a table with categories"):
        command("classify m.npz u.svm")


def test_a_line_of_whole_numbers_and_a_word_is_a_table(command):
    """Such a line is almost a list of labels, and a pattern that backtracks never refuses it."""
    rows, labels = blobs(90, 200, 3, distance=20)
    table = pd.DataFrame(rows).assign(y=labels)
    assert command("fit t.csv --label y -o m.npz --json", t=table.to_csv(index=False))["error"] == 0


def test_the_summary_names_lines_and_groups(command):
    labels = Y.copy()
    labels[::30] = (Y[::30] + 1) % 3
    dump_svmlight_file(X, labels, "t.svm", comment="made up", query_id=np.arange(300) // 10)
    summary = command(f"{FIT} --group qid --balanced --doubtful d.csv --json")
    assert summary["balanced_error"] < 0.1
    # Four lines of comments come first.
    assert set(pd.read_csv("d.csv")["row"][:8]) <= set(range(5, 305, 30))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr"])
def test_an_archive_gives_the_estimators_model(layout, command):
    sparse.save_npz("t.npz", X[:200].asformat(layout))
    sparse.save_npz("u.npz", sparse.csr_matrix(X[200:]).asformat(layout), compressed=False)
    np.save("t.npy", NAMES[:200])
    np.save("u.npy", NAMES[200:])
    summary = command(
        "fit t.npz --labels t.npy --test u.npz --test-labels u.npy -o m.npz --bits 32 --json"
    )
    estimator = CompactClassifier(bits=32).fit(X[:200], NAMES[:200])
    assert weights(load("m.npz")) == weights(estimator.model_)
    assert command("classify m.npz u.npz").splitlines() == estimator.predict(X[200:]).tolist()
    assert summary["error"] == np.mean(estimator.predict(X[200:]) != NAMES[200:])


def test_the_ways_to_give_an_archives_labels(command):
    sparse.save_npz("t.npz", X)
    np.savez("with_y.npz", **np.load("t.npz"), y=NAMES, who=np.arange(300) // 30)
    Path("y.txt").write_text("\r\n".join(NAMES) + "\r\n\r\n", encoding="utf-8-sig")
    table = pd.DataFrame({"text": "a, b", "class": NAMES, "who": np.arange(300) // 30})
    table.to_csv("y.csv", index=False)
    table.to_parquet("y.parquet")
    for options, groups in [
        ("t.npz --labels y.txt", None),
        ("t.npz --labels y.parquet --label class", None),
        ("t.npz --labels y.csv --label class --group who", table["who"]),
        ("with_y.npz --group who", table["who"]),
    ]:
        command(f"fit {options} -o m.npz --bits 32")
        estimator = CompactClassifier(bits=32).fit(X, NAMES, groups=groups)
        assert weights(load("m.npz")) == weights(estimator.model_), options
        assert load("m.npz").classes_.tolist() == ["007", "NA", "a b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("t.npz", "holds no labels. Give them with --labels"),
        ("t.npz --label y.npy", "with --labels"),
        ("t.npz --labels short.npy", "300 rows need one label each"),
        ("t.npz --labels y.csv", "If the first is a header"),
        ("t.npz --labels y.npy --test t.npz", "--test-labels"),
        ("t.npz --labels y.npy --test y.csv", "must be sparse too"),
        ("t.npz --labels y.npy --ignore 3", "no named columns"),
        ("t.npz --labels y.npy --group who", "no groups named 'who'"),
        ("t.npz --labels y.npy --width 9", "states its width"),
        ("t.npz --labels y.csv --label y --doubtful y.csv", "data files"),
        ("y.csv --labels y", "only for sparse data"),
        ("y.csv --label y --test t.npz", "training file is sparse too"),
        ("t.svm --first-index 1", "has the index 0"),
        ("t.svm --group who", "--group qid"),
        ("t.svm --group qid", "no groups named 'qid'"),
    ],
)
def test_options_that_do_not_fit_the_files(options, message, command):
    sparse.save_npz("t.npz", X)
    dump("t.svm", X, Y, 0)
    np.save("y.npy", Y)
    np.save("short.npy", Y[1:])
    with pytest.raises(SystemExit, match=message):
        command(f"fit {options} -o m.npz", y=pd.DataFrame({"y": Y}))


def archive(path, **changes):
    """By default, the rows (1, 0, 2) and (0, 3, 0)."""
    arrays = {"data": [1.0, 2, 3], "indices": [0, 2, 1], "indptr": [0, 2, 3]}
    np.savez(path, **{"format": "csr", "shape": (2, 3)} | arrays | changes)
    return path


@pytest.mark.parametrize(
    "layout",
    [
        {"indices": [2, 0, 2, 1], "indptr": [0, 3, 4]},
        {"format": "coo", "row": [0, 0, 0, 1], "col": [2, 0, 2, 1]},
    ],
)
def test_duplicates_add_up_as_in_scipy_but_cannot_overflow(layout, tmp_path):
    path = archive(tmp_path / "t.npz", data=np.uint8([200, 1, 100, 0]), **layout)
    found = read_sparse_training(path, Reading())[0].columns.X
    assert (found.data.tolist(), found.indices.tolist()) == ([1, 300], [0, 2])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"indices": [0, 3, 1]}, "damaged"),
        ({"indices": [0, -1, 1]}, "damaged"),
        ({"indptr": [0, 9, 3]}, "damaged"),
        ({"indptr": [0, 9, 0]}, "damaged"),
        ({"indptr": [0, 3]}, "damaged"),
        ({"format": "csc", "shape": (2, 2)}, "damaged"),
        ({"format": "coo"}, "damaged"),
        ({"format": "coo", "row": [0, 0, 2], "col": [0, 1, 2]}, "damaged"),
        ({"format": "lil"}, "damaged"),
        ({"format": 3}, "damaged"),
        ({"y": np.array(["a", None])}, "damaged"),
        ({"data": [1, np.nan, 3]}, "row 0 holds nan"),
        ({"data": [1j, 2, 3]}, "must hold numbers"),
        ({"data": [0, 0, 0]}, "only zeros"),
        ({"shape": (2, 2**31)}, "the limits are"),
        ({"format": "coo", "row": [0, 0, 1], "col": [0, 1, 2], "shape": (10**10, 3)}, "limits"),
    ],
)
def test_a_faulty_archive_is_refused(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_sparse_training(archive(tmp_path / "t.npz", **changes), Reading())


def test_files_that_are_cut_short_or_changed(command):
    dump("t.svm", X, Y, 0)
    command(FIT)
    Path("cut.svm.gz").write_bytes(gzip.compress(Path("t.svm").read_bytes())[:-200])
    sparse.save_npz("t.npz", X, compressed=False)
    content = bytearray(Path("t.npz").read_bytes())
    Path("cut.npz").write_bytes(content[:-200])
    content[len(content) // 2] ^= 1
    Path("changed.npz").write_bytes(content)
    Path("empty.svm").touch()
    for name in ("cut.svm.gz", "cut.npz", "changed.npz", "empty.svm"):
        with pytest.raises(SystemExit, match=f"onebit: {name}"):
            command(f"classify m.npz {name}")


def test_sparse_rows_are_copies_where_dense_ones_are():
    rng = np.random.default_rng(0)
    few_values = rng.integers(2, size=(300, 6)).astype(float)
    for rows, distinct in [(few_values, 300), (np.tile(DENSE[:100], (3, 1)), 100)]:
        found = copies(sparse.csr_array(rows), Y)
        assert found.tolist() == copies(rows, Y).tolist()
        assert len(set(found)) == distinct


def test_memory_does_not_follow_the_width(command):
    width = 2**28
    columns = np.sort(np.random.default_rng(0).choice(width, 8))
    wide = sparse.csr_array((X.data, columns[X.indices], X.indptr), shape=(300, width))
    dump("t.svm", wide, Y, 0)
    sparse.save_npz("u.npz", wide.tocoo())
    tracemalloc.start()
    summary = command(f"fit t.svm -o m.npz --first-index 0 --width {width} --json")
    from_archive = answers(command, "u.npz")
    from_text = answers(command, "t.svm")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < width / 4
    assert from_archive == from_text
    assert np.mean(from_text != Y) < 0.05
    assert len(str(summary)) < 3000
    with pytest.raises(SystemExit, match="takes sparse rows"):
        command("classify m.npz u.csv", u="text\nlost card\n")
