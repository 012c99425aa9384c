"""The logistic loss through both solvers, against scikit-learn and a gap from its definition."""

import numpy as np
import pytest
from scipy.special import entr, expit, log_expit, logit
from sklearn.linear_model import LogisticRegression

from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mixture import draw_mixture
from onebit.solvers import solve_path
from onebit.solvers.certificate import certify
from onebit.solvers.grids import auto_grid
from onebit.solvers.losses import LOSSES
from onebit.solvers.newton_path import newton_strategies
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.solve import pose
from solvers.designs import DESIGNS, draw, grid

TOLERANCE = {"path": 1e-8, "cvxpy": 1e-6}
OFFSET = np.array([-0.7, 0.4, 0.0])
every_solver = pytest.mark.parametrize("solver", TOLERANCE)
every_penalty = pytest.mark.parametrize("penalty", PENALTIES)


def objective_and_gap(X, y, offset, w, penalty, lam):
    scores = X @ w + offset
    fit = -(y @ log_expit(scores) + (1 - y) @ log_expit(-scores))
    slopes = (1 - y) * expit(scores) - y * expit(-scores)
    pull = np.abs(slopes @ X)
    if penalty == "l2":
        objective = fit + lam * w @ w
        conjugate = pull @ pull / (4 * lam)
    else:
        order, dual_order = (1, np.inf) if penalty == "l1" else (np.inf, 1)
        objective = fit + lam * np.linalg.norm(w, order)
        slopes *= lam / max(lam, np.linalg.norm(pull, dual_order))
        conjugate = 0
    entropy = entr((y + slopes).clip(0)) + entr((1 - y - slopes).clip(0))
    dual = entropy.sum() + offset * slopes.sum() - conjugate
    return objective, 1 - dual / objective


def worst_gap(X, Y, offset, weights, penalty, lambdas):
    return max(
        abs(objective_and_gap(X, y, shift, w, penalty, lam)[1])
        for lam, W in zip(lambdas, weights, strict=True)
        for y, shift, w in zip(Y.T, offset, W.T, strict=True)
    )


def softened(Y):
    """Posteriors: most are within 1e-4 of 0 or 1, and a few are in doubt."""
    odds = np.exp(12 * Y + 4 * np.random.default_rng(0).standard_normal(Y.shape))
    return odds / odds.sum(axis=1, keepdims=True)


def test_the_intercept_is_the_log_odds():
    shares = np.array([1e-4, 0.2, 0.5, 0.99])
    assert LOSSES["logistic"].intercept(shares) == pytest.approx(logit(shares), abs=1e-12)


def test_confident_rows_keep_their_digits():
    loss = LOSSES["logistic"]
    scores = np.array([50.0, -50.0, 1000.0, -1000.0])
    y = np.array([1.0, 0.0, 0.0, 1.0])
    tiny = np.exp(-50)
    np.testing.assert_allclose(loss.value(scores, y), [tiny, tiny, 1000, 1000])
    np.testing.assert_allclose(2 * loss.residual(scores, y), [tiny, -tiny, -1, 1])


@every_penalty
def test_the_gap_is_as_defined_and_covers_the_excess(penalty):
    X, Y = draw("gaussian", (15, 20), seed=1)
    Y = softened(Y)
    lambdas = np.array([3, 0.3])
    best = solve_path(X, Y, penalty, lambdas, loss="logistic", offset=OFFSET)
    W = best.weights + 0.01 * np.random.default_rng(1).standard_normal(best.weights.shape)
    objective, gap = certify(pose(X, Y, penalty, "logistic", OFFSET), W, lambdas)
    for at, i in np.ndindex(2, 3):
        expected = objective_and_gap(X, Y[:, i], OFFSET[i], W[at, :, i], penalty, lambdas[at])
        assert (objective[at, i], gap[at, i]) == pytest.approx(expected, rel=1e-10)
    assert np.all(gap >= 1 - best.objective / objective)


@every_solver
@every_penalty
@pytest.mark.parametrize("design", DESIGNS)
def test_degenerate_designs_are_certified(design, penalty, solver):
    for shape in (10, 24), (25, 7):
        X, Y = draw(design, shape, seed=1)
        lambdas = grid(X, Y - 0.5, penalty, 3)
        W = solve_path(X, Y, penalty, lambdas, solver, loss="logistic", offset=OFFSET).weights
        assert worst_gap(X, Y, OFFSET, W, penalty, lambdas) <= TOLERANCE[solver]
        assert not W[:, ~X.any(axis=0)].any()


@every_solver
@pytest.mark.parametrize(("penalty", "l1_ratio", "alpha"), [("l1", 1, 0.8), ("l2", 0, 1.6)])
def test_scikit_learn_agrees(solver, penalty, l1_ratio, alpha):
    X, Y = draw("gaussian", (40, 30), seed=2)
    y = softened(Y)[:, 0]
    # A soft target is two rows, one of each label, weighted by their probabilities.
    model = LogisticRegression(
        alpha=alpha, l1_ratio=l1_ratio, solver="newton-cd", fit_intercept=False, tol=1e-8
    )
    model.fit(np.vstack([X, X]), np.repeat([1, 0], 40), sample_weight=np.append(y, 1 - y))
    w = solve_path(X, y[:, None], penalty, [0.8], solver, loss="logistic").weights[0, :, 0]
    np.testing.assert_allclose(w, model.coef_[0], atol=1e-4)
    np.testing.assert_array_equal(w != 0, model.coef_[0] != 0)


