"""The integer header gives Python's exact answers, which are close to the model's."""

import doctest
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from exports import in_integer_c
from onebit.classifier import CompactClassifier, IntegerModel, load
from onebit.classifier.comparison import compare
from onebit.classifier.export.agreement import Agreement
from onebit.classifier.export.c_header import c_header, integer_header
from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.classifier.ranges import Ranges
from onebit.common.sizes import Budget
from onebit.errors import InputError
from random_models import LAYOUTS, UNITS, extreme_rows, random_model
from random_tables import Population
from support import ROOT, blobs, code_blocks

RELEASED = ROOT / "tests" / "released"
PAGE = "docs/microcontrollers.md"
CLOSE = 0.01  # in a score, which changes the odds of a class by 1%


def check_exact(integer, X, folder):
    Q = np.vstack([integer.quantise(X), extreme_rows(integer)])
    (folder / "m.h").write_text(integer_header(integer, "m"))
    scores, answers = in_integer_c(folder / "m.h", Q)
    assert np.array_equal(scores, integer.scores(Q))
    assert np.array_equal(answers, scores.argmax(axis=1))


def check_close(integer, X):
    wanted = integer.model.scores(integer.model.encode(X))
    scores = integer.scores(integer.quantise(X)) * integer.score_step
    assert scores == pytest.approx(wanted, abs=CLOSE)


