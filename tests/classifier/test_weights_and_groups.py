"""Weights, groups, and the attributes that scikit-learn's other tools need."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LogisticRegression

from onebit.classifier import CompactClassifier, load
from onebit.classifier.assessment import independent_in_groups
from onebit.classifier.fitting import Fit
from onebit.errors import InputError
from onebit.features.sampling import group_folds
from support import blobs

FIT = "fit t.csv --label y -o m.npz --bits 32"


def people(count, rows, seed):
    """Each person has one class, a weak sign of it, and a strong signature of their own."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), rows)
    X = 2 * rng.normal(size=(count, 30))[who] + 0.3 * rng.normal(size=(len(who), 30))
    X[:, 0] += 4 * (who % 2)
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    return table.assign(y=who % 2, who=[f"{seed}-{each}" for each in who])


def cosine(a, b):
    return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("bits", [32, 4])
def test_sample_weights_choose_between_two_rules(bits):
    X = np.random.default_rng(0).normal(size=(600, 4))
    first = np.arange(600) < 300
    y = np.where(first, X[:, 0], X[:, 1]) > 0
    for heavy, feature in ((first, 0), (~first, 1)):
        model = CompactClassifier(bits).fit(X, y, sample_weight=np.where(heavy, 50, 1))
        assert np.mean(model.predict(X) == (X[:, feature] > 0)) > 0.95


def test_the_unit_of_the_weights_changes_nothing_and_rows_without_weight_are_checked():
    X, y = blobs(200, 4, 3, distance=6)
    weights = np.random.default_rng(0).integers(1, 5, 200) * (np.arange(200) >= 20)
    y = np.where(weights == 0, (y + 1) % 3, y)
    a, b = (CompactClassifier(32).fit(X, y, sample_weight=weights * unit) for unit in (1, 2.0**-20))
    assert a.coef_ == pytest.approx(b.coef_)
    assert np.flatnonzero(a.label_doubt_ > 0.5).tolist() == list(range(20))


def test_class_weights_turn_the_boundary_as_they_do_for_logistic_regression():
    """The classes have different shapes, so the best direction depends on their weights."""
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.5).astype(int)
    X = rng.normal(size=(4000, 2)) * np.array([[3, 0.4], [0.4, 3]])[y] + 2 * y[:, None]
    found = []
    for weights in ({0: 30, 1: 1}, {0: 1, 1: 30}):
        found.append(CompactClassifier(32, class_weight=weights).fit(X, y).coef_)
        assert cosine(found[-1], LogisticRegression(class_weight=weights).fit(X, y).coef_) > 0.95
    assert cosine(*found) < 0.8


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("sample_weight", [1, 2], "one for each row"),
        ("sample_weight", [-1] + 29 * [1], "not negative"),
        ("sample_weight", [np.nan] + 29 * [1], "finite"),
        ("sample_weight", 30 * ["heavy"], "must be numbers"),
        ("sample_weight", np.arange(30) % 2, "only one class"),
        ("groups", [1, 2], "one for each row"),
        ("groups", [np.nan] + 29 * [1], "missing"),
        ("groups", [None] + 29 * ["a"], "missing"),
        ("groups", 30 * ["a"], "one group"),
    ],
)
def test_bad_weights_and_groups_are_named(name, value, message):
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(InputError, match=message):
        CompactClassifier().fit(X, np.arange(30) % 2, **{name: value})


def test_folds_keep_groups_whole_and_use_every_fold():
    rng = np.random.default_rng(0)
    for _ in range(50):
        count = rng.integers(2, 40)
        groups = rng.permutation(np.repeat(np.arange(count), rng.integers(1, 30, count)))
        labels = np.where(rng.random(len(groups)) < rng.random(), 0, groups % 3)
        fold = group_folds(labels, groups, 5, rng)
        assert len(set(zip(groups, fold, strict=True))) == count
        assert set(fold) == set(range(min(count, 5)))


def test_groups_reach_the_folds_that_choose_the_model():
    table = people(20, 10, 0)
    X = table.filter(like="x").to_numpy()
    groups = np.arange(200) // 10
    fit = Fit(X, table["y"].to_numpy(), np.arange(2), groups=groups, weights=1.0 + groups)
    assert len(set(zip(groups, fit.fold[fit.rows.positions], strict=True))) == 20
    alone = CompactClassifier(32).fit(X, table["y"])
    together = CompactClassifier(32).fit(X, table["y"], groups=table["who"])
    fresh = people(400, 1, 1)
    chances = [each.predict_proba(fresh.filter(like="x").to_numpy()) for each in (alone, together)]
    losses = [-np.log(each[np.arange(400), fresh["y"]]).mean() for each in chances]
    assert losses[1] < 0.7 * losses[0]


