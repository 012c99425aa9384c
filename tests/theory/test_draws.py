"""What the theories that draw weights measure, and how their standard errors are used."""

import numpy as np
import pytest
from scipy.stats import sem

from declarations import declared
from onebit.compression import Compression, OneBit
from onebit.datasets.mixture import Mixture
from onebit.metrics.quantities import Quantity
from onebit.theory import advice, finite_size, predict, predict_columns, predict_from_moments

MIXTURE = Mixture(d=20, n=40, k=3, r=0.5, c=0.1, sigma=2)


@pytest.mark.parametrize("theory", ["finite_size", "moment"])
def test_columns_are_the_mean_and_standard_error_of_so_many_draws(theory):
    errors = []

    class Spy(Quantity):
        name = "spy"

        def measure(self, trial):
            errors.append(trial.class_errors.mean(axis=1))

    with declared(Spy):
        columns = predict_columns(MIXTURE, "l2", [1, 100], theory, (), most_draws=20)
    assert len(errors) == 20
    assert columns["error"] == pytest.approx(np.mean(errors, axis=0))
    assert columns["error_stderr"] == pytest.approx(sem(errors))


def test_a_grid_that_is_solved_in_batches_gives_the_same_columns(monkeypatch):
    lambdas = [1, 3, 10, 20, 30]
    whole = predict_columns(MIXTURE, "l1", lambdas, "finite_size", most_draws=4)
    monkeypatch.setattr(finite_size, "_BATCH_WEIGHTS", 2 * MIXTURE.d * MIXTURE.k)
    batched = predict_columns(MIXTURE, "l1", lambdas, "finite_size", most_draws=4)
    for name, values in whole.items():
        assert batched[name] == pytest.approx(values, rel=1e-4)


def test_the_shares_that_compressions_are_given_are_the_papers():
    given = []

    class Spy(Compression):
        error_name = "error_spy"

        def compress(self, W, predicted_share):
            given.append(predicted_share)
            return W

    lambdas = [5, 20]
    predict_columns(MIXTURE, "l1", lambdas, "finite_size", [Spy()], most_draws=1)
    predict_columns(MIXTURE, "linf", lambdas, "finite_size", [Spy()], most_draws=1)
    assert given[0] == pytest.approx(
        predict_columns(MIXTURE, "l1", lambdas, "paper")["nonzero_share"]
    )
    assert given[1] is None


def test_compressions_choose_a_theory_that_applies_them():
    curve = predict(**vars(MIXTURE), penalty="l2", lambdas=[1], compressions=[OneBit()])
    assert "error_one_bit" in curve


def test_each_goal_gets_the_least_of_its_own_error(monkeypatch):
    def apart(mixture, penalty, lambdas, draws):
        """The signs gain a fifth of a point where the whole weights lose five."""
        steps = np.log10(lambdas)
        columns = {"lambda": lambdas, "boundary_share": 0 * steps}
        columns["error"] = 0.04 + 0.05 * (steps - 2) ** 2
        columns["error_one_bit"] = 0.013 + 0.002 * (steps - 3) ** 2
        return columns

    monkeypatch.setattr(advice, "_predicted", apart)
    monkeypatch.setattr(advice, "_scan", lambda *given: apart(0, 0, np.logspace(0, 5, 11), 0))
    whole = advice.best_lambda(**vars(MIXTURE), penalty="linf")
    signs = advice.best_lambda(**vars(MIXTURE), penalty="linf", compressed=True)
    assert (whole.error, signs.compressed_error) == pytest.approx((0.04, 0.013), abs=1e-4)


def test_the_sparsest_advice_keeps_two_standard_errors_in_hand(monkeypatch):
    def rising(mixture, penalty, lambdas, draws):
        ones = np.ones(len(lambdas))
        error = 0.01 * np.log(lambdas)
        return {
            "lambda": lambdas,
            "error": error,
            "error_stderr": ones / 500,
            "nonzero_share": ones,
        }

    def scan(mixture, penalty, draws):
        return rising(mixture, penalty, np.exp(np.arange(20.0)), draws)

    monkeypatch.setattr(advice, "_predicted", rising)
    monkeypatch.setattr(advice, "_scan", scan)
    found = advice.most_sparsity(**vars(MIXTURE), target_error=0.1)
    assert 0.095 < found.error <= 0.096


def test_with_an_intercept_and_no_weights_the_commonest_class_wins():
    moments = np.eye(2), [np.eye(2)] * 2, [800, 200]
    curve = predict_from_moments(*moments, penalty="l2", lambdas=[1e12], intercept=True)
    assert curve["error"].item() == pytest.approx(0.2)
