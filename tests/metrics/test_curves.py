"""Means and standard errors over trials, against SciPy's."""

import numpy as np
import pytest
from scipy.stats import sem

from onebit.metrics.curves import Evaluation, averaged, mean_and_stderr, predicted

LAMBDAS = np.array([1.0, 10.0])


def evaluation(errors):
    zeros = np.zeros((*errors.shape, 2))
    return Evaluation(LAMBDAS, {"error": errors}, zeros, zeros)


def test_the_standard_error_is_scipys_and_skips_missing_trials():
    samples = np.random.default_rng(0).normal(size=(6, 3))
    samples[:2, 0] = np.nan
    mean, stderr, count = mean_and_stderr(samples)
    assert mean == pytest.approx(np.nanmean(samples, axis=0))
    assert stderr == pytest.approx(sem(samples, nan_policy="omit"))
    assert count.tolist() == [4, 6, 6]


def test_blocks_of_trials_are_pooled():
    errors = np.random.default_rng(0).random((7, 2))
    points = list(averaged([evaluation(errors[:5]), evaluation(errors[5:])], "simulation"))
    assert [point["lambda"] for point in points] == [1, 10]
    assert [point["value"] for point in points] == pytest.approx(errors.mean(axis=0))
    assert [point["stderr"] for point in points] == pytest.approx(sem(errors))
    assert [point["trials"] for point in points] == [7, 7]


def test_a_prediction_keeps_its_standard_errors_and_drops_what_it_leaves_out():
    columns = {"lambda": LAMBDAS, "error": [np.nan, 0.2], "error_stderr": [np.nan, 0.01]}
    (point,) = predicted("moment", columns)
    assert point == {
        "lambda": 10,
        "source": "moment_theory",
        "quantity": "error",
        "value": 0.2,
        "stderr": 0.01,
        "trials": 0,
    }
