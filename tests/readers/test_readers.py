import gzip
import io
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest

from onebit.errors import InputError
from onebit.features.classes import check_known, choose_classes
from onebit.features.encoding import Encoding
from onebit.readers.files import read_further
from onebit.readers.idx import read_idx
from onebit.readers.labelled import read_labelled
from onebit.readers.npz import read_npz
from onebit.readers.reading import Reading
from onebit.report.tables import write_csv
from support import write_idx

CLEAN = "a,b,y\n1.5,20,NA\n-2,3e2,007\n0.25,7,None\n4,8,3\n9,1,NA\n"
X = [[1.5, 20], [-2, 300], [0.25, 7], [4, 8], [9, 1]]
LABELS = ["NA", "007", "None", "3", "NA"]
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(y=LABELS)


def read(tmp_path, content, name="t.csv", **options):
    if content is not None:
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labelled([tmp_path / name], [], Reading(**{"label": "y"} | options))


def labels_of(table):
    return table.classes[table.labels].tolist()


def is_clean(table):
    columns = table.columns
    return (columns.X.tolist(), columns.names, labels_of(table)) == (X, ["a", "b"], LABELS)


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
    "wrapped header": CLEAN.replace("a,b,y", '"a\n",b," y"'),
    "row numbers": FRAME.reset_index(names="n").to_csv(index=False),
    "ids": FRAME.assign(id=[7, 3, 90, 2, 1]).to_csv(index=False),
    "row names from R": FRAME.set_axis(list("vwxyz")).to_csv(sep="\t", index_label=False),
    "unlabelled rows": CLEAN + "1,2,\n3,4,nan\n",
}


