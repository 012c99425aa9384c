"""Recovery finds wrong labels where it can, does no harm where it cannot, and checks its input."""

import doctest

import numpy as np
import pytest

from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mixture import draw_mixture
from onebit.errors import InputError
from onebit.labels import recover_labels, recovery
from onebit.labels.noise import corrupt
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import run_rounds
from onebit.labels.safety import is_clearly_better
from onebit.metrics import gmm_errors
from onebit.solvers import solve_path
from onebit.theory import least_error

MIXTURE = {"d": 300, "n": 300, "k": 4, "r": 0.5, "c": 0.3, "sigma": 2.8}


def draw(trial=0, **change):
    return draw_mixture(**MIXTURE | change, seed=0, trial=trial)


def wrong_share(recovered, true_labels):
    return np.mean(recovered.posterior.argmax(axis=1) != true_labels)


def assert_kept(recovered, labels, why):
    assert not recovered.is_recovered
    assert why in recovered.reason
    assert np.array_equal(recovered.posterior, np.eye(len(recovered.transition))[labels])


def test_ridge_on_recovered_labels_comes_near_the_least_error():
    errors = []
    for number in range(3):
        trial = draw(number)
        recovered = recover_labels(trial.X, trial.labels)
        assert recovered.posterior.sum(axis=1) == pytest.approx(1)
        targets = np.eye(4)[trial.labels], recovered.posterior
        paths = [solve_path(trial.X, Y, "l2", np.geomspace(1e3, 1e6, 7)).weights for Y in targets]
        errors.append(gmm_errors(paths, trial.means, MIXTURE["sigma"]))
    on_given, on_recovered = np.mean(errors, axis=0).min(axis=1)
    assert on_recovered < 1.3 * least_error(**MIXTURE) + 0.005 < on_given


@pytest.mark.parametrize(
    "transition",
    [
        np.where(np.eye(4), 0.7, 0.1),
        0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, axis=1),
        np.array([[1, 0, 0, 0], [0.4, 0.6, 0, 0], [0, 0, 1, 0], [0, 0, 0.4, 0.6]]),
    ],
    ids=["uniform", "pair", "one way"],
)
def test_the_transition_matrix_is_found(transition):
    trial = draw(d=100, n=1200, c=0, sigma=1.8, transition=transition, sampling="balanced")
    recovered = recover_labels(trial.X, trial.labels)
    assert recovered.transition == pytest.approx(transition, abs=0.1)
    assert wrong_share(recovered, trial.true_labels) < 0.03


def test_taking_out_the_echo_mends_more_labels_when_the_signal_is_weak(monkeypatch):
    def left_wrong():
        shares = []
        for number in range(6):
            trial = draw(number, d=600, k=2, r=0.7, sigma=5.5)
            posterior = run_rounds(Ridge(trial.X), trial.labels, 2).posterior
            shares.append(np.mean(posterior.argmax(axis=1) != trial.true_labels))
        return np.mean(shares)

    with_correction = left_wrong()
    monkeypatch.setattr(Ridge, "echoes", lambda ridge, *lambdas: np.zeros(len(ridge.rows)))
    assert with_correction < left_wrong() - 0.02


@pytest.mark.parametrize(("d", "n"), [(8, 1500), (200, 400)])
def test_the_rounds_do_not_split_a_large_class_even_without_the_check(d, n):
    trial = draw(d=d, n=n, k=5, sigma=np.sqrt(d) / 7, priors=[0.8, 0.14, 0.04, 0.01, 0.01])
    posterior = run_rounds(Ridge(trial.X), trial.labels, 5).posterior
    assert posterior[:, 0].mean() == pytest.approx(np.mean(trial.true_labels == 0), abs=0.05)
    assert np.mean(posterior.argmax(axis=1) != trial.true_labels) < 0.06


def test_clean_labels_are_kept():
    trial = draw(c=0)
    assert_kept(recover_labels(trial.X, trial.labels), trial.labels, "look wrong")


@pytest.mark.parametrize("shape", [(200, 5), (200, 300)])
@pytest.mark.parametrize("seed", range(4))
def test_labels_are_kept_if_the_features_say_nothing(shape, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, shape[0])
    assert_kept(recover_labels(rng.normal(size=shape), labels), labels, "kept")


