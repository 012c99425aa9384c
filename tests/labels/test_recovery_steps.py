"""Each step of the recovery against a slow and plain way to do the same."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import Ridge as Reference

from onebit.labels.calibration import Calibration, calibrate, first_guess
from onebit.labels.discriminants import discriminants
from onebit.labels.noise import corrupt
from onebit.labels.ridge import Ridge
from onebit.labels.transition import surer_counts

SHAPES = [(25, 6), (25, 60)]


def draw(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 1, (n, d))
    X[:, 0] = 0
    X[1] = X[2]
    return X, rng.dirichlet(np.ones(3), n)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("at", [1, 5, 9])
def test_left_out_scores_are_those_of_refitting(shape, at):
    X, targets = draw(*shape)
    ridge = Ridge(X)
    expected = []
    for row in range(len(X)):
        others = np.delete(targets, row, axis=0)
        model = Reference(ridge.lambdas[at]).fit(np.delete(X, row, axis=0), others)
        expected.append(model.predict(X[[row]])[0] - others.mean(axis=0))
    assert ridge.left_out_scores(targets, at) == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_held_out_scores_are_those_of_ridge(shape):
    X, targets = draw(*shape)
    ridge = Ridge(X[:20], held_out=X[20:])
    fits = [Reference(lambda_).fit(X[:20], targets[:20]) for lambda_ in ridge.lambdas]
    expected = np.array([fit.predict(X[20:]) for fit in fits])
    assert ridge.held_out_scores(targets[:20]) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("shape", [(200, 30), (200, 400)])
def test_echoes_are_the_diagonal_of_two_passes(shape):
    ridge = Ridge(np.random.default_rng(0).normal(size=shape))
    identity = np.eye(shape[0])
    two_passes = ridge.left_out_scores(ridge.left_out_scores(identity, 5), 7)
    assert ridge.echoes(5, 7) == pytest.approx(np.diag(two_passes), rel=0.06)


def test_random_labels_cannot_be_read_from_the_scores_of_few_features():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 25, 1000)
    Y = np.eye(25)[labels]
    ridge = Ridge(rng.normal(size=(1000, 10)))
    found = discriminants(ridge.left_out_scores(Y, 5), Y, ridge.echoes(5, 5).mean())
    assert np.mean(found.logits[0].argmax(axis=1) == labels) < 0.08


def test_the_calibration_finds_the_noise_and_the_likelihoods_maximum():
    rng = np.random.default_rng(0)
    n, k = 4000, 4
    logits = rng.normal(size=(2, n, k))
    true = np.argmax(3 * logits[0] + logits[1] + rng.gumbel(size=(n, k)), axis=1)
    labels = corrupt(true, k, 0.25, "iid", rng)
    sizes = np.full(k, n / k)

    def loss(calibration):
        joint, separate = calibration.scales
        P = softmax(joint * logits[0] + separate * logits[1] + calibration.parameters[3:], axis=1)
        return -np.log((P @ calibration.transition)[np.arange(n), labels]).sum()

    found = calibrate(logits, sizes, labels, first_guess(k)).calibration
    best = minimize(lambda at: loss(Calibration(at, np.zeros((k, k)))), np.zeros(3 + k))
    assert not found.counts.any()
    assert np.diag(found.transition) == pytest.approx(0.75, abs=0.03)
    assert loss(found) < best.fun + 0.3


def test_only_the_surer_half_is_counted_and_no_class_is_made_of_anothers_labels():
    first = np.array([0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1])
    labels = np.array([0, 1, 1, 1, 1, 1, 0, 0])
    assert surer_counts(np.column_stack([first, 1 - first]), labels).tolist() == [[1, 1], [0, 0]]
