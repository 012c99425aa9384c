"""The intervals cover the truth as often as they say, and verdicts follow from them."""

import numpy as np
import pytest
from scipy import stats

from onebit.metrics import q_k
from onebit.paper.claims.conditions import Condition
from onebit.paper.intervals import (
    Estimates,
    Interval,
    average,
    largest,
    mean_of,
    root_mean_square,
    smallest,
    widened,
)

CURVES = np.repeat(range(4), 5)
SUMMARIES = {
    "largest": (largest, np.max),
    "smallest": (smallest, np.min),
    "average": (lambda each: average(each, CURVES), np.mean),
    "rms": (lambda each: root_mean_square(each, CURVES), lambda true: np.mean(true**2) ** 0.5),
}


@pytest.mark.parametrize("trials", [2, 6, 40])
def test_one_mean_gets_students_interval(trials):
    samples = np.random.default_rng(trials).normal(size=trials)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert largest(mean_of(samples))[1:] == pytest.approx(tuple(expected))


def test_one_trial_gives_no_interval():
    found = largest(Estimates(np.array([0.1]), widened([0.0], [1])))
    assert found == (0.1, -np.inf, np.inf)


@pytest.mark.parametrize("name", SUMMARIES)
@pytest.mark.parametrize("spread", [0, 1, 10])
@pytest.mark.parametrize("err_together", [False, True])
def test_coverage(name, spread, err_together):
    summary, of_truth = SUMMARIES[name]
    rng = np.random.default_rng(0)
    true = spread * rng.normal(size=len(CURVES))
    stderr = rng.uniform(0.5, 1.5, len(CURVES))
    intervals = []
    for _ in range(400):
        noise = rng.normal(size=4)[CURVES] if err_together else rng.normal(size=len(CURVES))
        intervals.append(summary(Estimates(true + stderr * noise, stderr)))
    _, low, high = np.transpose(intervals)
    # 92% is three standard errors below 95%.
    assert np.mean((low <= of_truth(true)) & (of_truth(true) <= high)) > 0.92
    assert np.mean(high - low) < 8


def test_a_ratio_has_the_spread_of_simulated_ones():
    rng = np.random.default_rng(0)
    simulated = rng.normal(3, 0.1, 10_000) / rng.normal(2, 0.05, 10_000)
    ratio = Estimates(np.array([3]), np.array([0.1])) / Estimates(np.array([2]), np.array([0.05]))
    assert (ratio.value[0], ratio.stderr[0]) == pytest.approx((1.5, simulated.std()), rel=0.03)


def test_margins_undo_q_k_and_stay_finite():
    errors = np.array([0, *q_k([9, 2], 5), 0.8])
    margins = Estimates(errors, errors / 10).margins(5)
    assert margins.value == pytest.approx([37, 9, 2, 0], rel=5e-3)
    assert margins.stderr[1] == pytest.approx(0.1 / 9, rel=0.05)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (1, 2, "holds"),
        (1.5, 2.1, "inconclusive"),
        (0, 3, "inconclusive"),
        (np.nan, np.nan, "inconclusive"),
        (2.1, 3, "does not hold"),
        (0, 0.9, "does not hold"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, verdict):
    assert Condition("", (1, 2), None).verdict(Interval((low + high) / 2, low, high)) == verdict
