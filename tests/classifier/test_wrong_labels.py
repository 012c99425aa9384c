"""Training under noise that depends on the class, and the check of the labels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss

from onebit.classifier import CompactClassifier
from onebit.datasets.mixture import draw_mixture
from onebit.labels.noise import relabel
from onebit.theory import least_error
from support import blobs

FIT = "fit t.csv --label y -o m.npz --bits 32"
PAIR = 0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, axis=1)
ONE_WAY = np.array([[1, 0, 0, 0], [0.4, 0.6, 0, 0], [0, 0, 1, 0], [0, 0, 0.4, 0.6]])


def unequal_classes(n, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(4, n, p=[0.5, 0.25, 0.15, 0.1])
    return 3.5 * np.eye(4, 8)[y] + rng.normal(size=(n, 8)), y


def relabelled(y, transition):
    return relabel(y, transition, "balanced", np.random.default_rng(0))


def table_of(X, y):
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("transition", [np.eye(4), PAIR, ONE_WAY], ids=["clean", "pair", "one-way"])
def test_it_learns_the_transition_matrix_and_does_as_well_as_on_clean_labels(transition):
    X, y = unequal_classes(1500, 0)
    noisy = relabelled(y, transition)
    model = CompactClassifier(bits=32).fit(X, noisy)
    test = unequal_classes(5000, 1)
    assert model.score(*test) > LogisticRegression().fit(X, y).score(*test) - 0.015
    assert model.label_transition_ == pytest.approx(transition, abs=0.08)
    assert model.label_noise_ == pytest.approx(np.mean(noisy != y), abs=0.02)
    assert f1_score(noisy != y, model.label_doubt_ > 0.5, zero_division=1) > 0.9


def test_digits_labelled_as_the_next_digit_cost_little_at_any_size():
    X, y = load_digits(return_X_y=True)
    noisy = relabelled(y[::2], 0.7 * np.eye(10) + 0.3 * np.roll(np.eye(10), 1, axis=1))
    peers = (
        LogisticRegression(alpha=alpha, max_iter=500).fit(X[::2] / 16, noisy)
        for alpha in (100 / 3, 10 / 3)
    )
    peer = 1 - max(each.score(X[1::2] / 16, y[1::2]) for each in peers)
    for bits in ("auto", 1):
        model = CompactClassifier(bits).fit(X[::2], noisy)
        assert 1 - model.score(X[1::2], y[1::2]) < 0.7 * peer


def test_on_the_papers_mixture_it_comes_near_the_least_error():
    """Ridge at its best λ errs four times as often as the limit, and its signs three times."""
    mixture = {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 3}
    trial = draw_mixture(**mixture, seed=0, trial=0)
    y = np.arange(5000) % 5
    X = trial.means[y] + 3 * np.random.default_rng(0).normal(size=(5000, 750))
    for bits, limit in ((32, least_error(**mixture)), (1, least_error(**mixture, bits=1))):
        model = CompactClassifier(bits).fit(trial.X, trial.labels)
        assert 1 - model.score(X, y) < 1.75 * limit


def test_with_two_rows_a_class_it_is_level_with_logistic_regression():
    X, y = load_digits(return_X_y=True)
    losses = []
    for start in range(0, 8, 2):
        rows = np.ravel([np.flatnonzero(y == digit)[start : start + 2] for digit in range(10)])
        ours = CompactClassifier(bits=32).fit(X[rows] / 16, y[rows])
        peer = LogisticRegression().fit(X[rows] / 16, y[rows])
        losses.append(
            [log_loss(y[900:], each.predict_proba(X[900:] / 16)) for each in (ours, peer)]
        )
        assert "rows are too few" in ours.label_check_
    assert np.mean(losses, axis=0).argmin() == 0


@pytest.mark.parametrize("options", [{"bits": 32}, {"random_features": 100, "bits": 32}])
def test_rows_that_a_line_cannot_separate_are_not_accused(options):
    X, y = make_circles((170, 130), noise=0.1, factor=0.4, random_state=0)
    model = CompactClassifier(**options).fit(X, y)
    assert model.label_noise_ <= 0.01
    assert model.label_doubt_.sum() < 3.5


def test_wrong_labels_are_found_where_only_random_features_fit():
    """The rows are scored on the random features, where the rings are apart."""
    X, y = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    wrong = np.arange(400) % 10 == 0
    model = CompactClassifier(bits=32, random_features=100).fit(X, y ^ wrong)
    assert f1_score(wrong, model.label_doubt_ > 0.5) > 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("share", "distance"), [(0.025, 1.5), (0.5, 0), (0.5, 0.8)])
def test_rare_or_overlapping_classes_are_not_accused(share, distance, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(1000) < share).astype(int)
    X = rng.normal(size=(1000, 5)) + distance * np.outer(y, np.eye(5)[0])
    model = CompactClassifier(bits=32).fit(X, y)
    assert model.label_noise_ == 0
    assert "cannot tell" in model.label_check_


@pytest.mark.parametrize("distance", [4, 6, 12])
def test_one_glaring_label_is_found(distance):
    X, y = blobs(200, 4, 3, distance=distance)
    y = np.where(np.arange(200) == 1, (y + 1) % 3, y)
    model = CompactClassifier(bits=32).fit(X, y)
    assert np.flatnonzero(model.label_doubt_ > 0.5).tolist() == [1]


def test_seeing_nothing_is_not_called_right(command):
    text = " ".join(command(FIT, t=table_of(*blobs(90, 4, 3, distance=9))).split())
    assert "does not show that all are right" in text


def test_the_list_agrees_with_the_summary_and_holds_only_text(command):
    X, y = unequal_classes(600, 0)
    names = np.array(["a", "=1+1", "c", "d"])
    noisy = relabelled(y, ONE_WAY)
    table = table_of(X, names[noisy])
    test = table_of(*unequal_classes(40, 1)).assign(y="a")
    summary = command(f"{FIT} --test u.csv --doubtful d.csv --json", t=table, u=test)
    listed = pd.read_csv("d.csv")
    assert listed["row"].tolist() == summary["doubtful_rows"]
    assert len(listed) == round(600 * summary["label_noise"])
    assert listed["doubt"].is_monotonic_decreasing
    assert listed["doubt"].max() < 1
    assert np.mean((noisy != y)[listed["row"] - 2]) > 0.85
    assert "'=1+1" in set(listed["predicted"])
    first = summary["label_confusions"][0]
    assert (first["label"], first["predicted"]) == ("a", "=1+1")
    assert first["rows"] == pytest.approx(np.sum((y == 1) & (noisy == 0)), rel=0.15)
    assert "'a' instead of '=1+1'" in summary["label_check"]


def test_the_list_replaces_only_an_earlier_list(command):
    table = table_of(*blobs(30, 2, 2))
    for _ in range(2):
        command(f"{FIT} --test t.csv --doubtful d.csv", t=table)
    assert Path("d.csv").read_text() == "row,label,predicted,doubt\n"
    for name, message in [("mine.csv", "that onebit wrote"), ("t.csv", "data files")]:
        with pytest.raises(SystemExit, match=message):
            command(f"{FIT} --doubtful {name}", mine="row,label\n")
    assert Path("mine.csv").read_text() == "row,label\n"
