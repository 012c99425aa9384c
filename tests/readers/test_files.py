"""From a file's bytes to its cells."""

import csv
import gzip
import io
import re
import struct
import zipfile
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook
from openpyxl.chart import BarChart
from openpyxl.styles import Font

from onebit.errors import InputError
from onebit.features.encoding import Encoding
from onebit.readers import limits, text
from onebit.readers.delimited import read_delimited
from onebit.readers.files import read_further, read_training
from onebit.readers.parquet import read_parquet
from onebit.readers.reading import Reading
from onebit.readers.sheet import from_arrow
from onebit.readers.workbook import read_workbook
from support import write_idx

ROWS = [["a", "b", "y"], [1.5, 20, "u"], [-2, 0.125, "v"], [0.25, 7, "u"]]
X = [row[:2] for row in ROWS[1:]]
TABLE = pa.table({name: cells for name, *cells in zip(*ROWS, strict=True)})


@pytest.fixture
def xlsx(tmp_path):
    return tmp_path / "t.xlsx"


@pytest.fixture
def parquet(tmp_path):
    return tmp_path / "t.parquet"


@pytest.fixture
def plain(tmp_path):
    return tmp_path / "t.csv"


def read(path, **options):
    return read_training([path], Reading(**{"label": "y"} | options))


def classify(path, names):
    return read_further([path], Reading(), Encoding(names), names)


def as_csv(rows, delimiter=","):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(rows)
    return content.getvalue().encode()


def workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def edit_archive(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(re.search(old, content) for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(old, new, content))


def workbook_cells(path):
    sheet, _ = read_workbook(path, "y", {"y"}, lambda name: True, None)
    return sheet


# Names


@pytest.mark.parametrize("name", ["T.CSV.GZ", "t.csv.Gz", "t.txt.gzip"])
def test_gzip_by_any_spelling(name, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(as_csv(ROWS)))
    assert read(tmp_path / name).columns.X.tolist() == X


@pytest.mark.parametrize("name", ["t.parquet.gzip", "T.PARQUET.GZ", "t.pq.snappy", "t.parq"])
def test_parquet_by_any_name(name, tmp_path):
    pq.write_table(TABLE, tmp_path / name, compression="gzip")
    assert read(tmp_path / name).columns.X.tolist() == X


def test_idx_in_capitals(tmp_path):
    write_idx(tmp_path / "a-ubyte", np.arange(4).reshape(2, 2))
    packed = tmp_path / "A-UBYTE.GZ"
    packed.write_bytes(gzip.compress((tmp_path / "a-ubyte").read_bytes()))
    assert classify(packed, ["0", "1"]).columns.X.tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("name", ["t.xlsx.gz", "t.npy.GZ", "t.parquet.gz"])
def test_other_compressed_files_must_be_unpacked(name, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(b"\x93\xff" * 50))
    with pytest.raises(InputError, match=r"(?i)unpack it first"):
        read(tmp_path / name)


def test_names_match_in_either_unicode_form(plain):
    plain.write_bytes(as_csv([["e\u0301", "b", "a\u0300"], *ROWS[1:]]))
    for label in ("\u00e0", "a\u0300"):
        assert read(plain, label=label).columns.names == ["\u00e9", "b"]
    for name in ("\u00e9", "e\u0301"):
        assert classify(plain, [name, "b"]).columns.X.tolist() == X


# Parquet and Arrow's types


def test_a_flipped_bit_fails_its_checksum(parquet):
    pq.write_table(TABLE, parquet, compression="none", write_page_checksum=True)
    content = bytearray(parquet.read_bytes())
    content[content.index(struct.pack("<d", 1.5))] ^= 1
    parquet.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged.*checksum"):
        read(parquet)


def dictionary(values, indices="uint32"):
    return pa.DictionaryArray.from_arrays(pa.array([1, None, 0], indices), values)


CATEGORY = pa.dictionary(pa.int32(), pa.string())
SPELLINGS = {
    "view": (pa.array(["p", None], pa.string_view()), pa.string(), ["p", None]),
    "half": (pa.array(np.float16([0.5])), pa.float64(), [0.5]),
    "fixed": (pa.array([b"\xff"], pa.binary(1)), pa.binary(), [b"\xff"]),
    "binary view": (pa.array([b"\xff"], pa.binary_view()), pa.binary(), [b"\xff"]),
    "uuid": (pa.array([bytes(16), None], pa.uuid()), pa.string(), [str(UUID(int=0)), None]),
    "json": (pa.array(["{}"], pa.json_()), pa.string(), ["{}"]),
    "runs": (pa.RunEndEncodedArray.from_arrays([2], [7]), pa.int64(), [7, 7]),
    "decimal": (pa.array([Decimal("0.3"), None]), pa.float64(), [0.3, None]),
    "polars": (dictionary(pa.array(["p", "q"], pa.string_view())), CATEGORY, ["q", None, "p"]),
    "codes": (dictionary([3, 4], "uint8"), pa.dictionary(pa.int32(), pa.int64()), [4, None, 3]),
    "flags": (dictionary([True, False]), pa.bool_(), [False, None, True]),
    "cut": (pa.array(pd.cut([1, 3, 9], [0, 2, 4])), CATEGORY, ["(0, 2]", "(2, 4]", None]),
    "no chunks": (pa.chunked_array([], pa.string_view()), pa.string(), []),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_type_has_one_spelling(name):
    given, kind, values = SPELLINGS[name]
    [column] = from_arrow("t", pa.table({"c": given}), ()).columns
    assert column.type == kind
    assert column.to_pylist() == values


def test_periods_are_temporal():
    table = pa.table({"c": pa.array(pd.Series(pd.period_range("2020-01", periods=2, freq="M")))})
    assert pa.types.is_temporal(from_arrow("t", table, ()).columns[0].type)


def test_tensors_and_lists_of_halves_are_embeddings():
    values = np.float16([[1, 2], [3, 4]])
    for given in (pa.FixedShapeTensorArray.from_numpy_ndarray(values), pa.array(list(values))):
        sheet = from_arrow("t", pa.table({"c": given}), ())
        assert sheet.names == ["c[0]", "c[1]"]
        assert sheet.columns[1].equals(pa.chunked_array([[2.0, 4.0]]))


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([b"\xff\xfe"] * 3, pa.binary(2)),
        pa.array([{"p": "q", "r": ["s"]}] * 3),
        pa.array([[("p", "q")]] * 3, pa.map_(pa.string(), pa.string())),
        pa.array([[]] * 3, pa.list_(pa.float64())),
    ],
    ids=lambda cells: str(cells.type),
)
def test_cells_with_no_text_form_are_left_out(cells, parquet):
    pq.write_table(TABLE.append_column("k", cells), parquet)
    rows = read(parquet)
    assert rows.columns.X.tolist() == X
    assert any("'k'" in note.text for note in rows.notes)