def code_of(header):
    """Without its comments, its texts, and the lines of the preprocessor."""
    return re.sub(r'/\*.*?\*/|"[^"]*"|^#(\\\n|[^\n])*', "", header, flags=re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_c_gives_pythons_scores_and_no_input_overflows(layout, tmp_path):
    model, X = random_model(**LAYOUTS[layout])
    integer = IntegerModel(model)
    check_exact(integer, X, tmp_path)
    check_close(integer, X)
    assert len(set(integer.predict(X))) == len(model.classes_)
    assert not re.search(
        r"[/%]|float|double|int64|long|\d\.", code_of(integer_header(integer, "m"))
    )
    assert not re.search(r"[/%]", code_of(c_header(model, "m")))


def test_the_sanitiser_would_see_an_overflow(tmp_path):
    model, X = random_model(levels=255)
    integer = IntegerModel(model)
    integer.tables = replace(integer.tables, input_limit=2**30)
    with pytest.raises(subprocess.CalledProcessError):
        check_exact(integer, X, tmp_path)


@pytest.mark.parametrize("seed", range(60))
def test_any_model_stays_close_and_within_32_bits(seed):
    rng = np.random.default_rng(seed)
    model, X = random_model(
        levels=int(rng.choice([0, 2, 3, 4, 15, 255])),
        d=int(rng.integers(6, 120)),
        k=int(rng.integers(2, 9)),
        hidden=int(rng.choice([0, 0, 30, 500])),
        kept=rng.choice([1, 0.4]),
        gaps=seed % 3 == 0,
        units=tuple(rng.choice(list(UNITS), rng.integers(2, 5), replace=False)),
        seed=seed,
    )
    integer = IntegerModel(model)
    check_close(integer, X)
    # The worst case for any input: every value saturates, with its weight's sign.
    tables = integer.tables
    sums = tables.limit * np.abs(tables.weights).sum(axis=0)
    if not tables.levels:
        sums = sums // 2**15 + np.count_nonzero(tables.weights, axis=0)
    assert np.all(sums + np.abs(tables.arrays["bias"].astype(int)) < 2**31)
    assert not model.hidden or 3 * len(model.used) * tables.input_limit + 2**15 + 2**27 < 2**31


def test_values_well_beyond_the_training_range_do_not_saturate():
    model, X = random_model(levels=15, units=("pixel", "flag", "plain", "count"))
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    check_close(IntegerModel(model), np.rint(middle + 3.9 * (X - middle)).clip(X.min() - 1))


@pytest.mark.parametrize("seed", range(2))
def test_a_table_with_gaps_categories_and_far_offsets(seed, command, tmp_path):
    population = Population(seed)
    fresh = population.rows(200)
    command("fit t.csv --label y --categorical code --bits 4 -o m.npz", t=population.rows(150))
    printed = command("export m.npz m.h --integer --data u.csv", u=fresh)
    model = load("m.npz")
    integer = IntegerModel(model)
    assert Path("m.h").read_text() == integer_header(integer, "m")
    same = np.sum(integer.predict(fresh) == model.predict(fresh))
    assert same >= 198
    assert f"the model's answer for {same} of 200 rows of u.csv" in printed
    assert "of 2,000 random rows" in command("export m.npz m.h --integer")
    check_close(integer, fresh)
    check_exact(integer, fresh, tmp_path)


@pytest.mark.parametrize(
    "folder", sorted(path.parent.name for path in RELEASED.glob("*/labels.csv"))
)
def test_released_models_export_with_rows_for_their_ranges(folder, tmp_path):
    table = pd.read_csv(RELEASED / folder / "labels.csv")
    for path in (RELEASED / folder).glob("*.npz"):
        integer = IntegerModel(load(path), table)
        assert integer.predict(table).tolist() == table[path.stem].tolist(), path.stem
        if path.stem in ("one_bit", "random_features"):
            check_exact(integer, table, tmp_path)


@pytest.mark.parametrize("name", ["compact", "one_bit", "random_features"])
def test_format_3_stores_the_ranges(name):
    table = pd.read_csv(RELEASED / "v3" / "labels.csv")
    integer = IntegerModel(load(RELEASED / "v3" / f"{name}.npz"))
    assert integer.predict(table).tolist() == table[name].tolist()


def test_each_model_of_a_study_stores_the_ranges():
    X, y = blobs(90, 6, 3)
    # With one unit for all features, the one-bit model has weights for a constant one too.
    X[:, 2] = 0.37
    for entry in compare(Fit(X, y, np.arange(3), scale=False), Budget())[0]:
        check_close(IntegerModel(entry.model), X)


def test_the_example_of_the_docs(command):
    shutil.copytree(ROOT / "config", "config")
    for line in code_blocks(PAGE, "sh")[0].splitlines():
        command(line.removeprefix("uv run onebit "))
    done = doctest.testfile(str(ROOT / PAGE), module_relative=False)
    assert done.attempted > done.failed == 0

    main = """#include <stdio.h>
    int main(void) {
        float row[flowers_feature_count];
        while (fread(row, sizeof row, 1, stdin)) puts(flowers_classes[classify(row)]);
    }"""
    Path("main.c").write_text(code_blocks(PAGE, "c")[0] + main)
    subprocess.run(["gcc", "main.c", "-lm"], check=True)
    model = load("flowers.npz")
    table = pd.read_csv("config/examples/flowers.csv")
    rows = model.encode(table).astype(np.float32)
    printed = subprocess.check_output(["./a.out"], input=rows.tobytes())
    assert printed.decode().splitlines() == IntegerModel(model).predict(rows).tolist()


def test_the_command_refuses_what_it_cannot_do(command):
    old = RELEASED / "v2" / "one_bit.npz"
    data = f"--data {old.with_name('labels.csv')}"
    Path("mine.h").write_text("/* Mine. */")
    for line, message in {
        "m.h --integer": "does not store its features' ranges.*--data TABLE",
        f"m.onnx --integer {data}": "must end in .h",
        f"m.h {data}": "only for --integer",
        f"mine.h --integer {data}": "is no C header that onebit wrote",
    }.items():
        with pytest.raises(SystemExit, match=message):
            command(f"export {old} {line}")
    assert [path.name for path in Path().iterdir()] == ["mine.h"]
    assert "40 of 40 rows" in command(f"export {old} m.h --integer {data}")


def test_whole_features_are_passed_as_they_are_and_the_header_lists_the_others():
    X, y = blobs(200, 4, 3)
    frame = pd.DataFrame({"whole": np.rint(1000 * X[:, 0]), "large": np.rint(1e6 * X[:, 1])})
    frame["wild"] = np.append(1e12, X[1:, 2])
    # Its median is no whole number.
    frame["gappy"] = np.where(np.arange(200) < 100, np.arange(200) * 37 % 50, np.nan)
    integer = IntegerModel(CompactClassifier(bits=32).fit(frame, y).model_)
    Q = integer.quantise(frame)
    assert np.array_equal(Q[:, 0], frame["whole"])
    assert np.array_equal(Q[:, 3], frame["gappy"].fillna(-32768))
    assert len(np.unique(Q[:, 2])) > 150

    header = integer_header(integer, "m")
    offsets, steps = (
        np.array(
            re.search(rf"#define m_{key} {{ \\(.*?)\\", header, re.DOTALL)[1].split(","), float
        )
        for key in ("OFFSETS", "STEPS")
    )
    by_hand = np.rint((frame.to_numpy() - offsets) / steps)
    assert np.array_equal(Q[1:100], by_hand[1:100])


def test_sparse_rows_have_the_ranges_of_dense_ones():
    model, X = random_model(levels=2)
    X[::2] = 0
    of_dense = Ranges.of_rows(model, X)
    of_sparse = Ranges.of_rows(model, sparse.csr_array(X))
    assert 0 < of_dense.whole.sum() < len(of_dense.whole)
    for name in ("low", "high", "whole"):
        assert np.array_equal(getattr(of_dense, name), getattr(of_sparse, name))


def test_a_model_with_no_weights_answers_by_its_biases(tmp_path):
    model, X = random_model(levels=0, kept=0)
    model = Model(model.arrays | {"bias": np.float32([0, 1, 3, 2])})
    integer = IntegerModel(model)
    assert set(integer.predict(X)) == {"class 2"}
    check_exact(integer, X, tmp_path)


def test_the_agreement_counts_answers_that_differ():
    model, X = random_model(levels=2, units=("flag",))
    integer = IntegerModel(model)
    # Fractions of a whole feature are lost.
    X = X + np.random.default_rng(0).uniform(-0.4, 0.4, X.shape)
    agreement = Agreement.on(integer, X)
    assert agreement.same == np.sum(model.predict(np.rint(X)) == model.predict(X)) < 290
    lost = np.abs(model.scores(np.rint(X)) - model.scores(X)).max()
    assert agreement.largest_difference == pytest.approx(lost, abs=CLOSE)


def test_bad_input_is_refused():
    model, X = random_model(levels=2)
    integer = IntegerModel(model)
    for Q in (X, np.full((1, 11), 40_000), np.zeros((1, 3), int)):
        with pytest.raises(InputError, match="integers within 16 bits"):
            integer.scores(Q)
    with pytest.raises(InputError, match="NaN"):
        integer.predict(X * np.nan)
    with pytest.raises(InputError, match="damaged"):
        IntegerModel(Model(model.arrays | {"ranges": model.arrays["ranges"][:, 1:]}))
