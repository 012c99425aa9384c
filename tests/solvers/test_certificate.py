"""The least-squares certificate on tall data, where it works from XᵀX, and the bound on the gap."""

import numpy as np
import pytest

from onebit.solvers import solve_path
from onebit.solvers.certificate import certify, gap_bound, tall_gram
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.solve import pose
from solvers.designs import draw, grid, objective_and_gap

every_penalty = pytest.mark.parametrize("penalty", PENALTIES)


def by_gram_and_by_definition(X, Y, W, penalty, lambdas):
    """Each is (2, L, k): the objectives, then the gaps."""
    problem = pose(X, Y, penalty)
    gram = tall_gram(problem, lambdas)
    assert gram is not None
    expected = [
        [objective_and_gap(X, y, w, penalty, lam) for y, w in zip(Y.T, weights.T, strict=True)]
        for lam, weights in zip(lambdas, W, strict=True)
    ]
    return np.array(certify(problem, W, lambdas, gram)), np.moveaxis(expected, -1, 0)


@every_penalty
@pytest.mark.parametrize("error", [0, 1e-8, 1e-2])
def test_the_gap_from_the_gram_matrix_is_as_defined(penalty, error):
    X, Y = draw("gaussian", (2100, 6), seed=1)
    lambdas = grid(X, Y, penalty, 3, decades=1)
    W = solve_path(X, Y, penalty, lambdas).weights + error
    found, expected = by_gram_and_by_definition(X, Y, W, penalty, lambdas)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


@every_penalty
def test_a_fit_too_close_for_the_gram_matrix_is_checked_from_residuals(penalty):
    rng = np.random.default_rng(2)
    X = rng.standard_normal((2100, 3))
    W = rng.standard_normal((1, 3, 2))
    # ‖e‖² is 1e-14 of ‖y‖², so subtracting terms of that size leaves it about two digits.
    Y = X @ W[0] + 1e-7 * rng.standard_normal((2100, 2))
    found, expected = by_gram_and_by_definition(X, Y, W, penalty, np.array([1e-12]))
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-7)


@every_penalty
@pytest.mark.parametrize(("solver", "tolerance"), [("path", 1e-8), ("cvxpy", 1e-6)])
def test_the_bound_is_the_documented_round_off_between_its_limits(penalty, solver, tolerance):
    X, Y = draw("gaussian", (12, 20), seed=3)
    y = Y[:, 0]
    w = np.linspace(-1, 1, 20)
    lambdas = np.logspace(0, -40, 81)
    objective = np.full((81, 1), 0.5)
    W = np.tile(w[:, None], (81, 1, 1))
    found = gap_bound(pose(X, Y[:, :1], penalty), W, lambdas, objective, solver)[:, 0]

    norms = np.linalg.norm(X, axis=0)
    noise = 16 * 2.0**-52 * norms * (np.linalg.norm(y) + np.linalg.norm(norms * w))
    size = {"l1": 2 * noise.max(), "linf": 2 * noise.sum(), "l2": noise @ noise / 0.5}[penalty]
    np.testing.assert_allclose(found, np.clip(size / lambdas, tolerance, 1e-3), rtol=1e-12)
    assert (found[0], found[-1]) == (tolerance, 1e-3)
