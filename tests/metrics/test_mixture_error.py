"""`gmm_error` and `margins` against Q_k, sampled test sets and closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import multivariate_normal, norm

from onebit.errors import InputError
from onebit.metrics import gmm_error, gmm_errors, q_k
from onebit.metrics.mixture import margins


def margin_of_one(W, means, sigma):
    return margins(W[None], means, sigma)[0]


def symmetric(k, margin, sigma):
    """Weights and means in general position, with this margin between every pair."""
    rng = np.random.default_rng(k)
    basis = np.linalg.qr(rng.standard_normal((k + 3, k)))[0]
    return basis + rng.standard_normal((k + 3, 1)), np.sqrt(2) * sigma * margin * basis.T


@pytest.mark.parametrize("k", [2, 3, 5, 12, 13, 20, 100])
def test_symmetric_weights_give_q_k_to_one_percent(k):
    for error in [0.5, 0.3, 0.2, 0.1, 0.03, 1e-2, 1e-3, 1e-5, 1e-8, 1e-12, 1e-15, 1e-100]:
        margin = brentq(lambda a, error=error: np.log(q_k(a, k) / error), -1, 30)
        W, means = symmetric(k, margin, sigma=1.7)
        assert gmm_error(W, means, 1.7) == pytest.approx(error, rel=0.01, abs=0)
        assert margin_of_one(W, means, 1.7) == pytest.approx(margin, abs=1e-12)


def zero_columns(W):
    W[:, 1:3] = 0


def one_column_left(W):
    W[:, 1:] = 0


def equal_columns(W):
    W[:, 2] = W[:, 3] = W[:, 0]


def parallel_columns(W):
    W[:, 1], W[:, 2] = 2 * W[:, 0], -W[:, 0]


def nearly_equal_columns(W):
    W[:, 1] = W[:, 0] + 1e-9 * W[:, 1]


def tiny_column_among_zeros(W):
    W[:, 1] *= 1e-20
    W[:, 2] = 0


def signs(W):
    W[:] = np.sign(W)


def uneven_lengths(W):
    W *= np.geomspace(0.3, 3, W.shape[1])


@pytest.mark.parametrize(("d", "k"), [(1, 4), (2, 5), (12, 5), (3, 15), (20, 15)])
@pytest.mark.parametrize(
    "change",
    [
        zero_columns,
        one_column_left,
        equal_columns,
        parallel_columns,
        nearly_equal_columns,
        tiny_column_among_zeros,
        signs,
        uneven_lengths,
    ],
)
def test_agrees_with_a_sampled_test_set(d, k, change):
    rng = np.random.default_rng(d)
    means = rng.standard_normal((k, d))
    W = means.T + 0.5 * rng.standard_normal((d, k))
    change(W)
    labels = np.arange(120_000) % k
    X = means[labels] + 1.3 * rng.standard_normal((len(labels), d))
    # A matrix product may round equal columns differently, and so break their ties.
    distinct, index = np.unique(W, axis=1, return_inverse=True)
    scores = (X @ distinct)[:, index]
    winners = scores == scores.max(axis=1, keepdims=True)
    sampled = 1 - np.mean(winners[np.arange(len(labels)), labels] / winners.sum(axis=1))
    stderr = np.sqrt(sampled * (1 - sampled) / len(labels))
    assert gmm_error(W, means, 1.3) == pytest.approx(sampled, abs=4 * stderr)


def test_agrees_with_scipy_on_asymmetric_weights():
    rng = np.random.default_rng(0)
    means = rng.standard_normal((4, 30))
    W = means.T + rng.standard_normal((30, 4))
    leads = [W[:, [own]] - np.delete(W, own, axis=1) for own in range(4)]
    correct = [
        multivariate_normal(cov=V.T @ V, seed=0, abseps=1e-7).cdf(mean @ V)
        for mean, V in zip(means, leads, strict=True)
    ]
    assert gmm_error(W, means, 1) == pytest.approx(1 - np.mean(correct), rel=1e-3)


@pytest.mark.parametrize("k", [4, 16])
def test_singular_tail_matches_its_closed_form(k):
    """On a line only the two extreme columns ever win, each on its own side of 0."""
    W, means = np.linspace(-1, 1, k)[None], np.linspace(-8, 8, k)[:, None]
    assert gmm_error(W, means, 1) == pytest.approx((k - 2 + 2 * norm.sf(8)) / k, rel=1e-3)
    angles = 2 * np.pi * np.arange(k) / k
    circle = np.stack([np.cos(angles), np.sin(angles)])
    # In a plane, far out, a class is lost only across the two edges of its wedge.
    radius = 8 / np.sin(np.pi / k)
    assert gmm_error(circle, radius * circle.T, 1) == pytest.approx(2 * norm.sf(8), rel=0.01, abs=0)


@pytest.mark.parametrize("k", [2, 3, 5, 7, 30])
@pytest.mark.parametrize("column", [np.zeros(9), np.ones(9), np.linspace(-0.7, 1.1, 9)])
def test_equal_columns_are_a_guess(k, column):
    W, means = np.tile(column[:, None], k), np.random.default_rng(0).standard_normal((k, 9))
    assert gmm_error(W, means, 1) == (k - 1) / k
    assert margin_of_one(W, means, 1) == 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    d=st.integers(1, 12),
    k=st.integers(2, 14),
    seed=st.integers(0, 99),
    power=st.integers(-250, 250),
)
def test_ignores_scale_class_order_and_a_shared_column(d, k, seed, power):
    rng = np.random.default_rng(seed)
    means = rng.standard_normal((k, d))
    W = means.T + rng.standard_normal((d, k))
    error, order = gmm_error(W, means, 0.8), rng.permutation(k)
    assert 0 < error < 1
    assert gmm_error(W * 10.0**power, means, 0.8) == pytest.approx(error, rel=1e-4)
    assert margin_of_one(W * 10.0**power, means, 0.8) == pytest.approx(margin_of_one(W, means, 0.8))
    moved = W[:, order] + rng.standard_normal((d, 1))
    assert gmm_error(moved, means[order], 0.8) == pytest.approx(error, rel=0.01)


def test_batches_match_single_calls_and_the_margin_its_definition():
    rng = np.random.default_rng(1)
    means, Ws = rng.standard_normal((4, 6)), rng.standard_normal((3, 6, 4))
    assert gmm_errors(Ws, means, 2) == pytest.approx([gmm_error(W, means, 2) for W in Ws])
    own, rival = np.nonzero(~np.eye(4, dtype=bool))
    leads = Ws[:, :, own] - Ws[:, :, rival]
    mean = np.sum(leads * means.T[:, own], axis=1).mean(axis=1)
    spread = np.sqrt(np.sum(leads**2, axis=1).mean(axis=1))
    assert margins(Ws, means, 2) == pytest.approx(mean / (2 * spread))


@pytest.mark.parametrize(
    ("W", "means", "sigma", "cause"),
    [
        (np.ones((3, 2)), np.ones((3, 2)), 1, "means"),
        (np.ones(3), np.ones((2, 3)), 1, "W must be"),
        (np.ones((3, 1)), np.ones((1, 3)), 1, "k ≥ 2"),
        (np.full((3, 2), np.nan), np.ones((2, 3)), 1, "finite"),
        (np.ones((3, 2)), np.full((2, 3), np.inf), 1, "finite"),
        (np.ones((3, 2)), np.ones((2, 3)), 0, "sigma"),
        (np.ones((3, 2)), np.ones((2, 3)), np.nan, "sigma"),
    ],
)
def test_bad_input_is_named(W, means, sigma, cause):
    with pytest.raises(InputError, match=cause):
        gmm_error(W, means, sigma)
