"""The fastest methods on their own, since a fallback would hide their faults."""

from unittest.mock import Mock

import numpy as np
import pytest

from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mnist import Mnist
from onebit.solvers import convex, homotopy, least_norm, linf_path, ridge, solve_path
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.shifted import Diagonal, Tridiagonal
from solvers.designs import DESIGNS, draw, grid, worst_gap


@pytest.mark.parametrize("form", [Diagonal, Tridiagonal])
def test_shifted_systems_are_solved(form):
    X, Y = draw("dependent", (30, 40), seed=0)
    gram = X @ X.T
    lambdas = np.array([100, 1, 0.01])
    reduced = form(gram)
    found = reduced.rotate_back(reduced.solve(reduced.rotate(Y.T), lambdas))
    expected = [np.linalg.solve(gram + lam * np.eye(30), Y).T for lam in lambdas]
    np.testing.assert_allclose(found, expected, atol=1e-7)
    np.testing.assert_allclose(reduced.spectrum[::-1], np.linalg.svdvals(X) ** 2, atol=1e-9)


@pytest.mark.parametrize("design", ["gaussian", "blank", "dependent", "repeated_rows", "offset"])
@pytest.mark.parametrize(
    ("shape", "points"), [((210, 300), 12), ((300, 210), 12), ((210, 220), 90)]
)
def test_ridge_on_a_large_gram_matrix(design, shape, points):
    X, Y = draw(design, shape, seed=1)
    lambdas = grid(X, Y, "l2", points, decades=8)
    assert worst_gap(X, Y, ridge.by_gram(X, Y, lambdas, 1), "l2", lambdas) <= 1e-8


@pytest.mark.parametrize(
    ("penalty", "shape", "method"),
    [
        ("l2", (30, 45), 0),
        ("l2", (45, 30), 0),
        ("l1", (30, 45), 0),
        ("l1", (45, 30), 0),
        ("l1", (30, 100), 1),
        ("linf", (30, 45), 0),
        ("linf", (30, 100), 0),
        ("linf", (30, 45), 1),
    ],
)
def test_a_program_that_is_reused_solves_each_class_and_lambda(monkeypatch, penalty, shape, method):
    X, Y = draw("gaussian", shape, seed=2)
    X *= 7
    lambdas = grid(X, Y, penalty, 4, decades=1.5)[1:]
    exact = solve_path(X, Y, penalty, lambdas).weights
    monkeypatch.setattr(type(PENALTIES[penalty]), "polish", lambda self, X, y, w, lam: w)
    found = convex.methods(PENALTIES[penalty])[method](X, Y, lambdas, 1)
    np.testing.assert_allclose(X @ found, X @ exact, atol=0.01)
    value = PENALTIES[penalty].value
    np.testing.assert_allclose(value(found), value(exact), rtol=0.01, atol=1e-5)


@pytest.mark.parametrize("design", DESIGNS)
def test_linf_goes_on_in_single_precision_or_hands_back(monkeypatch, design):
    monkeypatch.setattr(homotopy, "_MANY_FREE", 5)
    solved = []
    follow = linf_path.follow

    def counted(*arguments):
        solved.append(follow(*arguments))
        return solved[-1]

    monkeypatch.setattr(linf_path, "follow", counted)
    X, Y = draw(design, (60, 90), seed=3)
    lambdas = grid(X, Y[:, :1], "linf", 15)
    W = homotopy.Linf().by_gram(X, Y[:, :1], lambdas, 1)
    assert worst_gap(X, Y[:, :1], W, "linf", lambdas) <= 1e-8
    if design == "gaussian":
        in_double, in_single = solved
        assert in_single > in_double


@pytest.mark.parametrize(("decades", "needs_gram"), [(0.3, False), (1.9, True)])
@pytest.mark.parametrize("threads", [1, 2])
def test_the_gram_matrix_takes_over_once_many_columns_are_free(
    monkeypatch, decades, needs_gram, threads
):
    X, Y = draw("gaussian", (600, 2100), seed=4)
    lambdas = grid(X, Y, "l1", 4, decades)
    by_gram = Mock(wraps=homotopy.L1().by_gram)
    monkeypatch.setattr(homotopy.L1, "by_gram", by_gram)
    W = homotopy.L1().fastest(X, Y, lambdas, threads)
    assert worst_gap(X, Y, W, "l1", lambdas) <= 1e-8
    assert by_gram.called == needs_gram


def test_rare_features_give_the_least_norm_that_a_whole_search_gives(monkeypatch):
    X, Y, _ = Mnist(c=0.4).block(0, [0], [MNIST_SUBSET]).trials[0].problem()
    lambdas = [100, 1, 0.01]
    found = solve_path(X, Y[:, :2], "linf", lambdas).weights
    monkeypatch.setattr(least_norm, "_SHORT", 1)
    expected = solve_path(X, Y[:, :2], "linf", lambdas).weights
    np.testing.assert_allclose(found, expected, atol=1e-7)
