"""A model of wide rows gives the same answers from its file, its two C headers and ONNX."""

import re
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from emulators import missing, on_avr, on_m0
from exports import header_bytes, in_c, in_integer_c, in_onnx
from onebit.classifier import CompactClassifier, IntegerModel, load
from onebit.classifier.export.c_header import c_header, integer_header
from onebit.classifier.export.onnx_file import onnx_file
from onebit.classifier.packing import pack_positions, unpack_positions
from onebit.errors import InputError
from sparse_rows import documents, in_sparse_c
from support import ROOT, code_blocks, onebit

# Between them they have each type of index, one block and many, and positions beyond 32 bits.
CASES = {
    "floats": (5, 2**20, 32, 400),
    "eight bits": (5, 2**20, 8, 400),
    "four bits, two classes": (2, 12_000, 4, 400),
    "two bits": (3, 2**28, 2, 100),
    "one bit": (3, 2**32 - 1, 1, 100),
    "one weight": (2, 12_000, 8, 1),
}
ON_A_CHIP = """#include "m.h"
void run(const INPUT *x, int32_t *out) {
    uint32_t indices[16];
    for (int i = 0; i < x[0]; i++) indices[i] = (uint32_t)x[1 + i] << 15 | (uint32_t)x[17 + i];
    m_scores_sparse(indices, x + 33, x[0], out);
}
"""


@cache
def fitted(case):
    k, width, bits, nonzeros = CASES[case]
    X, y = documents(300, k, width)
    X.data /= 7
    return CompactClassifier(bits=bits, nonzeros=nonzeros).fit(X, y).model_, X


@pytest.mark.parametrize("seed", range(20))
def test_positions_come_back_and_take_at_most_four_bytes_each(seed):
    rng = np.random.default_rng(seed)
    size = int(2 ** rng.uniform(10, 36))
    positions = np.unique([0, size - 1, *rng.integers(size, size=int(2 ** rng.uniform(0, 12)))])
    arrays = pack_positions(positions, size)
    assert np.array_equal(unpack_positions(**arrays, size=size), positions)
    assert sum(array.nbytes for array in arrays.values()) <= 4 * len(positions) + 34


def test_the_cases_cover_the_layouts():
    tables = [fitted(case)[0].tables for case in CASES]
    assert {each["indices"].itemsize for each in tables} == {1, 2, 4}
    assert {len(each["blocks"]) == 2 for each in tables} == {True, False}


@pytest.mark.parametrize("case", CASES)
def test_the_file_and_both_headers_agree(case, tmp_path):
    model, X = fitted(case)
    model.save(tmp_path / "m.npz")
    scores = load(tmp_path / "m.npz").scores(X)
    assert scores.std(axis=0)[-1] > 0.01
    documented = {}
    exec(code_blocks("docs/model-format.md", "python")[1], documented)
    stored = np.load(tmp_path / "m.npz")
    by_hand = [documented["sparse_scores"](stored, X[[i]].indices, X[[i]].data) for i in range(40)]
    assert by_hand == pytest.approx(scores[:40, -model.shape[1] :], abs=1e-4)

    header = tmp_path / "m.h"
    header.write_text(c_header(model, "m"))
    assert header_bytes(header) == model.nbytes_
    assert header.stat().st_size < 20_000
    in_floats, answers = in_sparse_c(header, X.astype(np.float32))
    assert in_floats == pytest.approx(scores, abs=1e-4)
    assert np.array_equal(answers, in_floats.argmax(axis=1))

    integer = IntegerModel(model)
    header.write_text(integer_header(integer, "m"))
    Q = integer.quantise(X)
    assert integer.scores(Q) * integer.score_step == pytest.approx(scores, abs=0.01)
    # The worst rows for each class's sum.
    worst = np.where(np.vstack([model.weights.T, -model.weights.T]) > 0, 32767, -32768)
    starts = len(model.used) * np.arange(len(worst) + 1)
    parts = (worst.ravel().astype(np.int16), np.tile(model.used, len(worst)), starts)
    Q = sparse.vstack([Q, sparse.csr_array(parts, (len(worst), X.shape[1]))], "csr")
    assert np.array_equal(in_sparse_c(header, Q)[0], integer.scores(Q))
    code = re.sub(r'/\*.*?\*/|"[^"]*"|^#[^\n]*', "", header.read_text(), flags=re.S | re.M)
    assert not re.search(r"[/%]|float|double", code)


