"""Means and standard errors over trials, against SciPy's."""

import numpy as np
import pytest
from scipy.stats import sem

from onebit.errors import NumericalError
from onebit.metrics.curves import Evaluation, averaged, certificate, mean_and_stderr, predicted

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


def solved(lambdas, gap, objective=1.0):
    return Evaluation(np.array(lambdas), {}, gap, np.full(gap.shape, objective))


def test_the_certificate_reports_the_worst_gap_of_any_trial_and_class():
    gap = np.full((3, 2, 4), 1e-12)
    gap[2, 1, 3] = -1e-7
    row = certificate([solved(LAMBDAS, np.zeros((1, 2, 4))), solved(LAMBDAS, gap)], [])
    assert row["solutions"] == 32
    assert row["worst_gap"] == 1e-7
    assert row["worst_gap_lambda"] == 10


def test_two_solvers_may_differ_by_the_sum_of_their_gaps_and_no_more():
    path = solved(LAMBDAS, np.full((1, 2, 2), 1e-9))
    gap = np.full((1, 1, 2), 2e-9)
    row = certificate([path], [solved([10.0], gap, 1 + 2.9e-9)])
    assert row["worst_disagreement"] == pytest.approx(2.9e-9, rel=1e-4)
    with pytest.raises(NumericalError, match="disagree at λ = 10"):
        certificate([path], [solved([10.0], gap, 1 + 3.1e-9)])
