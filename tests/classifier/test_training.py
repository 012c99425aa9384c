"""The parts of training, each against another way of working it out."""

import sys

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from scipy.stats import binom
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge

from onebit.classifier.fitting import Fit
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.compression import _best_signs
from onebit.classifier.training.dense import DenseTraining
from onebit.classifier.training.discriminant import discriminant_stacks
from onebit.classifier.training.distillation import Distiller
from onebit.classifier.training.least_squares import least_squares
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.recovered import given_targets, recovered_targets
from onebit.classifier.training.softmax import LabelLoss, Softmax
from onebit.common.sizes import Budget
from onebit.theory.best_rules import one_bit_cosine
from support import blobs, run


def problem_of(n, d, folds, intercept=True):
    X, y = blobs(n, d, 3, distance=1.5)
    return Problem(np.float32(X + 0.5), None, y, 3, np.arange(n) % 5, folds, intercept)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "d", "folds"), [(200, 12, 5), (200, 12, 2), (30, 50, 5)])
def test_each_folds_ridge_is_scikit_learns(n, d, folds, intercept):
    problem = problem_of(n, d, folds, intercept)
    solved = least_squares(problem, "l2")
    assert len(solved) == 5
    for lam, stack in solved:
        for model, used in enumerate(problem.training > 0):
            peer = Ridge(lam * used.mean(), fit_intercept=intercept)
            peer.fit(*problem.sample(np.flatnonzero(used)))
            assert stack.W[model] == pytest.approx(peer.coef_, abs=1e-5)
            assert stack.b[model] == pytest.approx(peer.intercept_, abs=1e-5)


def test_softmax_with_no_noise_is_logistic_regression():
    problem, alpha = problem_of(400, 10, 5), 0.01
    solver = Softmax(problem)
    relevance = np.linspace(0.5, 2, 10, dtype=np.float32)
    loss = LabelLoss(problem.labels, np.eye(3))
    stack = solver.solve(solver.start(), alpha, loss, relevance, tolerance=1e-6)
    for W, weights in zip(stack.W, problem.training, strict=True):
        peer = LogisticRegression(alpha=alpha * 400, tol=1e-8)
        peer.fit(problem.Z * relevance, problem.labels, sample_weight=weights)
        assert pytest.approx(peer.coef_ * relevance, abs=0.01) == W


def test_the_loss_with_a_transition_matrix_has_the_slopes_of_its_formula():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1, 4, 6))
    labels = rng.integers(4, size=6)
    weights = rng.random((1, 6))
    transition = rng.dirichlet(np.ones(4), size=4)

    def formula(flat):
        chances = softmax(flat.reshape(4, 6), axis=0).T @ transition
        return -weights[0] @ np.log(chances[np.arange(6), labels])

    loss, slopes = LabelLoss(labels, transition)(np.float32(scores), weights, slice(None))
    assert loss == pytest.approx(formula(scores), rel=1e-5)
    assert slopes.ravel() == pytest.approx(approx_fprime(scores.ravel(), formula), abs=1e-5)


@pytest.mark.parametrize(("n", "d"), [(600, 12), (90, 120)])
def test_each_folds_discriminant_has_the_textbooks_weights(n, d):
    X, y = blobs(n, d, 3)
    problem = Problem(np.float32(X - X.mean(axis=0)), None, y, 3, np.arange(n) % 5, 5)
    stack = discriminant_stacks(problem, given_targets(problem))[1]
    for W, used in zip(stack.W, problem.training > 0, strict=True):
        Z = problem.Z[used]
        peer = LinearDiscriminantAnalysis(solver="lsqr").fit(Z, y[used])
        shrunk = peer.covariance_ + 0.3 * np.mean(problem.Z**2) * np.eye(d)
        expected = np.linalg.solve(shrunk, peer.means_.T).T
        assert np.corrcoef(W.ravel(), expected.ravel())[0, 1] > 0.995


def test_a_folds_models_learn_nothing_from_its_held_out_labels():
    """On random labels, any agreement of the held-out answers with them would be a leak."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=450)
    problem = Problem(
        rng.standard_normal((450, 200), np.float32), None, y, 3, np.arange(450) % 5, 5
    )
    steps = DenseTraining(problem, 0, print)
    recovered = discriminant_stacks(problem, recovered_targets(problem, 0))
    for stack in (steps.with_relevance, steps.blend.stack, *recovered):
        hits = np.sum(problem.held_out_scores(stack).argmax(axis=0) == y)
        assert hits < binom.ppf(0.999, 450, np.bincount(y).max() / 450)


@pytest.mark.parametrize("k", [3, 5])
def test_the_best_signs_keep_the_cosine_that_the_theory_gives(k):
    W = np.random.default_rng(0).normal(size=(1, k, 50_000))
    W -= W.mean(axis=1, keepdims=True)
    signs = _best_signs(W)
    signs -= signs.mean(axis=1, keepdims=True)
    cosine = np.vdot(W, signs) / np.linalg.norm(W) / np.linalg.norm(signs)
    assert cosine == pytest.approx(one_bit_cosine(k), abs=0.003)


@pytest.mark.parametrize("seed", range(4))
def test_one_gross_value_does_not_bend_the_model(seed):
    X, y = blobs(5600, 8, 3)
    X *= np.geomspace(1e-3, 1e3, 8)

    def error():
        model = Fit(X[:600], y[:600], np.arange(3), seed=seed).choose(Budget(bits=32)).model
        return np.mean(model.predict(X[600:]) != y[600:])

    clean = error()
    X[seed, 2] = 1e9
    assert error() < clean + 0.005


def test_a_rounded_model_that_went_astray_is_not_the_one_kept(monkeypatch):
    X, y = blobs(2300, 20, 3)
    fit = Fit(X[:300], y[:300], np.arange(3))
    quantise = Distiller.quantise

    def unlucky(*arguments):
        weights = quantise(*arguments)
        weights.values[-1, 0] *= -1
        return weights

    monkeypatch.setattr(Distiller, "quantise", unlucky)
    candidate = fit.linear.train(Size(15))
    model = fit.packed(fit.linear, candidate).model
    assert np.mean(model.predict(X[300:]) != y[300:]) < candidate.validation.error + 0.03


def test_a_table_of_few_features_compiles_nothing(tmp_path):
    code = (
        "import sys, numpy as np; from onebit.classifier import CompactClassifier\n"
        "X = np.random.default_rng(0).normal(size=(90, 40))\n"
        "for size in {}, {'bits': 1}, {'nonzeros': 9}:\n"
        "    CompactClassifier(**size).fit(X, X[:, :3].argmax(axis=1))\n"
        "print('numba' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], tmp_path).stdout.split()[-1] == "False"


def test_the_papers_l1_competes_on_many_features():
    said = []
    Fit(*blobs(90, 120, 3), np.arange(3), progress=said.append).linear.train(Size(nonzeros=30))
    assert "least squares with l1" in said
