import gzip
import struct

import numpy as np
import pandas as pd
import pytest

from onebit.datasets.classes import check_known, choose_classes
from onebit.errors import InputError
from onebit.pipeline.tables import write_csv
from onebit.readers.features import read_features
from onebit.readers.idx import read_idx
from onebit.readers.npz import read_npz
from onebit.readers.table import read_table
from support import write_idx

CLEAN = "a,b,y\n1.5,20,NA\n-2,3e2,007\n0.25,7,None\n4,8,3\n9,1,NA\n"
X = [[1.5, 20], [-2, 300], [0.25, 7], [4, 8], [9, 1]]
LABELS = ["NA", "007", "None", "3", "NA"]
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(y=LABELS)


def read(tmp_path, content, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, "y", **options)


def is_clean(rows):
    return (rows.X.tolist(), rows.features, rows.labels.tolist()) == (X, ["a", "b"], LABELS)


SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "blank rows": "\n" + CLEAN.replace("007\n", "007\n\n,,\n  \n") + "\n\n",
    "title": "Measurements, 2026\ny\n\n" + CLEAN,
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "saved index": FRAME.to_csv(),
    "index saved twice": FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "quoted": FRAME.to_csv(index=False, quoting=1),
}


@pytest.mark.parametrize("name", SAME)
def test_tables_as_people_save_them(name, tmp_path):
    assert is_clean(read(tmp_path, SAME[name]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",7,", ",,"), r"t\.csv, row 4, column 'b': the cell is empty"),
        ("title\n\n" + CLEAN.replace("0.25", " \n\nn/a"), r"row 8, column 'a'.*'n/a'"),
        (CLEAN.replace("0.25", "nan"), r"row 4, column 'a'"),
        (CLEAN.replace("0.25", "inf"), r"row 4, column 'a'"),
        (CLEAN.replace("None", ""), r"row 4, column 'y': the cell is empty"),
        (CLEAN.replace("None", "None,5"), "row 4: 4 fields, but the header has 3"),
        (CLEAN.replace("a,b", "a,a"), "2 columns named 'a'"),
        (CLEAN.replace("a,b", "a,"), "column 2 has values but no name"),
        (CLEAN.replace(",y", ",label"), "no column 'y'"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "one decimal mark"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (FRAME.reset_index(names="n").to_csv(index=False), "'n' numbers the rows"),
        (FRAME.assign(id=[7, 3, 90, 2, 1]).to_csv(index=False), "'id' numbers the rows"),
        ("a,b,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_bad_tables_are_refused_with_the_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_columns_are_matched_by_name(tmp_path):
    shuffled = FRAME.assign(note="x")[["y", "note", "b", "a"]].to_csv(index=False)
    assert is_clean(read(tmp_path, shuffled, features=["a", "b"]))
    assert read(tmp_path, shuffled, ignore=["note"]).features == ["b", "a"]
    with pytest.raises(InputError, match="no columns named 'c'"):
        read(tmp_path, shuffled, features=["a", "c"])


def test_parquet_drops_a_saved_index(tmp_path):
    FRAME.set_axis(pd.Index([5, 3, 9, 1, 2], name="key")).to_parquet(tmp_path / "t.parquet")
    assert is_clean(read_table(tmp_path / "t.parquet", "y"))


def test_npz_flattens_images_and_refuses_pickles(tmp_path):
    path, images = tmp_path / "a.npz", np.arange(24).reshape(2, 3, 4)
    np.savez(path, X=images, y=[3, 42])
    rows = read_npz(path)
    assert (rows.X.tolist(), rows.labels.tolist()) == (images.reshape(2, 12).tolist(), ["3", "42"])
    with pytest.raises(InputError, match="12 features, but the model takes 1"):
        read_features(path, ["a"])
    for arrays, message in [
        ({"X": images, "y": np.array(["a", "b"], dtype=object)}, "plain arrays"),
        ({"data": images}, "must hold X and y"),
        ({"X": images, "y": np.eye(2)}, "one label each"),
        ({"X": [[1, np.nan]], "y": [1]}, r"X\[0, 1\] is nan"),
    ]:
        np.savez(path, **arrays)
        with pytest.raises(InputError, match=message):
            read_npz(path)


def test_idx_packed_cut_short_and_too_large(tmp_path):
    plain, packed = tmp_path / "a-ubyte", tmp_path / "a-ubyte.gz"
    write_idx(plain, np.arange(12).reshape(2, 2, 3))
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert read_idx(packed).X.tolist() == np.arange(12).reshape(2, 6).tolist()
    plain.write_bytes(plain.read_bytes()[:-1])
    with pytest.raises(InputError, match="not a whole idx file"):
        read_idx(plain)
    plain.write_bytes(struct.pack(">HBB3I", 0, 8, 3, 10**8, 28, 28))
    with pytest.raises(InputError, match="the limit is"):
        read_idx(plain)


def test_unusable_classes_are_named():
    for labels, wanted, message in [
        ("aaa", None, "only one class, 'a'"),
        ("aabbc", None, "one row of class 'c'"),
        ("aabb", ["a", "z"], "no class 'z'"),
    ]:
        with pytest.raises(InputError, match=message):
            choose_classes(np.array(list(labels)), wanted, "f")
    with pytest.raises(InputError, match="the class 'c', which no training row has"):
        check_known(np.array(["a", "c"]), np.array(["a", "b"]), "f")


def test_users_text_is_no_formula_in_our_tables(tmp_path):
    write_csv(pd.DataFrame({"label": ["=1+1", "x"], "r": [-0.5, 1]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "label,r\n'=1+1,-0.5\nx,1.0\n"