def test_the_check_refuses_a_recovery_that_has_gone_wrong():
    trial = draw()
    order = np.random.default_rng(0).permutation(300)
    rounds = run_rounds(Ridge(trial.X[order]), trial.labels[order], 4)
    assert is_clearly_better(rounds)
    # A large bias gives one class all the rows.
    rounds.history[-1].calibration.parameters[3] += 50
    assert not is_clearly_better(rounds)


def test_most_wrong_labels_of_mnist_are_mended():
    images = np.load(MNIST_SUBSET)
    true = images["y_train"].astype(int)
    labels = corrupt(true, 5, 0.3, "iid", np.random.default_rng(0))
    assert wrong_share(recover_labels(images["X_train"] / 255, labels), true) < 0.1


def test_a_tall_table_sorted_by_class_gets_its_noise_estimated():
    trial = draw(d=10, n=24_000, sigma=0.7)
    assert np.diag(recover_labels(trial.X, trial.labels).transition) == pytest.approx(0.7, abs=0.03)


def test_copies_of_rows_a_class_of_one_row_and_classes_with_none():
    trial = draw()
    X = np.vstack([trial.X, trial.X[:10], np.zeros(300)])
    labels = np.concatenate([trial.labels, trial.labels[:10], [5]])
    recovered = recover_labels(X, labels, k=7)
    assert np.mean(recovered.posterior[:300].argmax(axis=1) != trial.true_labels) < 0.08
    assert not recovered.posterior[:, [4, 6]].any()
    assert np.array_equal(recovered.transition[[4, 6]], np.eye(7)[[4, 6]])
    assert recovered.transition.sum(axis=1) == pytest.approx(1)


def test_units_and_the_names_of_classes_do_not_matter():
    trial = draw(d=100, n=150, sigma=1.5)
    expected = recover_labels(trial.X, trial.labels)
    assert expected.is_recovered
    for scale, names in (
        (1e200, ["a", "b", "c", "d"]),
        (1e-200, [-1, 0.5, 2, 9]),
        (1, [0.0, 1, 2, 3]),
    ):
        found = recover_labels((trial.X + 100) * scale, np.array(names)[trial.labels])
        assert found.posterior == pytest.approx(expected.posterior, abs=1e-6)


def test_the_arguments_are_left_alone_and_the_result_repeats():
    trial = draw(d=50, n=100, sigma=1)
    X = trial.X.copy()
    first = recover_labels(trial.X, trial.labels)
    assert np.array_equal(trial.X, X)
    assert np.array_equal(first.posterior, recover_labels(X, trial.labels).posterior)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "labels", "why"),
    [
        (np.eye(30), np.zeros(30, int), "all the same"),
        (np.eye(6), np.arange(6) % 2, "fewer than 20 rows"),
        (np.full((30, 3), 0.1), np.arange(30) % 2, "no feature varies"),
        (np.eye(30, 1), np.arange(30) % 2, "kept"),
        (np.eye(30), np.arange(30), "kept"),
        (np.eye(2)[np.arange(30) % 2], np.arange(30) % 2, "look wrong"),
    ],
)
def test_labels_are_kept_where_nothing_can_be_learnt(X, labels, why):
    assert_kept(recover_labels(X, labels), labels, why)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.ones(3)}, "shape"),
        ({"X": [["a"]] * 3}, "real numbers"),
        ({"X": [[0], [np.nan], [1]]}, r"NaN.*\[1, 0\]"),
        ({"labels": [0, 1]}, "one for each row"),
        ({"labels": np.eye(3)}, "one for each row"),
        ({"labels": [0, 1, np.nan]}, "missing"),
        ({"labels": ["a", None, "b"]}, "missing"),
        ({"labels": [0, 1, 10**9]}, "at most"),
        ({"k": 2}, "need 3 classes"),
        ({"k": 3.5}, "k must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        recover_labels(**{"X": np.eye(3), "labels": [0, 1, 2]} | change)


def test_the_example():
    done = doctest.testmod(recovery)
    assert done.attempted > done.failed == 0