@pytest.mark.parametrize("penalty", ["l1", "linf"])
@pytest.mark.parametrize("design", ["gaussian", "binary"])
def test_both_solvers_hold_exactly_the_same_weights(penalty, design):
    X, Y = draw(design, (30, 45), seed=6)
    lambdas = grid(X, Y - 0.5, penalty, 5, decades=3)[1:] / 2
    path, cvxpy = (
        solve_path(X, Y, penalty, lambdas, s, loss="logistic").weights for s in TOLERANCE
    )
    np.testing.assert_allclose(cvxpy, path, atol=1e-6)
    held = [
        np.abs(W) == (0 if penalty == "l1" else np.abs(W).max(axis=1, keepdims=True))
        for W in (path, cvxpy)
    ]
    np.testing.assert_array_equal(*held)
    assert held[0].sum(axis=1).min() >= 45 - 30  # at most n weights are free


@every_solver
@pytest.mark.parametrize(("penalty", "order"), [("l1", np.inf), ("linf", 1)])
def test_weights_vanish_exactly_from_lambda_max(penalty, order, solver):
    X, Y = draw("gaussian", (15, 20), seed=5)
    top = np.linalg.norm((Y[:, 0] - expit(-0.7)) @ X, order)
    lambdas = [1e300, top * (1 + 1e-12), top * (1 - 1e-3)]
    W = solve_path(X, Y[:, :1], penalty, lambdas, solver, loss="logistic", offset=[-0.7]).weights
    assert not W[:2].any()
    assert W[2].any()


@every_solver
@every_penalty
def test_blank_data_gives_zero_weights(penalty, solver):
    X, Y = draw("gaussian", (6, 4), seed=7)
    assert not solve_path(0 * X, Y, penalty, [1, 1e-3], solver, loss="logistic").weights.any()
    assert not solve_path(X, 0 * Y + 0.5, penalty, [1], solver, loss="logistic").weights.any()


@every_penalty
@pytest.mark.parametrize("shape", [(20, 45), (45, 20)])
def test_each_strategy_is_right_on_its_own(penalty, shape):
    X, Y = draw("blank", shape, seed=1)
    lambdas = grid(X, Y - 0.5, penalty, 4)
    problem = pose(X, Y, penalty, "logistic", OFFSET)
    for strategy in newton_strategies(problem.penalty):
        W = strategy(problem, lambdas, 1)
        assert worst_gap(X, Y, OFFSET, W, penalty, lambdas) <= 1e-8
        assert strategy(problem, lambdas, 2).tobytes() == W.tobytes()


@every_penalty
def test_a_far_offset_needs_the_line_search(penalty):
    X, Y = draw("gaussian", (30, 5), seed=3)
    offset = np.array([-12.0, 12.0, 30.0])
    W = solve_path(X, Y, penalty, [0.01], loss="logistic", offset=offset).weights
    assert worst_gap(X, Y, offset, W, penalty, [0.01]) <= 1e-8


@every_penalty
@pytest.mark.parametrize("data", ["separable", "soft", "mnist"])
def test_the_papers_sizes_need_no_fallback(penalty, data):
    if data == "mnist":
        with np.load(MNIST_SUBSET) as subset:
            X = (subset["X_train"] - subset["X_train"].mean(axis=0)) / 255
            Y = np.eye(5)[subset["y_train"]]
    else:
        mixture = draw_mixture(d=750, n=500, k=5, r=0.8, c=0, sigma=1, seed=0, trial=0)
        X = mixture.X
        Y = np.eye(5)[mixture.labels]
    Y = (softened(Y) if data == "soft" else Y)[:, :1]
    offset = logit(Y.mean(axis=0))
    problem = pose(X, Y, penalty, "logistic", offset)
    XtE = X.T @ problem.loss.residual(offset, Y)
    lambdas = np.array(auto_grid(problem.penalty, XtE, np.sum(X**2), 500))[::-1]
    W = newton_strategies(problem.penalty)[0](problem, lambdas, 1)
    assert worst_gap(X, Y, offset, W, penalty, lambdas) <= 1e-8
    assert not W[:, ~X.any(axis=0)].any()


@every_solver
@every_penalty
def test_a_class_with_no_rows_or_all_rows_is_certified(penalty, solver):
    X, _ = draw("gaussian", (9, 4), seed=0)
    Y = np.tile([0.0, 1.0], (9, 1))
    offset = LOSSES["logistic"].intercept(Y.mean(axis=0))
    found = solve_path(X, Y, penalty, [1, 0.01], solver, loss="logistic", offset=offset)
    assert np.abs(X @ found.weights).max() < 1e-6
