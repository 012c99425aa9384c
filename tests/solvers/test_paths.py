"""The path solvers on hard, real and awkwardly shaped data."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mixture import draw_mixture
from onebit.datasets.mnist import Mnist
from onebit.solvers import solve_path
from onebit.solvers.certificate import gap_bound
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.solve import pose
from solvers.designs import DESIGNS, SHAPES, draw, grid, worst_gap

every_penalty = pytest.mark.parametrize("penalty", PENALTIES)
every_norm = pytest.mark.parametrize("penalty", ["l1", "linf"])


def solved_gap(X, Y, penalty, lambdas, solver="path"):
    weights = solve_path(X, Y, penalty, lambdas, solver).weights
    return worst_gap(X, Y, weights, penalty, lambdas)


@pytest.fixture(scope="module")
def mnist():
    subset = np.load(Path(__file__).parents[2] / "data" / "mnist_subset.npz")
    labels, rng = subset["y_train"].astype(int), np.random.default_rng(0)
    wrong = rng.random(500) < 0.4
    labels[wrong] = (labels[wrong] + rng.integers(1, 5, wrong.sum())) % 5
    return subset["X_train"] / 255, np.eye(5)[labels]


@every_penalty
@pytest.mark.parametrize("design", DESIGNS)
def test_every_shape_of_degenerate_design(design, penalty):
    for seed, shape in enumerate(SHAPES * 4):
        # With centred targets, round-off from an offset exceeds 1e-7 in the certificate itself.
        X, Y = draw(design, shape, seed, centred=seed % 2 and design != "offset")
        lambdas = grid(X, Y, penalty, points=[2, 5, 12][seed % 4 % 3])
        assert solved_gap(X, Y, penalty, lambdas) <= (1e-7 if design == "offset" else 1e-8)


@every_norm
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(data=st.data(), n=st.integers(1, 7), d=st.integers(1, 9))
def test_tiny_integer_problems_full_of_ties(penalty, data, n, d):
    X = data.draw(arrays(np.int8, (n, d), elements=st.integers(-2, 2))) * 1.0
    Y = data.draw(arrays(np.int8, (n, 2), elements=st.integers(-1, 1))) * 1.0
    # Whole numbers fall exactly on the kinks of these paths.
    assert solved_gap(X, Y, penalty, [12, 8, 6, 4, 3, 2, 1, 0.5, 0.01]) <= 1e-8


@every_norm
def test_the_first_method_suffices_for_copies_of_a_dependent_column(penalty):
    X, Y = draw("constant", (12, 40), seed=774, centred=True)
    lambdas = grid(X, Y, penalty, 2)
    W = PENALTIES[penalty].path_methods()[0](X, Y, lambdas, 1)
    assert np.isfinite(W).all()
    assert worst_gap(X, Y, W, penalty, lambdas) <= 1e-8


def test_working_sets_grow_past_many_copies_of_a_few_columns():
    X, Y = draw("powers", (28, 1371), seed=165)
    assert solved_gap(X, Y, "linf", grid(X, Y, "linf", 25)) <= 1e-8


@every_penalty
@pytest.mark.parametrize("design", ["gaussian", "blank", "binary", "dependent_units"])
@pytest.mark.parametrize("shape", [(20, 45), (45, 20)])
def test_each_fallback_is_right_on_its_own(penalty, design, shape):
    X, Y = draw(design, shape, seed=1)
    lambdas = grid(X, Y, penalty, 6)
    for method in PENALTIES[penalty].path_methods()[1:]:
        W = method(X, Y, lambdas, 1)
        assert worst_gap(X, Y, W, penalty, lambdas) <= 1e-8
        assert not W[:, ~X.any(axis=0)].any()


@every_penalty
@pytest.mark.parametrize(("d", "n"), [(750, 500), (1200, 300), (600, 300)])
def test_the_papers_mixtures(penalty, d, n):
    mixture = draw_mixture(d=d, n=n, k=5, r=0.8, c=0.3, sigma=1, seed=0, trial=0)
    X, Y = mixture.X, np.eye(5)[mixture.labels]
    assert solved_gap(X, Y, penalty, grid(X, Y, penalty, 40)) <= 1e-8


@every_penalty
@pytest.mark.parametrize(
    ("solver", "tolerance", "points", "k"), [("path", 1e-8, 40, 5), ("cvxpy", 1e-6, 3, 1)]
)
def test_mnist(mnist, penalty, solver, tolerance, points, k):
    X, Y = mnist[0], mnist[1][:, :k]
    useful = grid(X, Y, penalty, points)
    lambdas = np.append(useful, 1e-4)
    solution = solve_path(X, Y, penalty, lambdas, solver)
    W = solution.weights
    assert worst_gap(X, Y, W[:-1], penalty, useful) <= tolerance
    assert not W[:, ~X.any(axis=0)].any()

    bound = gap_bound(pose(X, Y, penalty), W, lambdas, solution.objective, solver)
    assert np.all(bound[:-1] == tolerance)
    assert worst_gap(X, Y, W[-1:], penalty, [1e-4]) <= bound[-1].max() < 1e-3


@every_norm
def test_one_large_lambda(mnist, penalty):
    X, Y = mnist
    assert solved_gap(X, Y, penalty, 0.8 * grid(X, Y, penalty, 1)) <= 1e-8


@pytest.mark.parametrize("shape", [(60, 15), (15, 60)])
def test_ridge_with_columns_in_very_different_units(shape):
    X, Y = draw("units", shape, seed=3)
    assert (
        solved_gap(X, Y, "l2", np.geomspace(1e12, 1e3 if shape[0] < shape[1] else 1e-6, 9)) <= 1e-8
    )


@every_penalty
@pytest.mark.parametrize("shape", [(40, 60), (10, 500)])
def test_threads_change_no_bit(penalty, shape):
    X, Y = draw("binary", shape, seed=4)
    lambdas = grid(X, Y, penalty, 10)
    one, *more = (solve_path(X, Y, penalty, lambdas, threads=threads) for threads in (1, 2, 8))
    for other in more:
        assert other.weights.tobytes() == one.weights.tobytes()
        assert other.gap.tobytes() == one.gap.tobytes()


@every_penalty
@pytest.mark.parametrize(("shape", "copies"), [((30, 6000), 5), ((60_000, 40), 0.5)])
def test_memory_stays_in_proportion_to_x(penalty, shape, copies):
    X, Y = draw("gaussian", shape, seed=5)
    lambdas = grid(X, Y, penalty, 8)
    solve_path(X[:5, :5], Y[:5], penalty, [1.0])  # imports and compilation are not counted
    tracemalloc.start()
    try:
        weights = solve_path(X, Y, penalty, lambdas).weights
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < copies * X.nbytes
    assert worst_gap(X, Y, weights, penalty, lambdas) <= 1e-8


def test_ridge_loads_no_heavy_library():
    script = (
        "import sys; from onebit.solvers import solve_path\n"
        "solve_path([[1, 2], [3, 5]], [[1], [0]], 'l2', [1, 2, 3, 4, 5])\n"
        "print(sorted({'numba', 'scipy', 'cvxpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("solver", ["path", "cvxpy"])
def test_linf_gives_the_minimiser_of_least_norm(solver):
    import cvxpy as cp

    rng = np.random.default_rng(0)
    rare = np.eye(30)[:, [0, 0, 0, 1, 1, 2, 2, 3]] * rng.uniform(0.5, 3, 8)
    X, Y = np.c_[rng.random((30, 20)), rare], np.eye(2)[np.arange(30) % 2]
    lambdas, moved = [0.01, 0.3, 3], 0
    for W in solve_path(X, Y, "linf", lambdas, solver).weights:
        for w in W.T:
            v = cp.Variable(len(w))
            same = [X @ v == X @ w, cp.abs(v) <= np.abs(w).max()]
            cp.Problem(cp.Minimize(cp.sum_squares(v)), same).solve(solver=cp.CLARABEL)
            assert w == pytest.approx(v.value, abs=1e-4)
            cp.Problem(cp.Maximize(v[20] - v[21]), same).solve(solver=cp.CLARABEL)
            moved += np.abs(v.value - w).max() > 0.01
    assert moved  # so some of these minimisers are not unique


@pytest.mark.parametrize("c", [0, 0.4])
def test_both_solvers_give_the_same_signs_on_mnist(c):
    (trial,) = Mnist(c=c).block(0, [0], [MNIST_SUBSET]).trials
    X, Y, _ = trial.problem()
    lambdas = PENALTIES["linf"].lambda_max(X.T @ Y)[1] * np.array([0.01, 0.8, 0.96])
    path, cvxpy = (solve_path(X, Y[:, [1]], "linf", lambdas, s).weights for s in ("path", "cvxpy"))
    assert np.array_equal(np.sign(path), np.sign(cvxpy))


@every_norm
@pytest.mark.parametrize("design", ["gaussian", "blank", "repeated", "binary", "dependent_units"])
def test_nested_working_sets_need_no_fallback(penalty, design):
    X, Y = draw(design, (20, 7000), seed=6)
    lambdas = grid(X, Y, penalty, 8)
    W = PENALTIES[penalty].path_methods()[0](X, Y[:, :1], lambdas, 1)
    assert worst_gap(X, Y[:, :1], W, penalty, lambdas) <= 1e-8


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_many_rare_words_get_the_weights_of_least_norm():
    import cvxpy as cp

    rng = np.random.default_rng(1)
    rare = np.eye(40)[:, rng.integers(25, size=200)] * rng.integers(1, 4, 200)
    X, y = np.c_[rng.poisson(0.5, (40, 60)), rare], np.arange(40) % 2.0
    (w,) = solve_path(X, y[:, None], "linf", [0.5]).weights[:, :, 0]
    assert np.sum(np.abs(w) < np.abs(w).max()) > len(X) + 64  # far more than at any vertex
    v = cp.Variable(len(w))
    same = [X @ v == X @ w, cp.abs(v) <= np.abs(w).max()]
    cp.Problem(cp.Minimize(cp.sum_squares(v)), same).solve(solver=cp.CLARABEL)
    assert w == pytest.approx(v.value, abs=1e-5)
