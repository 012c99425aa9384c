"""Bad input, the certificate, failing back ends, and a penalty added from outside."""

import cvxpy as cp
import numpy as np
import pytest

from onebit.errors import InputError, NumericalError
from onebit.solvers import solve_path
from onebit.solvers.certificate import certify
from onebit.solvers.penalties import PENALTIES, Lasso, Penalty
from onebit.solvers.solve import pose
from solvers.designs import draw, grid, objective_and_gap, worst_gap
from solvers.recipes import declare

every_penalty = pytest.mark.parametrize("penalty", PENALTIES)
X, Y = draw("gaussian", (12, 20), seed=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[0]}, r"X must be non-empty with shape \(n, d\)"),
        ({"X": X[:, :0]}, "X must be non-empty"),
        ({"X": X[1:]}, "X has 11 rows but Y has 12"),
        ({"X": np.where(X[2, 5] == X, np.nan, X)}, r"X holds NaN .* \[2, 5\]"),
        ({"X": X * 1e200}, "too large"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": [[1, 2], [3]]}, "real numbers"),
        ({"Y": Y[:, 0]}, r"Y must be non-empty with shape \(n, k\)"),
        ({"Y": Y + np.inf}, "Y holds NaN or infinity"),
        ({"lambdas": []}, "lambdas must be non-empty"),
        ({"lambdas": [1, 0]}, "must be positive"),
        ({"lambdas": [-1]}, "must be positive"),
        ({"lambdas": [np.nan]}, "lambdas holds NaN"),
        ({"lambdas": ["fifty"]}, "real numbers"),
        ({"penalty": "l3"}, "unknown penalty 'l3'; choose from l2, l1, linf"),
        ({"solver": "lars"}, "unknown solver 'lars'; choose from path, cvxpy"),
        ({"loss": "hinge"}, "unknown loss 'hinge'; choose from squares"),
        ({"offset": [0.0]}, "offset has 1 entries but Y has 3 columns"),
        ({"offset": [0, np.nan, 0]}, "offset holds NaN"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        solve_path(**{"X": X, "Y": Y, "penalty": "l1", "lambdas": [1.0]} | change)


def test_penalties_act_on_each_column():
    W = np.array([[1, -2], [3, 0.5]])
    totals = {name: penalty.value(W).sum() for name, penalty in PENALTIES.items()}
    assert totals == {"l2": 14.25, "l1": 6.5, "linf": 5}


@every_penalty
@pytest.mark.parametrize("shape", [(12, 20), (5000, 6), (2500, 700)])
@pytest.mark.parametrize("error", [0, 1e-2])
def test_the_gap_is_as_defined_and_covers_the_excess(penalty, shape, error):
    X, Y = draw("gaussian", shape, seed=1)
    lambdas = grid(X, Y, penalty, 3, decades=1)
    best = solve_path(X, Y, penalty, lambdas)
    W = best.weights + error * np.random.default_rng(1).standard_normal(best.weights.shape)
    objective, gap = certify(pose(X, Y, penalty), W, lambdas)
    for at, label in np.ndindex(3, 3):
        expected = objective_and_gap(X, Y[:, label], W[at, :, label], penalty, lambdas[at])
        assert (objective[at, label], gap[at, label]) == pytest.approx(
            expected, abs=1e-11, rel=1e-11
        )
    assert np.all(gap >= 1 - best.objective / objective - 1e-12)


@pytest.mark.parametrize("fault", [1e-3, np.nan])
def test_a_wrong_solution_is_named(monkeypatch, fault):
    right = Lasso().path_methods()[0]

    def wrong(X, Y, lambdas, threads):
        W = right(X, Y, lambdas, threads)
        W[lambdas == 0.25, 0, 2] += fault
        return W

    monkeypatch.setattr(Lasso, "path_methods", lambda *_: [wrong])
    with pytest.raises(NumericalError, match=r"l1 at λ = 0.25 for class 2: .* bound 1.00e-0\d"):
        solve_path(X, Y, "l1", [1, 0.25, 0.1])

    monkeypatch.setattr(Lasso, "path_methods", lambda *_: [wrong, right])
    weights = solve_path(X, Y, "l1", [1, 0.25, 0.1]).weights
    assert worst_gap(X, Y, weights, "l1", [1, 0.25, 0.1]) <= 1e-8


@pytest.mark.parametrize("solver", ["path", "cvxpy"])
@every_penalty
def test_a_lambda_lost_in_round_off_fails(penalty, solver):
    with pytest.raises(NumericalError, match="λ = 1e-25"):
        solve_path(X, Y, penalty, [1, 1e-25], solver)


def sabotage(monkeypatch, back_ends, how):
    solve = cp.Problem.solve

    def faulty(problem, **options):
        if options["solver"] in back_ends:
            if how == "crash":
                raise cp.SolverError("out of order")
            options["max_iter"] = 2
        return solve(problem, **options)

    monkeypatch.setattr(cp.Problem, "solve", faulty)


@pytest.mark.parametrize("how", ["crash", "stop early"])
@pytest.mark.parametrize("back_end", [cp.OSQP, cp.CLARABEL, cp.PIQP])
@pytest.mark.parametrize("penalty", ["l1", "linf"])
def test_another_back_end_takes_over(monkeypatch, penalty, back_end, how):
    sabotage(monkeypatch, {cp.OSQP, back_end}, how)
    weights = solve_path(X, Y, penalty, [0.5], "cvxpy").weights
    assert worst_gap(X, Y, weights, penalty, [0.5]) <= 1e-6


@pytest.mark.parametrize("how", ["crash", "stop early"])
@pytest.mark.parametrize("penalty", ["l1", "linf"])
def test_no_point_is_returned_when_every_back_end_fails(monkeypatch, penalty, how):
    sabotage(monkeypatch, [cp.OSQP, cp.CLARABEL, cp.PIQP], how)
    with pytest.raises(NumericalError, match="cvxpy solver cannot certify"):
        solve_path(X, Y, penalty, [0.5], "cvxpy")


@pytest.mark.parametrize("penalty", ["l1", "linf"])
def test_cvxpy_finds_the_solution_before_polishing(monkeypatch, penalty):
    exact = solve_path(X, Y, penalty, [0.5]).weights
    monkeypatch.setattr(type(PENALTIES[penalty]), "polish", Penalty.polish)
    np.testing.assert_allclose(solve_path(X, Y, penalty, [0.5], "cvxpy").weights, exact, atol=1e-4)


def test_a_new_penalty_needs_one_class(monkeypatch):
    declare(monkeypatch)
    # An elastic net is a lasso on data with √λ·I below it.
    stacked = np.vstack([X, np.sqrt(0.5) * np.eye(20)]), np.vstack([Y, np.zeros((20, 3))])
    expected = solve_path(*stacked, "l1", [0.5]).objective
    found = solve_path(X, Y, "elastic", [0.5], "cvxpy").objective
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    with pytest.raises(InputError, match="elastic has no path solver"):
        solve_path(X, Y, "elastic", [0.5])


def test_osqp_alone_solves_linf_for_every_class_and_lambda(monkeypatch):
    lambdas = PENALTIES["linf"].lambda_max(X.T @ Y).min() * np.array([0.5, 0.1, 0.02])
    sabotage(monkeypatch, [cp.CLARABEL, cp.PIQP], "crash")
    weights = solve_path(X, Y, "linf", lambdas, "cvxpy").weights
    assert worst_gap(X, Y, weights, "linf", lambdas) <= 1e-6


def test_a_negative_gap_is_refused(monkeypatch):
    """A dual value above the objective means that a penalty's `dual` is wrong."""
    monkeypatch.setattr(Lasso, "dual", lambda *_: (1.0, -0.1))
    with pytest.raises(NumericalError, match="the duality gap is -"):
        solve_path(X, Y, "l1", [0.5])


def test_a_fallback_replaces_the_whole_solution_with_its_own_offset(monkeypatch):
    offset = np.array([0.1, -0.2, 0.3])
    expected = solve_path(X, Y - offset, "l1", [1, 0.25])
    right = Lasso().path_methods()[0]

    def wrong(X, Y, lambdas, threads):
        W = right(X, Y, lambdas, threads)
        W[1, :, 2] = 0
        return W

    monkeypatch.setattr(Lasso, "path_methods", lambda *_: [wrong, right])
    found = solve_path(X, Y, "l1", [1, 0.25], offset=offset)
    np.testing.assert_allclose(found.weights, expected.weights, atol=1e-10)
    np.testing.assert_allclose(found.objective, expected.objective)
    assert np.abs(found.gap).max() <= 1e-8
