"""`CompactClassifier`, against scikit-learn's own checks and its logistic regression."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import load_digits, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from onebit.classifier import CompactClassifier, fitting
from onebit.errors import InputError
from sparse_rows import documents
from support import blobs


def error(model, X, y):
    return np.mean(model.predict(X) != y)


def corrupted(y, c):
    rng, k = np.random.default_rng(1), y.max() + 1
    return np.where(rng.random(len(y)) < c, (y + rng.integers(1, k, len(y))) % k, y)


@parametrize_with_checks([CompactClassifier()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_pipelines_searches_pickles_and_seeds():
    X, y = blobs(150, 20, 3)
    pipeline = make_pipeline(StandardScaler(), CompactClassifier())
    search = GridSearchCV(pipeline, {"compactclassifier__bits": [1, 8]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.8
    assert (pickle.loads(pickle.dumps(search)).predict_proba(X) == search.predict_proba(X)).all()
    a, b, c = (CompactClassifier(bits=4, random_state=s).fit(X, y) for s in (3, 3, 4))
    assert (a.decision_function(X) == b.decision_function(X)).all()
    assert (a.label_doubt_ != c.label_doubt_).any()


@pytest.mark.parametrize("c", [0, 0.2, 0.4])
def test_it_finds_the_wrong_labels_and_the_true_probabilities(c):
    rng = np.random.default_rng(0)
    means, y = rng.normal(size=(4, 10)), rng.integers(4, size=3000)
    X, noisy = means[y] + rng.normal(size=(3000, 10)), corrupted(y, c)
    model = CompactClassifier(bits=32).fit(X, noisy)
    assert model.label_noise_ == pytest.approx(np.mean(noisy != y), abs=0.03)
    bayes = softmax(X @ means.T - (means**2).sum(axis=1) / 2, axis=1)
    assert np.abs(model.predict_proba(X) - bayes).max(axis=1).mean() < 0.06
    own = bayes[np.arange(3000), noisy]
    ideal, ours = c / 3 * (1 - own) > (1 - c) * own, model.label_doubt_ > 0.5
    assert np.sum(ours != (noisy != y)) <= 1.25 * np.sum(ideal != (noisy != y)) + 5


def test_on_noisy_digits_four_bits_beat_logistic_regression():
    X, y = load_digits(return_X_y=True)
    noisy, test = corrupted(y[::2], 0.2), (X[1::2], y[1::2])
    peers = (
        LogisticRegression(alpha=alpha, max_iter=500).fit(X[::2] / 16, noisy)
        for alpha in (10, 1, 0.1)
    )
    peer = min(error(each, test[0] / 16, test[1]) for each in peers)
    assert error(CompactClassifier(bits=4).fit(X[::2], noisy), *test) < peer
    default, full = (CompactClassifier(bits).fit(X[::2], noisy) for bits in ("auto", 32))
    assert default.nbytes_ < full.nbytes_ / 3
    assert error(default, *test) < error(full, *test) + 0.015


def test_a_class_between_two_others_is_found():
    y = np.arange(600) % 3
    X = np.random.default_rng(0).normal(size=(600, 2)) + 8 * y[:, None]
    assert error(CompactClassifier().fit(X[:300], y[:300]), X[300:], y[300:]) < 0.01


def test_a_rare_class_is_kept_and_weights_favour_it():
    y = (np.arange(8000) % 25 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(8000, 6)) + 1.1 * y[:, None]
    plain, balanced, weighted, peer = (
        model.fit(X[:2000], y[:2000]).predict(X[2000:])[y[2000:] == 1].mean()
        for model in (
            *(CompactClassifier(class_weight=w) for w in (None, "balanced", {1: 24})),
            LogisticRegression(),
        )
    )
    assert plain > peer - 0.1
    assert balanced == weighted > plain + 0.2


def test_units_outliers_and_round_off_change_little():
    X, y = blobs(1200, 8, 3)
    clean = error(CompactClassifier(bits=32).fit(X[:600], y[:600]), X[600:], y[600:])
    X = np.c_[X * np.geomspace(1e-5, 1e7, 8) + 1000, np.where(y % 2, 0.1 + 0.2, 0.3)]
    X[0, 2], X[600:, -1] = 999_999_999, 0.31
    assert error(CompactClassifier().fit(X[:600], y[:600]), X[600:], y[600:]) < clean + 0.02


def test_limits_on_size_hold_and_buy_random_features():
    X, y = make_circles(800, noise=0.1, factor=0.4, random_state=0)
    model = CompactClassifier(max_bytes=60).fit(X[:400], y[:400])
    assert model.nbytes_ <= 60
    assert error(model, X[400:], y[400:]) < 0.05
    X, y = blobs(200, 60, 4)
    for limit in (40, 70, 300, 2000):
        assert CompactClassifier(max_bytes=limit, random_features=0).fit(X, y).nbytes_ <= limit
    assert np.count_nonzero(CompactClassifier(nonzeros=9).fit(X, y).model_.weights) <= 9
    with pytest.raises(InputError, match="the smallest such model takes"):
        CompactClassifier(max_bytes=3).fit(X, y)


@pytest.mark.parametrize("size", [{}, {"bits": 1}, {"nonzeros": 60}, {"random_features": 200}])
def test_sparse_matrices_are_as_good_as_dense_ones(size, monkeypatch):
    X, y = blobs(1000, 50, 3)
    X[X < 0.8] = 0
    dense = error(CompactClassifier(**size).fit(X[:500], y[:500]), X[500:], y[500:])
    monkeypatch.setattr(fitting, "_MOST_DENSE", 0)
    model = CompactClassifier(**size).fit(sparse.csr_array(X[:500]), y[:500])
    assert error(model, sparse.coo_matrix(X[500:]), y[500:]) < min(dense + 0.04, 0.3)


def test_frames_are_read_as_tables_are():
    X, y = blobs(300, 2, 3)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(
        id=np.argsort(np.argsort(y)), site=pd.Categorical(np.array(["n", "s", None])[y])
    )
    frame.loc[::9, "a"] = None
    with pytest.warns(UserWarning, match="'id' is left out"):
        model = CompactClassifier(bits=8).fit(frame, pd.Series(y == 1))
    assert model.predict(frame[["site", "b", "a"]]).tolist() == (y == 1).tolist()
    with pytest.warns(UserWarning, match="'site' has 5 unseen values"):
        assert model.predict(frame[:5].assign(site="unseen")).shape == (5,)
    with pytest.raises(InputError, match="'site': 300 of 300 rows"):
        model.predict(frame.assign(site="unseen"))
    with pytest.raises(InputError, match="no columns named 'site'"):
        model.predict(frame[["a", "b"]])


@pytest.mark.parametrize(
    "options", [{"bits": 3}, {"nonzeros": 0}, {"max_bytes": 1.5}, {"class_weight": {"z": 1}}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        CompactClassifier(**options).fit(*blobs(30, 2, 2))


def test_many_features_with_few_non_zeros_stay_sparse_at_no_cost_in_error():
    X, y = documents(1500, 4, 2000)
    X = sparse.csr_array(X[:, np.unique(X.indices)])
    model = CompactClassifier(bits=32).fit(X[:1000], y[:1000])
    assert sparse.issparse(fitting.Fit(X, y, np.arange(4)).linear.problem.Z)
    dense = CompactClassifier(bits=32).fit(X[:1000].toarray(), y[:1000])
    assert error(model, X[1000:], y[1000:]) < error(dense, X[1000:].toarray(), y[1000:]) + 0.02