def test_only_declared_categories_are_dictionaries(parquet):
    pq.write_table(TABLE.append_column("k", TABLE["y"].dictionary_encode()), parquet)
    kinds = [column.type for column in read_parquet(parquet, ()).columns]
    assert kinds[2:] == [pa.string(), CATEGORY]


# Workbooks


def test_the_first_visible_worksheet_is_read(xlsx):
    book = workbook(ROWS)
    book.active.title = "data"
    book.create_sheet("old", 0).sheet_state = "hidden"
    book.create_chartsheet("chart", 0).add_chart(BarChart())
    book.create_sheet("later")
    book.save(xlsx)
    rows = read(xlsx)
    assert rows.columns.X.tolist() == X
    assert [note.text.split("'")[1] for note in rows.notes] == ["chart", "old", "later"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            rb"schemas.openxmlformats.org/officeDocument/2006",
            b"purl.oclc.org/ooxml/officeDocument",
            "Strict Open XML",
        ),
        (rb"</sheetData>.*", b"", "damaged workbook"),
        (rb't="n"><v>20<', b't="s"><v>20<', "damaged workbook"),
        (rb'<row r="4"', b'<row r="4000000000"', "damaged workbook"),
        (rb'Target="/xl/worksheets/sheet1', b'Target="/xl/lost', "sheet 'Sheet' is missing"),
        (rb'state="visible"', b'state="hidden"', "no visible worksheet"),
    ],
)
def test_unreadable_workbooks_are_refused_with_the_reason(old, new, message, xlsx):
    workbook(ROWS).save(xlsx)
    edit_archive(xlsx, old, new)
    with pytest.raises(InputError, match=message):
        read(xlsx)


def test_another_format_is_no_workbook(xlsx):
    xlsx.write_bytes(as_csv(ROWS))
    with pytest.raises(InputError, match="not an xlsx workbook"):
        read(xlsx)


