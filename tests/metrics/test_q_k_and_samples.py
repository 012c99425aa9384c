import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from onebit.errors import InputError
from onebit.metrics import q_k
from onebit.metrics.linear import sample_errors


def test_two_classes_give_the_normal_tail():
    a = np.linspace(-8, 36, 89)
    np.testing.assert_allclose(q_k(a, 2), norm.sf(a), rtol=1e-11)


@pytest.mark.parametrize("k", [3, 5, 100, 10_000])
def test_q_k_matches_its_integral_and_its_tail(k):
    for a in (-2, 1e-9, 0.7, 3):
        correct = quad(lambda z, a=a: norm.pdf(z) * norm.cdf(z + 2**0.5 * a) ** (k - 1), -12, 12)
        assert q_k(a, k) == pytest.approx(1 - correct[0], rel=1e-7)
    assert q_k(20, k) == pytest.approx((k - 1) * norm.sf(20), rel=1e-9, abs=0)
    assert q_k(0, k) == (k - 1) / k
    assert q_k([[-np.inf, np.inf]], k) == pytest.approx(np.array([[1, 0]]), abs=1e-14)


def errors_of(scores, labels):
    k = len(scores[0])
    return sample_errors(np.eye(k)[None], np.array(scores, float), np.array(labels), np.zeros(k))[0]


def test_tied_scores_share_the_credit():
    scores = [[2, 1, 0], [2, 1, 0], [1, 1, 0], [1, 1, 0], [0, 0, 0]]
    expected = [0, (1 + 1 / 2) / 2, (1 + 2 / 3) / 2]
    assert errors_of(scores, [0, 1, 1, 2, 2]) == pytest.approx(expected)


def test_scores_that_are_not_numbers_are_refused():
    with pytest.raises(InputError, match="NaN"):
        errors_of([[1, np.nan]], [0])


def test_q_k_does_not_load_numba():
    code = "import sys; from onebit.metrics import q_k;q_k(1, 5); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("k", [2, 5])
def test_class_errors_on_a_sample_count_whole_scores_and_share_ties(k):
    rng = np.random.default_rng(k)
    W, X = rng.integers(-1, 2, (6, 9, k)) * 1.0, rng.integers(0, 3, (400, 9)) * 1.0
    W[0], W[:, 3], W[:, 4] = 0, 1, 0
    labels, intercept = rng.integers(k, size=400), rng.integers(2, size=k) * 1.0
    scores = X @ W + intercept
    winners = scores == scores.max(axis=2, keepdims=True)
    credit = winners / winners.sum(axis=2, keepdims=True)
    expected = np.transpose([1 - credit[:, labels == j, j].mean(axis=1) for j in range(k)])
    assert sample_errors(W, X, labels, intercept) == pytest.approx(expected)
    assert sample_errors(W[:1], X, labels, intercept) == pytest.approx(expected[:1])
