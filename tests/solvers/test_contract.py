"""What every solver promises for every penalty."""

import numpy as np
import pytest
from scipy.optimize import minimize

from onebit.solvers import solve_path
from onebit.solvers.penalties import PENALTIES
from solvers.designs import DESIGNS, draw, grid, lambda_max, objective_and_gap, worst_gap

TOLERANCE = {"path": 1e-8, "cvxpy": 1e-6}
every_solver = pytest.mark.parametrize("solver", TOLERANCE)
every_penalty = pytest.mark.parametrize("penalty", PENALTIES)
every_norm = pytest.mark.parametrize("penalty", ["l1", "linf"])


@every_solver
@every_penalty
@pytest.mark.parametrize("design", DESIGNS)
def test_degenerate_designs_are_certified(design, penalty, solver):
    for shape in (10, 24), (25, 7):
        X, Y = draw(design, shape, seed=1)
        lambdas = grid(X, Y, penalty, 3)
        solution = solve_path(X, Y, penalty, lambdas, solver)
        assert worst_gap(X, Y, solution.weights, penalty, lambdas) <= TOLERANCE[solver]
        assert not solution.weights[:, ~X.any(axis=0)].any()


@every_solver
@every_penalty
def test_results_follow_the_order_given(penalty, solver):
    X, Y = draw("gaussian", (20, 30), seed=2)
    lambdas = [0.5, 7, 0.01, 0.5, 3]
    solution = solve_path(X, Y, penalty, lambdas, solver)
    assert solution.weights.shape == (5, 30, 3)
    assert solution.weights.flags.c_contiguous
    np.testing.assert_array_equal(solution.weights[0], solution.weights[3])
    for at, label in np.ndindex(5, 3):
        w = solution.weights[at, :, label]
        objective, gap = objective_and_gap(X, Y[:, label], w, penalty, lambdas[at])
        assert solution.objective[at, label] == pytest.approx(objective, rel=1e-12)
        assert solution.gap[at, label] == pytest.approx(gap, abs=1e-10)


@every_solver
def test_orthonormal_columns_give_the_closed_forms(solver):
    X = np.linalg.qr(np.random.default_rng(3).standard_normal((9, 4)))[0]
    Y = X @ np.array([[3.0], [-2.0], [0.5], [0.0]])
    expected = {
        "l2": [0.75, -0.5, 0.125, 0],
        "l1": [1.5, -0.5, 0, 0],
        "linf": [1.75, -1.75, 0.5, 0],
    }
    for penalty, w in expected.items():
        found = solve_path(X, Y, penalty, [3], solver).weights[0, :, 0]
        np.testing.assert_allclose(found, w, atol=1e-8)


def test_linf_agrees_with_a_general_optimiser():
    X, Y = draw("integer", (8, 12), seed=4)
    y, lam = Y[:, 0], 2.0
    reference = minimize(
        lambda v: np.sum((X @ v[1:] - y) ** 2) + lam * v[0],
        np.zeros(13),
        constraints={"type": "ineq", "fun": lambda v: np.append(v[0] - v[1:], v[0] + v[1:])},
        tol=1e-13,
    )
    assert solve_path(X, Y, "linf", [lam]).objective[0, 0] == pytest.approx(reference.fun, rel=1e-7)


@every_solver
@every_norm
@pytest.mark.parametrize("shape", [(15, 20), (6, 450)])
def test_weights_vanish_exactly_from_lambda_max(penalty, solver, shape):
    X, Y = draw("gaussian", shape, seed=5)
    Y = Y[:, :1]
    top = lambda_max(X, Y, penalty)[0]
    assert PENALTIES[penalty].lambda_max(X.T @ Y)[0] == pytest.approx(top, rel=1e-14)
    W = solve_path(X, Y, penalty, [1e300, 2 * top, top, top * (1 - 1e-6)], solver).weights
    assert not W[:3].any()
    assert W[3].any()


@every_norm
def test_both_solvers_hold_exactly_the_same_weights(penalty):
    X, Y = draw("gaussian", (40, 60), seed=6)
    lambdas = grid(X, Y, penalty, 7)[1:]
    path, cvxpy = (solve_path(X, Y, penalty, lambdas, solver).weights for solver in TOLERANCE)
    np.testing.assert_allclose(cvxpy, path, atol=1e-9)
    held = [
        np.abs(W) == (0 if penalty == "l1" else np.abs(W).max(axis=1, keepdims=True))
        for W in (path, cvxpy)
    ]
    np.testing.assert_array_equal(*held)
    assert held[0].sum(axis=1).min() >= 60 - 40  # at most n weights are free


def test_cvxpy_finds_the_boundary_despite_an_offset():
    X, Y = draw("offset", (8, 450), seed=942, centred=True)
    size = np.abs(solve_path(X, Y, "linf", grid(X, Y, "linf", 2)[1:], "cvxpy").weights[0])
    assert (size < size.max(axis=0)).sum(axis=0).max() < 8


@every_solver
@every_penalty
@pytest.mark.parametrize("blank", ["X", "Y"])
def test_all_zero_data_gives_zero_weights(penalty, solver, blank):
    X, Y = draw("gaussian", (6, 4), seed=7)
    solution = solve_path(X * (blank != "X"), Y * (blank != "Y"), penalty, [1, 1e-3], solver)
    assert not solution.weights.any()
    assert not solution.gap.any()


@every_solver
@every_penalty
@pytest.mark.parametrize("unit", [1e-60, 1e-6, 1e6, 1e60])
def test_scaling_x_and_lambda_together_changes_no_fit(penalty, solver, unit):
    X, Y = draw("gaussian", (12, 18), seed=8)
    lambdas = grid(X, Y, penalty, 3)
    plain = solve_path(X, Y, penalty, lambdas).weights
    scaled = lambdas * unit ** (2 if penalty == "l2" else 1)
    W = solve_path(X * unit, Y, penalty, scaled, solver).weights
    np.testing.assert_allclose(unit * X @ W, X @ plain, atol=1e-6)


@every_solver
@every_penalty
def test_any_real_array_is_accepted_and_left_alone(penalty, solver):
    X, Y = draw("integer", (14, 9), seed=9)
    expected = solve_path(X, Y, penalty, [2.0]).objective
    frozen = np.asfortranarray(X)
    frozen.flags.writeable = False
    for same in frozen, X.astype(np.int8), X.tolist(), np.repeat(X, 2, axis=1)[:, ::2]:
        found = solve_path(same, Y.astype(bool), penalty, (2,), solver).objective
        np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_cvxpy_reduces_many_blocks_of_rows():
    X, Y = draw("gaussian", (9000, 3), seed=10)
    expected = np.linalg.solve(X.T @ X + 5 * np.eye(3), X.T @ Y)
    np.testing.assert_allclose(solve_path(X, Y, "l2", [5], "cvxpy").weights[0], expected)