def test_cells_that_are_only_formatted_take_no_room(xlsx):
    book = workbook([["y"], [], *ROWS])
    for place in ("XFD3", "XFD1000000"):
        book.active[place].font = Font(bold=True)
    book.save(xlsx)
    sheet = workbook_cells(xlsx)
    assert sheet.names == ROWS[0]
    assert sheet.row_numbers.tolist() == [4, 5, 6]


def test_cells_keep_their_stored_values(xlsx):
    book = workbook([["p", "day", "span", "y"], [0.152, date(2020, 1, 2), timedelta(1.5), 7]])
    book.active["A2"].number_format = "0.0%"
    book.save(xlsx)
    cells = [column[0].as_py() for column in workbook_cells(xlsx).columns]
    assert cells == [0.152, "2020-01-02 00:00:00", timedelta(1.5), "7"]


@pytest.mark.parametrize(
    ("cell", "decimal", "value"), [(2.5, "comma", 2.5), ("2,5", None, 2.5), ("7", "comma", 7)]
)
def test_numeric_cells_have_no_decimal_mark(cell, decimal, value, xlsx):
    workbook([ROWS[0], [1.583, -1.583, "u"], [0.25, cell, "v"]]).save(xlsx)
    assert read(xlsx, decimal=decimal).columns.X.tolist() == [[1.583, -1.583], [0.25, value]]


def test_a_formula_needs_its_value_unless_its_column_is_unused(xlsx):
    workbook([*ROWS, [3.5, "=A5*2", "v"]]).save(xlsx)
    with pytest.raises(InputError, match="cell B5: the formula was saved without its value"):
        read(xlsx)
    with pytest.raises(InputError, match="cell B5"):
        classify(xlsx, ["a", "b"])
    assert read(xlsx, ignore=("b",)).columns.names == ["a"]
    assert classify(xlsx, ["a"]).columns.names == ["a"]


@pytest.mark.parametrize(
    ("saved", "value"),
    [(b'<c r="B5"><f>A5*2</f><v>7</v>', 7), (b'<c r="B5" t="str"><f>""</f><v></v>', None)],
)
def test_a_formula_gives_its_saved_value(saved, value, xlsx):
    workbook([*ROWS, [3.5, "=A5*2", "v"]]).save(xlsx)
    edit_archive(xlsx, rb'<c r="B5">.*?(?=</c>)', saved)
    assert workbook_cells(xlsx).columns[1].to_pylist() == [20, 0.125, 7, value]


def test_a_workbook_without_a_header(xlsx):
    workbook(ROWS[1:]).save(xlsx)
    rows = read(xlsx, label="-1", header=False)
    assert rows.columns.X.tolist() == X
    assert rows.layout == (3, 2)


# Quotes


@pytest.mark.parametrize(
    "rows",
    [
        [["t", "y"], ["lost card", "p"], ["Hello, I need help.\nThanks", "q"], ["where", "r"]],
        [["t", "y"], ["lost card", "p"], ["Dear team,\nplease help", "q"]],
        [["t", "y"], ["x", "p"], ["x", "p"], ["x", "q"], ["red,green\nblue", "q"]],
        [["t", "y"], ["x", "0"], ["x", "0"], ["x", "1"], ["paid 1,200\nthanks", "1"]],
        [["y", "t"], ["Ann", "x"], ["Bob", "Hello\nThanks, Bob"]],
        [["n", "t", "y"], ["1", "x", "p"], ["2", "Main St,Flat B\nLeeds,UK", "q"]],
    ],
)
def test_cells_of_several_lines_may_hold_delimiters(rows, plain):
    plain.write_bytes(as_csv(rows))
    sheet = read_delimited(plain, "y", None)
    assert [list(map(str, row)) for row in zip(*sheet.columns, strict=True)] == rows[1:]


@pytest.mark.parametrize(
    "content",
    [
        't,y\nx,p\n"lost card,q\nwhere",p\nhelp,q\n',
        't,y\nx,p\n"one,q\ntwo,q\nthree",p\nx,p\n',
        't,y\nx,p\nlost card,"q\nwhere is it,p"\n',
        'n,t,y\n1,x,p\n2,",q\n\n3,",p\n',
        'n, t, y\n1, x, p\n2," open, q\n3, end", p\n',
    ],
)
def test_rows_between_stray_quotes_are_not_lost(content, plain):
    plain.write_text(content)
    with pytest.raises(InputError, match="row 3: a quote opens"):
        read_delimited(plain, "y", {"y"})


# Headers


