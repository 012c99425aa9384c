"""Training on wide sparse rows: its products, its accuracy, and that the width costs nothing."""

import doctest
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from onebit.classifier import CompactClassifier, IntegerModel, load
from onebit.classifier.fitting import Fit
from onebit.classifier.training.weights import Stack
from onebit.classifier.wide_rows import take_columns
from onebit.errors import InputError
from sparse_rows import documents
from support import code_blocks

TRAINING = slice(0, 900)
TEST = slice(900, None)


def error(model, X, y):
    return np.mean(model.predict(X[TEST]) != y[TEST])


def narrow(X):
    """For the peers, which would weigh all the features."""
    columns = take_columns(X, np.unique(X.indices))
    parts = (columns.data, columns.indices.astype(np.int32), columns.indptr.astype(np.int32))
    return sparse.csr_array(parts)


@pytest.mark.parametrize("seed", range(5))
def test_taking_columns_is_scipys_indexing(seed):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((30, 50), density=0.1, format="csr", rng=rng)
    columns = np.flatnonzero(rng.random(50) < seed / 4)
    assert np.array_equal(take_columns(X, columns).toarray(), X.toarray()[:, columns])


def test_the_products_are_those_of_a_dense_matrix_of_weights():
    X, y = documents(200, 12)
    problem = Fit(X, y, np.arange(12)).linear.problem
    pairs = problem.pairs
    assert 0 < pairs.is_common.mean() < 1
    rng = np.random.default_rng(0)
    stack = Stack(rng.random((6, 1, len(pairs)), np.float32), rng.random((6, 12), np.float32))
    W = np.zeros((6, 12, problem.d))
    W[:, pairs.classes, pairs.features] = stack.W[:, 0]
    Z = problem.Z.toarray()
    assert problem.scores(stack, problem.Z) == pytest.approx(W @ Z.T + stack.b[..., None], 1e-5)

    slopes = rng.random((6, 12, problem.n), np.float32)
    gradient = problem.gradient(slopes, problem.Z).W[:, 0]
    expected = (slopes @ Z)[:, pairs.classes, pairs.features]
    assert gradient[-1] == pytest.approx(expected[-1], 1e-5)
    # A fold's model never learns that a held-out row had a rare feature with its label.
    seen = np.eye(12)[problem.labels[problem.fold != 0]].T @ Z[problem.fold != 0] > 0
    is_known = seen[pairs.classes, pairs.features] | pairs.is_common
    assert not is_known.all()
    assert gradient[0] == pytest.approx(expected[0] * is_known, 1e-5)


@pytest.mark.parametrize("k", [2, 8])
def test_it_is_as_good_as_scikit_learn_at_its_best_penalty(k):
    X, y = documents(4000, k)
    Z = narrow(X)
    peers = [
        LogisticRegression(alpha=alpha).fit(Z[TRAINING], y[TRAINING]) for alpha in (10, 1, 0.1)
    ]
    model = CompactClassifier().fit(X[TRAINING], y[TRAINING])
    assert error(model, X, y) < min(error(peer, Z, y) for peer in peers) + 0.01
    confidence = model.predict_proba(X[TEST]).max(axis=1).mean()
    assert confidence == pytest.approx(1 - error(model, X, y), abs=0.04)
    assert model.label_noise_ < 0.02


def test_few_weights_are_as_good_as_those_of_an_l1_svm():
    X, y = documents(4000, 8)
    Z = narrow(X)
    peer = LinearSVC(penalty="l1", C=0.1, random_state=0).fit(Z[TRAINING], y[TRAINING])
    count = np.count_nonzero(peer.coef_)
    model = CompactClassifier(nonzeros=count, bits=8).fit(X[TRAINING], y[TRAINING])
    assert np.count_nonzero(model.model_.weights) <= count
    assert error(model, X, y) < error(peer, Z, y) + 0.01


def test_wrong_labels_are_found():
    X, y = documents(4000, 4, length=25)
    wrong = np.arange(900) % 4 == 0
    labels = np.where(wrong, (y[TRAINING] + 1 + np.arange(900) % 3) % 4, y[TRAINING])
    model = CompactClassifier(bits=32).fit(X[TRAINING], labels)
    assert model.label_noise_ == pytest.approx(0.25, abs=0.05)
    assert np.mean((model.label_doubt_ > 0.5) == wrong) > 0.9
    assert error(model, X, y) < 0.1