@pytest.mark.parametrize("name", SAME)
def test_tables_as_people_save_them(name, tmp_path):
    assert is_clean(read(tmp_path, SAME[name]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\n\n" + CLEAN.replace("0.25", " \n\nlow"), r"t\.csv, row 8, column 'a'.*'low'"),
        (CLEAN.replace("0.25", "inf"), r"row 4, column 'a'"),
        (CLEAN.replace("0.25", "low").replace(",8,", ",8 kg,"), r"(?s)column 'a'.*column 'b'"),
        (CLEAN.replace("007", '"007'), "row 3: a quote opens"),
        (CLEAN.replace("007", '"007').replace("3\n", '3"\n'), "row 3: a quote opens"),
        ("a;y\n1.583;u\n700;v\n", "--decimal"),
        (CLEAN.replace("None", "None,5"), "row 4: 4 fields, but the header has 3"),
        (CLEAN.replace("a,b", "a,a"), "2 columns named 'a'"),
        (CLEAN.replace("a,b", "a,"), "column 2 has values but no name"),
        (CLEAN.replace(",y", ",label"), "no column 'y'"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "one decimal mark"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("a,b,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_bad_tables_are_refused_with_the_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_rows_in_equal_rows_out_or_the_file_is_refused(tmp_path):
    rng, outcomes = np.random.default_rng(0), []
    notes = ["x", "", '"p, q"', '"two\nlines"', '"say ""hi"""', '5" nail'] * 6 + ['"open', 'end"']
    for _ in range(400):
        delimiter, n = rng.choice(list(",;\t")), rng.integers(3, 12)
        order, ends = rng.permutation(3), rng.choice(["\n", "\r\n", "\r"], rng.integers(1, 3))
        records = [["a", "note", "y"]]
        for row in range(n):
            records += [[str(row + 0.5), rng.choice(notes), "uv"[row % 2]]]
            records += [["", "", ""], []][: rng.integers(-6, 3).clip(0)]
        text = "".join(
            delimiter.join(record and np.array(record)[order]) + rng.choice(ends)
            for record in records
        )
        try:
            table = read(tmp_path, text, ignore=("note",))
        except InputError:
            assert '"open' in text
            outcomes.append("refused")
        else:
            assert table.columns.X.ravel().tolist() == list(np.arange(n) + 0.5), text
            outcomes.append("read")
    assert outcomes.count("read") > 300
    assert outcomes.count("refused") > 30


def test_thousands_follow_the_decimal_mark(tmp_path):
    for text, options in [
        ("a;b;y\n1.583;2,5;u\n700;1;v\n", {}),
        ('a,b,y\n"1,583",2.5,u\n700,1,v\n', {}),
        ("a;y\n1.583;u\n700;v\n", {"decimal": "comma"}),
    ]:
        assert read(tmp_path, text, **options).columns.X[:, 0].tolist() == [1583, 700]


def test_only_whole_numbers_are_merged_into_one_class(tmp_path):
    names = ["1", "1.0", "1.10", "1.1", "007", "7"]
    table = read(tmp_path, "a,y\n" + "".join(f"0.5,{name}\n" for name in names))
    assert labels_of(table) == ["1", "1", *names[2:]]


def test_an_accent_is_the_same_in_either_unicode_form(tmp_path):
    table = read(tmp_path, "site,y\n\u00e9,\u00e9\ne\u0301,e\u0301\nb,b\n")
    assert table.columns.levels["site"] == table.classes.tolist() == ["b", "é"]


def test_a_missing_header_is_refused_and_can_be_declared(tmp_path):
    text = "0.5,1.5,2\n1.5,0.5,1\n2.5,?,2\n"
    with pytest.raises(InputError, match="--no-header"):
        read(tmp_path, text, label="2")
    assert labels_of(read(tmp_path, text, label="2", header=False)) == ["2", "1", "2"]


def test_encodings_are_fitted_to_the_given_rows_alone(tmp_path):
    table = read(tmp_path, "a,site,y\n1,n,u\n,s,v\n4,n,u\n100,far,v\n")
    encoding = table.encoding(np.arange(3))
    assert encoding.features == ["a", "site=n", "site=s"]
    expected = [[1, 1, 0, 0], [2.5, 0, 1, 1], [4, 1, 0, 0], [100, 0, 0, 0]]
    assert encoding.apply(table.columns).tolist() == expected


def test_columns_are_matched_by_name(tmp_path):
    shuffled = FRAME.assign(note="x")[["y", "note", "b", "a"]].to_csv(index=False)
    assert read(tmp_path, shuffled, ignore=("note",)).columns.names == ["b", "a"]
    path = [tmp_path / "t.csv"]
    assert read_further(path, Reading(), Encoding(["a", "b"]), ["a", "b"]).columns.X.tolist() == X
    with pytest.raises(InputError, match="no columns named 'c'"):
        read_further(path, Reading(), Encoding(["a", "c"]), ["a", "c"])


def test_other_formats(tmp_path):
    FRAME.set_axis(pd.Index([5, 3, 9, 1, 2], name="key")).to_parquet(tmp_path / "t.parquet")
    FRAME.to_excel(tmp_path / "t.xlsx")
    FRAME.to_csv(tmp_path / "t.csv.gz")
    assert all(is_clean(read(tmp_path, None, f"t.{end}")) for end in ("parquet", "xlsx", "csv.gz"))
    pd.DataFrame({"vector": X, "y": LABELS}).to_parquet(tmp_path / "e.parquet")
    assert read(tmp_path, None, "e.parquet").columns.X.tolist() == X
    np.save(tmp_path / "t.npy", np.c_[X, [0, 1, 0, 1, 1]])
    assert read(tmp_path, None, "t.npy", label="2").columns.X.tolist() == X
    with pytest.raises(InputError, match="not a list"):
        read(tmp_path, None, "e.parquet", label="vector", categorical=("y",))
    with pytest.raises(InputError, match="arff files are not read"):
        read(tmp_path, "@relation a", "t.arff")


def test_an_archive_that_declares_more_than_it_holds_is_refused(tmp_path):
    header = {"shape": (10**6, 999), "fortran_order": False, "descr": "<f8"}
    np.lib.format.write_array_header_1_0(start := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", start.getvalue())
        archive.writestr("y.npy", start.getvalue())
    with pytest.raises(InputError, match="holds fewer values"):
        read_npz(tmp_path / "a.npz")


def test_npz_flattens_images_and_refuses_pickles(tmp_path):
    path, images = tmp_path / "a.npz", np.arange(24).reshape(2, 3, 4)
    np.savez(path, X=images, y=[3, 42])
    rows = read_npz(path)
    assert rows.columns.X.tolist() == images.reshape(2, 12).tolist()
    assert rows.labels.tolist() == ["3", "42"]
    with pytest.raises(InputError, match="12 features, but the model takes 1"):
        read_further([path], Reading(), Encoding(["a"]), ["a"])
    for arrays, message in [
        ({"X": images, "y": np.array(["a", "b"], dtype=object)}, "plain arrays"),
        ({"data": images}, "must hold X and y"),
        ({"X": images, "y": np.eye(2)}, "one label each"),
        ({"X": [[1, np.inf]], "y": [1]}, r"X\[0, 1\] is inf"),
    ]:
        np.savez(path, **arrays)
        with pytest.raises(InputError, match=message):
            read_npz(path)


def test_idx_packed_cut_short_and_too_large(tmp_path):
    plain, packed = tmp_path / "a-ubyte", tmp_path / "a-ubyte.gz"
    write_idx(plain, np.arange(12).reshape(2, 2, 3))
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert read_idx(packed).columns.X.tolist() == np.arange(12).reshape(2, 6).tolist()
    plain.write_bytes(plain.read_bytes()[:-1])
    with pytest.raises(InputError, match="not a whole idx file"):
        read_idx(plain)
    plain.write_bytes(struct.pack(">HBB3I", 0, 8, 3, 10**8, 28, 28))
    with pytest.raises(InputError, match="the limit is"):
        read_idx(plain)


def test_unusable_classes_are_named():
    for labels, wanted, message in [
        ("aaa", None, "only one class, 'a'"),
        ("aabb", ["a", "z"], "no class 'z'"),
    ]:
        with pytest.raises(InputError, match=message):
            choose_classes(np.array(list(labels)), wanted, "f")
    with pytest.raises(InputError, match="the class 'c', which no training row has"):
        check_known(np.array(["a", "c"]), np.array(["a", "b"]), "f")


def test_users_text_is_no_formula_in_our_tables(tmp_path):
    write_csv(pd.DataFrame({"label": ["=1+1", "x"], "r": [-0.5, 1]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "label,r\n'=1+1,-0.5\nx,1.0\n"