@pytest.mark.parametrize("names", [["a", "b"], ["0", "1"]])
def test_a_class_may_be_named_as_its_column(names, plain, xlsx):
    rows = [[*names, "u"], *ROWS[1:]]
    plain.write_bytes(as_csv(rows))
    workbook(rows).save(xlsx)
    for path in (plain, xlsx):
        assert read(path, label="u").labels.tolist() == ["u", "v", "u"]


@pytest.mark.parametrize("rows", [ROWS[1:], [["p", "r", "u"], ["p", "s", "v"], ["q", "r", "u"]]])
def test_a_record_is_not_taken_for_the_header(rows, plain):
    plain.write_bytes(as_csv(rows))
    with pytest.raises(InputError, match="seems to have no header"):
        read(plain, label="u")


@pytest.mark.parametrize("names", [["a", "b"], ["0", "1"], ["e\u0301 (m)", "two\nlines"]])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_repeated_header_is_refused_with_its_row(names, mark, plain):
    plain.write_bytes(2 * (mark + as_csv([[*names, "y"], *ROWS[1:]])))
    with pytest.raises(InputError, match="row 5: the header is repeated"):
        read(plain)
    with pytest.raises(InputError, match="row 5: the header is repeated"):
        classify(plain, names)


# Limits


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(("header", "row"), [("a,y", "1,u"), ("a y", "1 u"), ("y", "")])
def test_every_line_end_counts_once(header, row, end, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 7)
    path = tmp_path / "t.csv.gz"
    lines = [header, row or "u", *[row] * 19, ""]
    path.write_bytes(gzip.compress(end.join(lines).encode()))
    assert len(read_delimited(path, "y", None).row_numbers) == 20
    path.write_bytes(gzip.compress(end.join([*lines, ""]).encode()))
    with pytest.raises(InputError, match="the limit is 20 values"):
        read(path)


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "xlsx", "npz"])
def test_the_size_limit_holds_for_unpacked_bytes(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    path = tmp_path / f"t.{suffix}"
    frame = pd.DataFrame({"t": ["x" * 1000] * 200, "y": "u"})
    if suffix == "csv.gz":
        frame.to_csv(path)
    elif suffix == "parquet":
        frame.to_parquet(path)
    elif suffix == "xlsx":
        frame.to_excel(path)
    else:
        np.savez_compressed(path, X=np.zeros((200, 1)), y=frame["t"].tolist())
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(path)


def test_a_gzip_far_past_the_limit_is_refused_from_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_RATE_KNOWN_AFTER", 1)
    path = tmp_path / "t.csv.gz"
    megabyte = gzip.compress(b"1,u\n" * 250_000)
    path.write_bytes(gzip.compress(b"a,y\n") + megabyte * 20_000)
    with pytest.raises(InputError, match=r"would unpack to about \d+ GB"):
        read(path)


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([["x" * 1000]] * 200),
        pa.array([{"p": "x" * 1000}] * 200),
        pa.array([b"x" * 1000] * 200, pa.binary(1000)),
        pa.array(["x" * 1000] * 200).dictionary_encode(),
    ],
    ids=lambda cells: str(cells.type),
)
def test_parquet_is_measured_against_memory_before_it_is_decoded(cells, parquet, monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 100_000)
    pq.write_table(pa.table({"t": cells, "y": ["u"] * 200}), parquet, row_group_size=70)
    with pytest.raises(InputError, match=r"unpacks to more than .* memory"):
        read(parquet)


# One table, one meaning


def test_every_format_gives_the_same_bits_and_names(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 2)) * 10.0 ** rng.integers(-20, 20, (50, 2))
    names = ["e\u0301", " two\nlines", "y"]
    rows = [[*row, "uv"[i % 2]] for i, row in enumerate(values.tolist())]
    (tmp_path / "t.csv").write_bytes(as_csv([names, *rows]))
    (tmp_path / "t.tsv").write_bytes(as_csv([names, *rows], "\t"))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(as_csv([names, *rows], ";")))
    pd.DataFrame(rows, columns=names).to_parquet(tmp_path / "t.parquet")
    # openpyxl would round numbers to 16 digits, so they are saved as text and then retyped.
    workbook([names, *[list(map(str, row)) for row in rows]]).save(tmp_path / "t.xlsx")
    edit_archive(tmp_path / "t.xlsx", rb' t="inlineStr"><is><t>([-\d].*?)</t></is>', rb"><v>\1</v>")
    for path in tmp_path.iterdir():
        columns = read(path).columns
        assert columns.names == ["\u00e9", "two lines"], path
        assert columns.X.tolist() == values.tolist(), path