def test_the_width_changes_neither_the_weights_nor_the_memory():
    fits = []
    for width in (20_000, 2**32 - 1):
        X, y = documents(300, 3, width)
        CompactClassifier(bits=32).fit(X[:30], y[:30])  # loads the kernels
        tracemalloc.start()
        model = CompactClassifier(nonzeros=100).fit(X, y)
        answers = model.predict(X)
        fits.append((model.model_, answers, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (small, small_answers, small_peak), (large, large_answers, large_peak) = fits
    assert np.array_equal(small.weights, large.weights)
    assert np.array_equal(small_answers, large_answers)
    assert large_peak < 1.2 * small_peak
    assert large.nbytes_ < 100 * 8 + 20
    assert large.file_bytes < 5000


@pytest.mark.parametrize("bits", ["auto", 1, "ternary", 4, 32])
@pytest.mark.parametrize("max_bytes", [60, 700])
def test_a_limit_on_bytes_is_met_and_used(max_bytes, bits):
    X, y = documents(300, 3)
    model = CompactClassifier(max_bytes=max_bytes, bits=bits).fit(X, y)
    assert 0.8 * max_bytes < model.nbytes_ <= max_bytes
    assert model.score(X, y) > 0.45


def test_limits_are_met_or_refused():
    X, y = documents(300, 3)
    assert 100 < CompactClassifier(max_operations=200).fit(X, y).operations_ <= 200
    with pytest.raises(InputError, match="quickest such model takes 5"):
        CompactClassifier(max_operations=4).fit(X, y)
    with pytest.raises(InputError, match="smallest such model"):
        CompactClassifier(max_bytes=10).fit(X, y)
    with pytest.raises(InputError, match="the limit is 4,294,967,295"):
        CompactClassifier().fit(*documents(20, 2, 2**32))


def test_signs_duplicates_and_a_column_in_another_unit_do_no_harm():
    X, y = documents(2500, 3)
    plain = error(CompactClassifier(bits=32).fit(X[TRAINING], y[TRAINING]), X, y)
    signed = X.copy()
    signed.data *= np.where(X.indices % 2, 1, -1)
    halves = (np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr)
    prices = np.random.default_rng(0).uniform(0, 1e5, (2500, 1))
    for changed in (signed, sparse.csr_array(halves, X.shape), sparse.hstack([X, prices], "csr")):
        training = changed[TRAINING]
        before = training.data.copy()
        assert error(CompactClassifier().fit(training, y[TRAINING]), changed, y) < plain + 0.025
        assert np.array_equal(training.data, before)


def test_class_weights_and_the_linear_map():
    X, y = documents(2500, 2, 20_000, length=5)
    model = CompactClassifier(bits=32, class_weight={0: 1, 1: 10}).fit(X[TRAINING], y[TRAINING])
    plain = CompactClassifier(bits=32).fit(X[TRAINING], y[TRAINING])
    costly = X[TEST][y[TEST] == 1]
    assert np.mean(model.predict(costly) == 0) < np.mean(plain.predict(costly) == 0) / 2
    scores = X[:50] @ model.coef_[0] + model.intercept_
    assert model.decision_function(X[:50]) == pytest.approx(scores)
    assert model.decision_function(X[:50].toarray()) == pytest.approx(scores)


def test_the_pipeline_of_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = "\n".join(code_blocks("docs/sparse.md", "pycon"))
    example = doctest.DocTestParser().get_doctest(session, {}, "sparse.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 5) == (0, True)


@pytest.mark.parametrize("seed", range(10))
def test_any_small_wide_matrix_gives_a_sound_model(seed, tmp_path):
    rng = np.random.default_rng(seed)
    k = rng.choice([2, 3, 9])
    n = k + rng.choice([0, 3, 40])
    X, y = documents(n, k, 50_000, seed, length=rng.choice([1, 3, 30]))
    X = sparse.vstack([X, sparse.csr_array((1, 50_000)), X[[0]]])
    X = sparse.coo_matrix(X.astype(rng.choice([bool, np.uint8, np.float32])))
    y = np.append(y, [0, 1])
    options = [{}, {"bits": 1}, {"nonzeros": 1}, {"max_bytes": 90}, {"class_weight": "balanced"}]
    extras = [{}, {"sample_weight": rng.random(n + 2) + 0.1}, {"groups": np.arange(n + 2) // 2}]
    model = CompactClassifier(**options[seed % 5]).fit(X, y, **extras[seed % 3])
    model.save(tmp_path / "m.npz")
    loaded = load(tmp_path / "m.npz")
    assert loaded.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert loaded.decision_function(X) == pytest.approx(model.decision_function(X))
    integer = IntegerModel(loaded)
    scores = integer.scores(integer.quantise(X)) * integer.score_step
    assert scores == pytest.approx(loaded.scores(loaded.encode(X)), abs=0.01)
