"""The penalties' faces, and the defaults that a new penalty gets."""

import numpy as np
import pytest
from sklearn import linear_model

from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES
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


@pytest.mark.parametrize("penalty", [PENALTIES["l1"], PENALTIES["linf"]], ids=lambda x: x.name)
def test_the_face_gives_the_derivative_of_the_minimiser(penalty):
    X, Y = draw("gaussian", (30, 8), seed=1)
    H = X.T @ X
    h = Y[:, 0] @ X
    lam = 0.3 * penalty.lambda_max(h[:, None])[0]
    w = penalty.minimise(H, h, lam, np.zeros(8))
    nudge = 1e-4 * np.arange(8)
    moved = penalty.minimise(H, h + nudge, lam, w) - w

    face = penalty.face(w)
    directions = np.eye(8)[:, face.free]
    if face.along is not None:
        directions = np.column_stack([directions, face.along])
    along_each = np.linalg.solve(directions.T @ H @ directions, nudge @ directions)
    np.testing.assert_allclose(moved, directions @ along_each, atol=1e-10)
