"""The theories that draw weights report the mean and the standard error of their draws."""

import numpy as np
import pytest
from scipy.stats import sem

from declarations import declared
from onebit.datasets.mixture import Mixture
from onebit.metrics.quantities import Quantity
from onebit.theory import finite_size, predict_columns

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
