"""The parts of training, each against another way of working it out."""

import sys

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression, Ridge

from onebit.classifier.fitting import Fit
from onebit.classifier.training.calibration import _best_floor
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.least_squares import least_squares
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.softmax import Softmax
from onebit.common.sizes import Budget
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


def test_softmax_with_no_floor_is_logistic_regression():
    problem, alpha = problem_of(400, 10, 5), 0.01
    softmax = Softmax(problem)
    stack = softmax.solve(softmax.start(), alpha, floor=0, tolerance=1e-6)
    for W, used in zip(stack.W, problem.training > 0, strict=True):
        peer = LogisticRegression(C=1 / (alpha * used.sum()), tol=1e-8)
        assert pytest.approx(peer.fit(problem.Z[used], problem.labels[used]).coef_, abs=0.01) == W


def test_the_floor_is_the_likeliest_from_any_guess():
    rng = np.random.default_rng(0)
    for _ in range(300):
        k, n = rng.integers(2, 50), rng.integers(5, 3000)
        own = rng.beta(10 ** rng.uniform(-1, 1.5), 1, n)
        own[rng.random(n) < rng.choice([0, 0.002, 0.3, 1])] *= 10 ** rng.uniform(-17, -1)

        def loss(floor, own=own, k=k):
            return -np.log((1 - floor) * own + floor / k).mean()

        best = minimize_scalar(loss, bounds=(1e-5, 0.95), options={"xatol": 1e-8})
        found = _best_floor(own, k, rng.choice([0, 0.001, 0.1, 0.95]))
        assert loss(max(found, 1e-5)) <= best.fun + 1e-4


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
    quantise = type(fit.linear._distiller).quantise

    def unlucky(*arguments):
        weights = quantise(*arguments)
        weights.values[-1, 0] *= -1
        return weights

    monkeypatch.setattr(type(fit.linear._distiller), "quantise", unlucky)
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


@pytest.mark.parametrize(("size", "penalty"), [(Size(2), "linf"), (Size(nonzeros=30), "l1")])
def test_the_papers_penalties_compete_on_many_features(size, penalty):
    said = []
    Fit(*blobs(90, 120, 3), np.arange(3), progress=said.append).linear.train(size)
    assert f"least squares with {penalty}" in said
