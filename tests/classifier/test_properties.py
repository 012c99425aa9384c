"""What must hold for every table: one answer, one meaning, and a figure that is true."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from exports import header_bytes, in_c, in_onnx
from onebit.classifier import CompactClassifier, load
from onebit.classifier.comparison import compare
from onebit.classifier.fitting import Fit
from onebit.common.sizes import Budget
from onebit.readers.labelled import read_labelled
from onebit.readers.reading import Reading
from random_cases import KINDS, draw
from random_tables import Population, features_of
from support import code_blocks

FIT = "fit t.csv --label y --categorical code -o m.npz"
SIZES = [
    {},
    *({"bits": bits} for bits in (1, "ternary", 2, 4, 8, 32)),
    {"nonzeros": 4},
    {"nonzeros": 8, "bits": 4},
    {"max_bytes": 150},
    {"random_features": 40, "bits": 1},
    {"random_features": 40, "bits": 32},
]
NEAR_TIE = 2e-3


def prepared(table):
    table.to_csv("t.csv", index=False)
    read = read_labelled([Path("t.csv")], [], Reading("y", categorical=("code",)))
    encoding = read.encoding(np.arange(len(table)))
    return Fit(encoding.apply(read.columns), read.labels, read.classes, encoding)


def check_one_answer(command, model, fresh):
    model.save("m.npz")
    model = load("m.npz")
    X = features_of(fresh, model)
    scores = model.scores(model.encode(fresh))
    second, first = np.sort(scores)[:, -2:].T
    clear = first - second > NEAR_TIE
    assert clear.mean() > 0.9
    command("export m.npz m.h")
    command("export m.npz m.onnx")
    answers = {
        "array": model.predict(X),
        "classify": np.array(command("classify m.npz u.csv", u=fresh).splitlines()),
        "ONNX": np.append(model.classes_, "none")[in_onnx(Path("m.onnx").read_bytes(), X)[0]],
    }
    header = Path("m.h").absolute()
    for flag in ("-O0", "-Ofast"):
        answers[flag] = np.append(model.classes_, "none")[in_c(header, X, model.classes_, flag)]
    for name, labels in answers.items():
        assert np.sum((labels != model.predict(fresh))[clear]) == 0, name
    assert header_bytes(header) == model.nbytes_
    documented = {}
    if model.kind == "compact":
        exec(code_blocks("docs/model-format.md", "python")[0], documented)
        stored = scores[:, -model.shape[1] :]
        assert documented["scores"](np.load("m.npz"), X) == pytest.approx(stored, abs=1e-3)
    else:
        exec(code_blocks("docs/own-data.md", "python")[0], documented)
        no_gaps = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
        assert np.mean(documented["classify"]("m.npz", no_gaps) == model.predict(no_gaps)) > 0.99


@pytest.mark.parametrize("seed", range(2 * len(SIZES)))
def test_one_model_gives_one_answer(seed, command):
    population = Population(seed)
    budget = Budget(**SIZES[seed % len(SIZES)])
    model = prepared(population.rows(250)).choose(budget).model
    assert model.nbytes_ <= (budget.max_bytes or np.inf)
    check_one_answer(command, model, population.rows(400))


@pytest.mark.parametrize("seed", range(100, 103))
def test_each_model_of_a_study_gives_one_answer(seed, command):
    population = Population(seed)
    fit = prepared(population.rows(250))
    fresh = population.rows(400)
    for entry in compare(fit, Budget())[0]:
        check_one_answer(command, entry.model, fresh)
        compact = fit.packed(fit.linear, entry.candidate).model
        assert entry.model.decision_function(fresh) == pytest.approx(
            compact.decision_function(fresh), abs=NEAR_TIE
        )


def saved_in_every_format(table, stem):
    table.to_csv(f"{stem}.csv", index=False)
    table.astype({"code": "Int64"}).to_csv(f"{stem}.tsv", sep="\t", index=False, na_rep="NA")
    table.to_csv(f"{stem}.txt", sep=";", decimal=",", index=False)
    table.to_parquet(f"{stem}.parquet")
    table.to_excel(f"{stem}.xlsx", index=False)
    return [f"{stem}.{suffix}" for suffix in ("csv", "tsv", "txt", "parquet", "xlsx")]


def numbers_of(model):
    return {name: a.tolist() for name, a in model.arrays.items() if a.dtype.kind != "U"}


@pytest.mark.filterwarnings("ignore:Column 'day'")
@pytest.mark.parametrize("seed", range(200, 206))
def test_one_table_has_one_meaning(seed, command):
    population = Population(seed)

    def rows(n):
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n) % 6, "D")
        return population.rows(n).assign(day=days, flag=lambda t: t["y"] == "class 0")

    table = rows(150)
    fresh = rows(60)
    frame = table.drop(columns="y").astype({"code": "category"})
    estimator = CompactClassifier(bits=4).fit(frame, table["y"])
    expected = estimator.predict(fresh).tolist()
    others = saved_in_every_format(fresh, "u")
    for file in saved_in_every_format(table, "t"):
        command(f"fit {file} --label y --categorical code --bits 4 --test u.csv -o m.npz")
        assert numbers_of(load("m.npz")) == numbers_of(estimator.model_), file
        assert load("m.npz").predict(fresh).tolist() == expected, file
        for other in others:
            assert command(f"classify m.npz {other}").splitlines() == expected, (file, other)
            assert command.stderr == "", (file, other)


def is_covered(command, seed):
    """Whether the printed interval holds the saved model's error on 20,000 fresh rows."""
    population = Population(seed)
    n = round(10 ** population.rng.uniform(1.5, 2.8))
    option = population.rng.choice(["", "", "--bits 1", "--bits 32", "--test u.csv"])
    table = population.rows(n)
    test = population.rows(n // 3)
    summary = command(f"{FIT} {option} --json", t=table, u=test[test["y"].isin(table["y"])])
    fresh = population.rows(20_000)
    error = np.mean(load("m.npz").predict(fresh) != fresh["y"])
    low, high = summary["interval"]
    return low <= error <= high, (high - low) * np.sqrt(summary["held_out_rows"])


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("tables", [20, pytest.param(100, marks=pytest.mark.slow)])
def test_the_interval_covers_the_saved_models_error(tables, command):
    covered, widths = np.transpose([is_covered(command, 1000 + seed) for seed in range(tables)])
    # An interval that covers 95% of the time fails this once in a hundred draws of the seeds.
    assert covered.sum() >= binom.ppf(0.01, tables, 0.95)
    # Nor may it cover by being wide: at an error of a half, a binomial interval gives 1.96.
    assert np.median(widths) < 2.2


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize(("seeds", "scale"), [(2, 1), pytest.param(12, 4, marks=pytest.mark.slow)])
def test_the_interval_of_one_fold_covers_the_error_on_every_kind_of_data(seeds, scale, command):
    cases = [(kind, 2000 + seed) for kind in KINDS for seed in range(seeds)]
    covered = 0
    for kind, seed in cases:
        case = draw(kind, seed, scale)
        line = f"fit t.csv --label y -o m.npz --folds 1 {case.options} --json"
        low, high = command(line, t=case.table)["interval"]
        covered += low <= np.mean(load("m.npz").predict(case.fresh) != case.fresh["y"]) <= high
    assert covered >= binom.ppf(0.01, len(cases), 0.95)
