"""What every loss promises, and a loss added from outside."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from onebit.errors import InputError
from onebit.solvers import solve_path
from onebit.solvers.certificate import certify
from onebit.solvers.losses import LOSSES
from onebit.solvers.penalties import PENALTIES, solver_for
from onebit.solvers.solve import pose
from solvers.designs import draw, grid
from solvers.recipes import ElasticNet, Huber, declare

every_loss = pytest.mark.parametrize("loss", [*LOSSES.values(), Huber()], ids=lambda x: x.name)
SCORES = np.array([-3.0, -0.2, 0.1, 0.9, 4.0])
TARGETS = np.array([1.0, 0.0, 0.3, 1.0, 0.6])
OFFSET = np.array([0.3, -0.4, 0.0])


@every_loss
def test_residual_and_curvature_are_derivatives_of_the_value(loss):
    below, here, above = (loss.value(SCORES + step, TARGETS) for step in (-1e-4, 0, 1e-4))
    assert loss.residual(SCORES, TARGETS) == pytest.approx((below - above) / 4e-4, abs=1e-7)
    second = (below - 2 * here + above) / 1e-8
    assert loss.curvature(SCORES, TARGETS) == pytest.approx(second / 2, abs=1e-6)


@every_loss
def test_the_conjugate_is_as_defined(loss):
    scores = np.linspace(-8, 8, 16001)[:, None]
    slopes = -2 * 0.7 * loss.residual(SCORES, TARGETS)
    largest = (slopes * scores - loss.value(scores, TARGETS)).max(axis=0)
    assert loss.conjugate(slopes, TARGETS) == pytest.approx(largest, abs=1e-6)


@every_loss
def test_the_expression_has_the_same_value(loss):
    found = loss.expression(cp, cp.Constant(SCORES), TARGETS).value
    assert found == pytest.approx(loss.value(SCORES, TARGETS).sum())


@every_loss
def test_the_intercept_is_the_best_constant(loss):
    Y = np.eye(3)[[0, 1, 1, 2, 2, 2, 2, 2, 2, 2]]
    for y, found in zip(Y.T, loss.intercept(Y.mean(axis=0)), strict=True):
        best = minimize_scalar(lambda score, y=y: loss.value(score, y).sum())
        assert found == pytest.approx(best.x, abs=1e-6)
    assert np.isfinite(loss.intercept(np.array([0.0, 1.0]))).all()


@pytest.mark.parametrize("solver", ["path", "cvxpy"])
@pytest.mark.parametrize("shape", [(12, 20), (2100, 4)])
def test_an_offset_shifts_the_targets_of_squares(solver, shape):
    X, Y = draw("gaussian", shape, seed=0)
    found = solve_path(X, Y, "l1", [0.5, 2], solver, offset=OFFSET)
    shifted = solve_path(X, Y - OFFSET, "l1", [0.5, 2], solver)
    np.testing.assert_array_equal(found.weights, shifted.weights)
    np.testing.assert_array_equal(found.objective, shifted.objective)


@pytest.mark.parametrize("penalty", [*PENALTIES.values(), ElasticNet()], ids=lambda x: x.name)
@pytest.mark.parametrize("shape", [(12, 20), (40, 6)])
def test_a_new_loss_is_solved_and_certified_for_every_penalty(monkeypatch, penalty, shape):
    declare(monkeypatch)
    X, Y = draw("blank", shape, seed=1)
    lambdas = grid(X, Y, "l1", 3, decades=3)
    found = solve_path(X, Y, penalty.name, lambdas, "cvxpy", loss="huber", offset=OFFSET)
    assert np.abs(found.gap).max() <= 1e-6
    assert not found.weights[:, ~X.any(axis=0)].any()

    w = cp.Variable(shape[1])
    fit = cp.sum(cp.huber(X @ w + OFFSET[1] - Y[:, 1], 0.5))
    least = cp.Problem(cp.Minimize(fit + lambdas[1] * penalty.expression(cp, w))).solve(cp.CLARABEL)
    assert found.objective[1, 1] == pytest.approx(least, rel=1e-6)

    problem = pose(X, Y, penalty.name, "huber", OFFSET)
    objective, gap = certify(problem, found.weights + 0.01, lambdas)
    assert np.all(gap >= 1 - found.objective / objective)


def test_a_new_loss_goes_to_cvxpy_and_needs_targets_in_range(monkeypatch):
    declare(monkeypatch)
    X, Y = draw("gaussian", (6, 4), seed=0)
    assert solver_for("l1", "path", "huber") == "cvxpy"
    assert solver_for("elastic", "path") == "cvxpy"
    assert solver_for("l1", "path") == "path"
    with pytest.raises(InputError, match="loss huber has no path solver"):
        solve_path(X, Y, "l1", [1], loss="huber")
    for outside in Y - 0.1, Y + 0.1:
        with pytest.raises(InputError, match=r"needs targets in \[0, 1\]"):
            solve_path(X, outside, "l1", [1], "cvxpy", loss="huber")
