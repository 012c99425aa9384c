"""The defaults that a new penalty gets, on the elastic net of the docs."""

import numpy as np
import pytest
from sklearn import linear_model

from onebit.solvers import solve_path
from solvers.designs import draw, grid
from solvers.recipes import ElasticNet, declare


def by_scikit_learn(X, y, lam):
    """Its objective is ‖Xw − y‖²/2n + α·ratio·‖w‖₁ + α(1 − ratio)·‖w‖²/2."""
    options = {"fit_intercept": False, "tol": 1e-14, "max_iter": 10**6}
    model = linear_model.ElasticNet(alpha=1.5 * lam / len(X), l1_ratio=1 / 3, **options)
    return model.fit(X, y).coef_


@pytest.mark.parametrize("shape", [(30, 60), (80, 20), (12, 300)])
@pytest.mark.parametrize("unit", [1e-2, 1, 1e3])
def test_the_elastic_net_gets_exact_zeros(monkeypatch, shape, unit):
    declare(monkeypatch)
    X, Y = draw("gaussian", shape, seed=0)
    X, y = unit * X, Y[:, 0]
    lambdas = grid(X, Y[:, :1], "l1", 4, decades=1.5)[1:]
    W = solve_path(X, Y[:, :1], "elastic", lambdas, "cvxpy").weights[:, :, 0]
    assert not W[0].all()
    for lam, solved in zip(lambdas, W, strict=True):
        expected = by_scikit_learn(X, y, lam)
        minimised = ElasticNet().minimise(X.T @ X, X.T @ y, lam, np.zeros(shape[1]))
        for w in solved, minimised:
            np.testing.assert_array_equal(w != 0, expected != 0)
            np.testing.assert_allclose(w, expected, atol=1e-4 * np.abs(expected).max())
