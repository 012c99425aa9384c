"""The error and its interval, against SciPy's exact binomial interval."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from onebit.classifier import load
from onebit.classifier.assessment import Assessment, independent_rows
from onebit.classifier.fitting import Fit
from onebit.classifier.holdout import Holdout
from onebit.classifier.model import Model
from onebit.classifier.summary import describe
from onebit.common.sizes import Budget
from onebit.readers.labelled import read_labelled
from onebit.readers.reading import Reading
from support import blobs

# 20 errors in 200 rows, of which the classes have 150 and 50.
HELD = Assessment(["a", "b"], np.array([[138, 12], [8, 42]]), 200, np.array([600, 200]))


def exact_interval(errors, rows):
    return tuple(binomtest(errors, rows).proportion_ci(0.95, "exact"))


def ends(assessment):
    return assessment.plain.low, assessment.plain.high


@pytest.mark.parametrize("errors", [0, 1, 20, 150, 200])
def test_the_interval_is_the_exact_binomial_one(errors):
    held = replace(HELD, confusion=np.array([[200 - errors, errors], [0, 0]]))
    assert ends(held) == pytest.approx(exact_interval(errors, 200))


def test_four_copies_of_each_row_give_the_interval_of_one():
    X = np.tile(np.random.default_rng(0).normal(size=(200, 5)), (4, 1))
    labels = np.tile(np.arange(200) >= 150, 4).astype(int)
    held = replace(HELD, confusion=4 * HELD.confusion, independent=independent_rows(X, labels))
    assert ends(held) == pytest.approx(exact_interval(20, 200))
    assert held.stderr == pytest.approx(np.sqrt(0.1 * 0.9 / 200))


def test_drift_moves_only_the_end_that_it_points_to():
    low, high = exact_interval(20, 200)
    # The second class has a quarter of the rows.
    worse = replace(HELD, drift=np.array([0, 0.08]))
    better = replace(HELD, drift=np.array([0, -0.08]))
    assert ends(worse) == pytest.approx((low, high + 0.02))
    assert ends(better) == pytest.approx((low - 0.02, high))


def test_a_class_that_no_fold_held_out_may_have_any_error():
    rows = np.array([500, 500, 3])
    confusion = np.array([[90, 10, 0], [10, 90, 0], [0, 0, 0]])
    balanced = Assessment(["a", "b", "c"], confusion, 200, rows, costs=1 / rows, folds=1).weighted
    low, high = exact_interval(20, 200)
    assert (balanced.low, balanced.high) == pytest.approx((2 * low / 3, (2 * high + 1) / 3))


def test_a_gain_from_more_rows_lowers_only_the_low_end():
    low, high = exact_interval(20, 200)
    assert ends(replace(HELD, gain=0.03)) == pytest.approx((low - 0.03, high))


@pytest.mark.parametrize(
    ("rows", "options", "folds"),
    [
        (200, "", 5),
        (200, "--folds 2", 2),
        (200, "--max-bytes 500", 1),
        (2500, "", 1),
        (2500, "--group many", 1),
        (2500, "--group some", 3),
        (2500, "--group few", 4),
    ],
)
def test_folds_are_held_out_only_where_they_are_quick_or_needed(
    rows, options, folds, command, monkeypatch
):
    X, y = blobs(rows, 3, 2)
    groups = {"many": 50, "some": 20, "few": 4}
    arrays = {name: np.arange(rows) * count // rows for name, count in groups.items()}
    np.savez("t.npz", X=X, y=y, **arrays)
    trained_on = []
    choose = Fit.choose

    def counted_choose(self, budget):
        trained_on.append(len(self.labels))
        return choose(self, budget)

    monkeypatch.setattr(Fit, "choose", counted_choose)
    summary = command(f"fit t.npz -o m.npz --bits 32 {options} --json")
    assert summary["folds"] == len(trained_on) - 1 == folds
    assert summary["held_out_rows"] == sum(rows - count for count in trained_on)
    assert ("--folds 5" in describe(summary)) == (summary["held_out_rows"] < min(rows, 1000))


def test_the_interval_holds_where_a_fold_has_far_less_to_learn_from(command):
    """Each class has two rows, so a held-out row's class is known from only one."""
    X, y = blobs(12_000, 60, 60, distance=4)
    np.savez("t.npz", X=X[:120], y=y[:120])
    summary = command("fit t.npz -o m.npz --bits 32 --folds 5 --json")
    assert "overstates the error" in summary["warnings"][-1]
    low, high = summary["interval"]
    assert low <= np.mean(load("m.npz").predict(X[120:]) != y[120:].astype(str)) <= high


def test_the_interval_allows_for_a_saved_model_that_is_worse_than_its_folds(tmp_path, monkeypatch):
    """The folds' models make no error, and the saved one is made to miss half of the rows."""
    y = np.arange(100) % 2
    x = np.random.default_rng(0).normal(size=100) + 30 * y
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    table = read_labelled([tmp_path / "t.csv"], [], Reading("y"))
    train = Holdout._train

    def spoil_the_saved_model(self, rows):
        fitted, fit = train(self, rows)
        if len(rows) == 100:
            spoilt = Model(fitted.model.arrays | {"bias": np.float32([1e9])})
            fitted = replace(fitted, model=spoilt)
        return fitted, fit

    monkeypatch.setattr(Holdout, "_train", spoil_the_saved_model)
    _, _, held = Holdout(table, Budget(bits=32), None, print).fit_and_assess()
    assert held.plain.error == 0
    # The folds share training rows, so their 100 answers count as 80.
    assert ends(held) == pytest.approx((0, exact_interval(0, 80)[1] + 0.5))
