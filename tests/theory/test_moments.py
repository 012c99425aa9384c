"""General mixtures and the moment theory, against samples, simulation and the older theory."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from onebit.compression import usual_compressions
from onebit.datasets.mixture import draw_mixture
from onebit.errors import InputError
from onebit.labels.noise import corrupt
from onebit.metrics.evaluation import on_mixture
from onebit.metrics.mixture import class_errors
from onebit.solvers import solve_path
from onebit.theory import advice, predict, predict_from_moments

FLIPS = [[0.8, 0.2, 0], [0, 1, 0], [0.1, 0.1, 0.8]]
GENERAL = {"d": 100, "n": 150, "k": 3, "r": 0.4, "sigma": [2, 2, 3], "spectrum": [1, 0.5, 1]}
GENERAL |= {"priors": [0.6, 0.3, 0.1], "transition": FLIPS}
GRIDS = {"l2": [10, 300, 3000, 1e5], "l1": [10, 30, 100], "linf": [100, 700, 3000]}


def classes_of(keys, trial):
    return trial.gaussians()


@pytest.mark.parametrize("sampling", ["iid", "balanced"])
def test_rows_follow_the_priors_the_transition_and_the_spectrum(sampling):
    keys = GENERAL | {"d": 6, "n": 100_000, "sampling": sampling}
    trial = draw_mixture(**keys, seed=0, trial=0)
    counts = np.bincount(3 * trial.true_labels + trial.labels).reshape(3, 3)
    expected = 100_000 * np.array(GENERAL["priors"])[:, None] * FLIPS
    assert np.all(np.abs(counts - expected) <= (4 * np.sqrt(expected) if sampling == "iid" else 1))
    for a, (sigma, decay) in enumerate(zip(keys["sigma"], keys["spectrum"], strict=True)):
        values = np.arange(1, 7.0) ** -decay
        sample = trial.basis.T @ np.cov(trial.X[trial.true_labels == a].T) @ trial.basis
        assert sample / sigma**2 == pytest.approx(np.diag(values / values.mean()), abs=0.1)


def test_exact_errors_are_those_of_a_large_sample():
    keys, rng = GENERAL | {"d": 8, "n": 200_000}, np.random.default_rng(0)
    trial, bias = draw_mixture(**keys, seed=1, trial=0), np.array([1, 0, -2.0])
    W, classes = trial.means.T + rng.normal(size=(1, 8, 3)), classes_of(keys, trial)
    wrong = (trial.X @ W[0] + bias).argmax(axis=1) != trial.true_labels
    by_class = np.bincount(trial.true_labels, wrong) / np.bincount(trial.true_labels)
    measured = on_mixture(W, classes, (), bias=bias)
    assert [measured[f"error_class_{a}"][0] for a in range(3)] == pytest.approx(by_class, abs=0.01)
    assert measured["error"] == pytest.approx(wrong.mean(), abs=0.004)
    assert measured["error_balanced"] == pytest.approx(by_class.mean(), abs=0.005)
    assert class_errors(0 * W, classes, bias).tolist() == [[0, 1, 1]]


@pytest.mark.parametrize("penalty", GRIDS)
def test_it_matches_simulation_of_a_general_mixture(penalty):
    bits, trials = [1, "ternary", 2, 4], []
    for number in range(60):
        trial = draw_mixture(**GENERAL, seed=0, trial=number)
        W = solve_path(*trial.training(), penalty, GRIDS[penalty]).weights
        trials.append(on_mixture(W, classes_of(GENERAL, trial), usual_compressions(penalty, bits)))
    predicted = predict(**GENERAL, penalty=penalty, lambdas=GRIDS[penalty], bits=bits)
    for quantity in trials[0]:
        values = np.array([trial[quantity] for trial in trials])
        allowed = 0.015 + 3 * values.std(axis=0) / np.sqrt(60)
        assert np.all(np.abs(predicted[quantity] - values.mean(axis=0)) <= allowed), quantity


@pytest.mark.parametrize("penalty", GRIDS)
def test_the_papers_mixture_is_a_special_case(penalty):
    keys = {"d": 120, "n": 200, "k": 3, "r": 0.5, "c": 0.2, "sigma": 2.5, "sampling": "balanced"}
    ours, older = (
        predict(**keys, penalty=penalty, lambdas=GRIDS[penalty], theory=theory)["error"]
        for theory in ("moment", "finite_size")
    )
    assert ours.tolist() == pytest.approx(older.tolist(), abs=0.015)
    spelt = keys | {"sigma": [2.5] * 3, "priors": [1 / 3] * 3, "spectrum": 0}
    assert (
        draw_mixture(**spelt, seed=0, trial=0).X == draw_mixture(**keys, seed=0, trial=0).X
    ).all()


def test_ridge_holds_at_interpolation_with_many_classes():
    keys, errors = {"d": 150, "n": 150, "k": 8, "c": 0.2, "sigma": 2, "spectrum": 1}, []
    for number in range(100):
        trial = draw_mixture(**keys, seed=0, trial=number)
        W = solve_path(*trial.training(), "l2", [0.1]).weights
        errors.append(on_mixture(W, classes_of(keys, trial), (), draw=number)["error"])
    predicted = predict(**keys, penalty="l2", lambdas=[0.1])["error"].item()
    assert predicted == pytest.approx(np.mean(errors), abs=0.015)


def test_points_near_interpolation_are_left_out_but_for_ridge():
    keys = GENERAL | {"n": 100}
    for penalty, answered in {"l2": [1, 1], "l1": [0, 1], "linf": [0, 1]}.items():
        errors = predict(**keys, penalty=penalty, lambdas=[1e-3, GRIDS[penalty][1]])["error"]
        assert errors.notna().tolist() == answered


@pytest.mark.parametrize("penalty", GRIDS)
def test_it_predicts_real_digits_with_an_intercept(penalty):
    X, y = load_digits(n_class=5, return_X_y=True)
    X, rng, errors = X / 16, np.random.default_rng(0), []
    lambdas = {"l2": [10, 100], "l1": [2, 5], "linf": [30, 100]}[penalty]
    pools = [np.flatnonzero(y[:700] == a) for a in range(5)]
    for _ in range(40):
        rows = np.concatenate([rng.choice(pool, 20, replace=False) for pool in pools])
        Y, centre = np.eye(5)[corrupt(y[rows], 5, 0.2, "iid", rng)], X[rows].mean(axis=0)
        W = solve_path(X[rows] - centre, Y - Y.mean(axis=0), penalty, lambdas).weights
        errors.append(np.mean(((X[700:] - centre) @ W + Y.mean(axis=0)).argmax(-1) != y[700:], -1))
    moments = [X[p].mean(axis=0) for p in pools], [np.cov(X[p].T) for p in pools], [20] * 5
    options = {"c": 0.2, "intercept": True, "test": (X[700:], y[700:])}
    predicted = predict_from_moments(*moments, penalty=penalty, lambdas=lambdas, **options)
    allowed = 0.015 + 2 * np.std(errors, axis=0) / np.sqrt(40)
    assert np.all(np.abs(predicted["error"] - np.mean(errors, axis=0)) <= allowed)


def test_advice_takes_the_same_keys():
    best = advice.best_lambda(**GENERAL, penalty="l2")
    curve = predict(**GENERAL, penalty="l2", lambdas=np.geomspace(1, 1e6, 13))["error"]
    assert best.error == pytest.approx(curve.min(), abs=0.005)
    assert advice.most_sparsity(**GENERAL, target_error=0.3).error <= 0.3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"priors": [0.5, 0.3, 0.1]}, "sum to 1"),
        ({"transition": FLIPS[:2]}, "a row for each"),
        ({"c": 0.1}, "only one"),
        ({"sigma": [1, 2]}, "one for each"),
        ({"spectrum": -1}, "spectrum"),
        ({"theory": "paper"}, "moment"),
        ({"bits": [3]}, "bits"),
        ({"d": 3000}, "d ≤ 2,000"),
    ],
)
def test_bad_mixtures_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        predict(**GENERAL | change, penalty="l2", lambdas=[1])


def test_bad_moments_are_refused():
    for covariance, message in (np.eye(3), "must be"), (np.diag([1, -1]), "semi-definite"):
        with pytest.raises(InputError, match=message):
            predict_from_moments(np.eye(2), [covariance] * 2, [5, 5], penalty="l2", lambdas=[1])