def test_whole_rows_are_taken_too(tmp_path):
    model, X = fitted("four bits, two classes")
    rows = X[:60].toarray()
    (tmp_path / "m.h").write_text(c_header(model, "m"))
    assert np.array_equal(in_c(tmp_path / "m.h", rows, model.classes_), model.predict(X[:60]))
    _, probabilities = in_onnx(onnx_file(model), rows)
    assert probabilities == pytest.approx(model.predict_proba(X[:60]), abs=1e-4)
    assert len(onnx_file(model)) < 12_000  # less than a byte for each feature
    integer = IntegerModel(model)
    (tmp_path / "m.h").write_text(integer_header(integer, "m"))
    scores, _ = in_integer_c(tmp_path / "m.h", integer.quantise(rows))
    assert np.array_equal(scores, integer.scores(integer.quantise(X[:60])))


def test_random_features_of_wide_rows_export_as_whole_rows(tmp_path):
    X, y = documents(200, 3, 12_000)
    model = CompactClassifier(random_features=30, bits=8).fit(X, y).model_
    model.save(tmp_path / "m.npz")
    rows = X[:30].toarray()
    (tmp_path / "m.h").write_text(c_header(load(tmp_path / "m.npz"), "m"))
    assert np.array_equal(in_c(tmp_path / "m.h", rows, model.classes_), model.predict(X[:30]))
    assert np.mean(IntegerModel(model).predict(X) == model.predict(X)) > 0.97


def test_the_header_refuses_indices_out_of_order_or_range_and_values_that_are_not_finite(tmp_path):
    model, _ = fitted("eight bits")
    a, b = model.used[:2]
    unused = np.setdiff1d(np.arange(9), model.used)[0]
    rows = [[b, a], [a, a], [a, 2**20], [a, b], [unused], []]
    values = np.float32([1, 1, 1, 1, 1, 1, np.nan, 1, np.nan])
    starts = np.cumsum([0, *map(len, rows)])
    bad = sparse.csr_array((values, np.concatenate(rows).astype(int), starts), (6, 2**21))
    (tmp_path / "m.h").write_text(c_header(model, "m"))
    _, answers = in_sparse_c(tmp_path / "m.h", bad)
    likeliest = model.arrays["bias"].argmax()
    assert answers.tolist() == [-1, -1, -1, -1, likeliest, likeliest]


@pytest.mark.skipif(
    bool(missing("arm-none-eabi-gcc", "avr-gcc", "simavr")), reason="needs the chips' compilers"
)
@pytest.mark.parametrize("case", ["eight bits", "two bits"])
def test_on_both_chips(case, tmp_path):
    model, X = fitted(case)
    integer = IntegerModel(model)
    (tmp_path / "m.h").write_text(integer_header(integer, "m"))
    Q = integer.quantise(X[:4])
    rows = np.zeros((4, 49), np.int16)
    for i, row in enumerate(rows):
        entries = Q[[i]]
        row[0] = entries.nnz
        parts = (entries.indices >> 15, entries.indices & 32767, entries.data)
        row[1:].reshape(3, 16)[:, : entries.nnz] = parts
    k = len(model.classes_)
    m0 = on_m0(tmp_path, ON_A_CHIP, rows, k, counted=4)
    assert np.array_equal(m0.outputs, integer.scores(Q))
    assert m0.flash < model.nbytes_ + 500
    assert m0.work.max() < 3000
    assert np.array_equal(on_avr(tmp_path, ON_A_CHIP, rows, k).outputs, integer.scores(Q))


def test_the_command_says_how_to_convert_the_values(tmp_path):
    model, _ = fitted("eight bits")
    model.save(tmp_path / "m.npz")
    said = onebit("export", "m.npz", "m.h", "--integer", cwd=tmp_path).stdout
    step = IntegerModel(model).steps[0]
    assert f"divide them by {step}" in said
    assert f"#define m_STEP {step}" in (tmp_path / "m.h").read_text()
    assert int(re.search(r"answer for ([\d,]+) of 2,000", said)[1].replace(",", "")) > 1990


def test_features_in_unlike_units_cannot_share_integers():
    X, y = documents(200, 2)
    X = sparse.hstack([X / 7, 1e4 * (y[:, None] + 0.1)], "csr")
    with pytest.raises(InputError, match=r"Feature 1048576 reaches .* MaxAbsScaler"):
        IntegerModel(CompactClassifier(bits=32).fit(X, y).model_)


def test_damaged_positions_are_refused(tmp_path):
    arrays = fitted("eight bits")[0].arrays
    for name, damaged in [
        ("blocks", arrays["blocks"][:-1]),
        ("blocks", arrays["blocks"][::-1]),
        ("indices", arrays["indices"][::-1]),
        ("feature_count", np.array(2**19)),
    ]:
        np.savez(tmp_path / "m.npz", **arrays | {name: damaged})
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / "m.npz")


def test_the_stored_sample_of_format_3_gives_its_answers():
    folder = ROOT / "tests/released/v3_wide"
    model = load(folder / "model.npz")
    wanted = np.loadtxt(folder / "scores.csv", delimiter=",")
    assert model.scores(sparse.load_npz(folder / "rows.npz")) == pytest.approx(wanted)