def test_groups_that_err_as_one_count_as_one_row_each():
    is_wrong = np.repeat(np.arange(20) < 5, 50)
    widening = (student.ppf(0.975, 999) / student.ppf(0.975, 19)) ** 2
    assert independent_in_groups(is_wrong, np.arange(1000) // 50) == pytest.approx(19 * widening)
    assert independent_in_groups(is_wrong, np.arange(1000) % 50) > 900


def test_with_groups_the_interval_covers_the_error_on_new_people(command):
    table = people(30, 12, 0)
    fresh = people(2000, 1, 1)
    for option, covers in (("--ignore who", False), ("--group who", True)):
        summary = command(f"{FIT} {option} --json", t=table)
        low, high = summary["interval"]
        error = np.mean(load("m.npz").predict(fresh) != fresh["y"].astype(str))
        assert (low <= error <= high) == covers
        assert "who" not in summary["columns"]
        assert summary["label_noise"] == 0


def test_the_groups_of_a_test_file_and_of_an_archive(command):
    table = people(8, 6, 0)
    other = people(8, 6, 1)
    tested = f"{FIT} --group who --test u.csv --json"
    with_groups = command(tested, t=table, u=other)
    without = command(tested, u=other.drop(columns="who"))
    assert with_groups["stderr"] > 2 * without["stderr"]
    assert "have no groups" in without["notes"][-1]
    assert "share the groups '0-1'" in command(tested, u=other.assign(who="0-1"))["notes"][-1]
    np.savez("t.npz", X=table.filter(like="x"), y=table["y"], who=table["who"].to_numpy(str))
    from_archive = command("fit t.npz -o m.npz --bits 32 --group who --json")
    assert from_archive["interval"] == command(f"{FIT} --group who --json")["interval"]
    with pytest.raises(SystemExit, match="no array 'person'"):
        command("fit t.npz -o m.npz --group person")


@pytest.mark.parametrize(
    ("option", "who", "message"),
    [
        ("person", list("abcdef"), "no columns named 'person'"),
        ("y", list("abcdef"), "both the labels and the groups"),
        ("who", ["a", "b", "c", "d", "e", ""], "Every row needs a group"),
        ("who", list("aaabbb"), "2 groups, but 3 are needed"),
    ],
)
def test_a_bad_group_column_is_named(command, option, who, message):
    with pytest.raises(SystemExit, match=message):
        command(f"{FIT} --group {option}", t=people(6, 3, 0).assign(who=np.repeat(who, 3)))


@pytest.mark.parametrize(("k", "bits"), [(2, 32), (3, 1)])
def test_the_coefficients_give_the_scores(k, bits):
    X, y = blobs(90, 4, k)
    frame = pd.DataFrame(X * [1, 10, 0, 1000] + 5).add_prefix("x")
    frame.insert(1, "id", np.arange(90))
    with pytest.warns(UserWarning, match="'id' is left out"):
        model = CompactClassifier(bits).fit(frame, y)
    assert model.coef_.shape == LogisticRegression().fit(X[:, [0, 1, 2, 3, 3]], y).coef_.shape
    scores = frame.to_numpy() @ model.coef_.T + model.intercept_
    assert scores.squeeze() == pytest.approx(model.decision_function(frame))
    assert np.exp(model.predict_log_proba(frame)) == pytest.approx(model.predict_proba(frame))
    assert np.isfinite(model.predict_log_proba(frame * 1e6)).all()


def test_a_model_that_is_not_linear_has_no_coefficients():
    model = CompactClassifier(32, random_features=20).fit(*blobs(40, 2, 2))
    assert not hasattr(model, "coef_")
    assert not hasattr(CompactClassifier(), "coef_")


def test_feature_selection_and_boosting_work():
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = X[:, 1] + X[:, 4] > 0
    model = CompactClassifier(bits=32)
    for selector in (SelectFromModel(model), RFE(model, n_features_to_select=2, step=2)):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [1, 4]
    bent = X[:, 1] + X[:, 4] ** 2 > 0.7
    boosted = AdaBoostClassifier(model, n_estimators=4, random_state=0).fit(X, bent)
    assert len(boosted.estimators_) > 1
    assert boosted.score(X, bent) > model.fit(X, bent).score(X, bent) - 0.02
