"""The least error against Appendix E, against sampling, and against an oracle on drawn rows."""

import doctest
import importlib
from functools import partial

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

from onebit.datasets.mixture import Mixture, corrupted_share
from onebit.errors import InputError
from onebit.metrics import q_k
from onebit.theory import least_error, margin_bound
from onebit.theory.best_rules import one_bit_cosine, sparse_cosine
from onebit.theory.least_error import next_signal_to_noise, overlap, signal_to_noise
from theory.mean_field import one_bit, oracle_error, sparse

PAPER = {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 2}


@pytest.mark.parametrize("k", [2, 5, 1000])
@pytest.mark.parametrize("c", [0, 1e-12])
def test_clean_labels_give_the_bound_of_appendix_e(k, c):
    mixture = {"d": 300, "n": 40 * k, "k": k, "r": 0.4, "sigma": 2.5}
    assert least_error(**mixture, c=c) == pytest.approx(q_k(margin_bound(**mixture), k), rel=1e-6)


@pytest.mark.parametrize(
    ("mixture", "percent", "one_bit_percent"),
    [
        ((750, 500, 5, 0.8, 0.3, 2), 0.015, 0.13),
        ((750, 500, 5, 0.8, 0.3, 3), 2.91, 6.47),
        ((750, 500, 5, 0.8, 0.3, 5), 38.0, 44.2),
        ((400, 1000, 10, 0.5, 0.5, 3.5), 3.60, 9.74),
        ((600, 300, 2, 0.7, 0.3, 4), 2.17, 3.45),
    ],
)
def test_the_values_of_a_separate_implementation(mixture, percent, one_bit_percent):
    keys = dict(zip(PAPER, mixture, strict=True))
    assert 100 * least_error(**keys) == pytest.approx(percent, rel=0.01)
    assert 100 * least_error(**keys, bits=1) == pytest.approx(one_bit_percent, rel=0.01)


@pytest.mark.parametrize(("gamma", "k", "c"), [(0, 3, 0.3), (1, 2, 0.4), (4, 5, 0.5), (9, 30, 0.7)])
def test_the_overlap_is_that_of_sampled_posteriors(gamma, k, c):
    rng = np.random.default_rng(0)
    transition = np.where(np.eye(k), 1 - c, c / (k - 1))
    labels = rng.choice(k, 50_000, p=transition[0])
    scores = gamma * np.eye(k)[0] + np.sqrt(gamma) * rng.standard_normal((len(labels), k))
    norms = np.sum(softmax(scores + np.log(transition[labels]), axis=1) ** 2, axis=1)
    assert (k - 1) * overlap(gamma, k, c) + 1 / k == pytest.approx(norms.mean(), abs=0.004)


def test_of_two_fixed_points_the_one_reached_from_no_knowledge_is_reported():
    mixture = Mixture(d=1000, n=2000, k=50, r=0, c=0.97, sigma=6)

    def iterate(gamma):
        for _ in range(40):
            gamma = next_signal_to_noise(mixture, gamma)
        return gamma

    assert iterate(100.0) > 5 * iterate(0.0)
    assert signal_to_noise(mixture) == pytest.approx(iterate(0.0), rel=1e-6)


@pytest.mark.parametrize(
    ("weights", "rule"),
    [({}, None), ({"bits": 1}, one_bit), ({"share": 0.15}, partial(sparse, share=0.15))],
)
@pytest.mark.parametrize(
    "keys",
    [
        {"d": 500, "n": 300, "k": 2, "r": 0.6, "c": 0.3, "sigma": 4.8},
        {"d": 500, "n": 400, "k": 4, "r": 0.5, "c": 0.4, "sigma": 4.2},
    ],
)
def test_an_oracle_that_knows_the_mixture_reaches_it(keys, weights, rule):
    mixture = Mixture(**keys)
    errors = [oracle_error(mixture, mixture.trial(0, trial), rule) for trial in range(4)]
    assert np.mean(errors) == pytest.approx(least_error(**keys, **weights), rel=0.15)


def test_the_cosine_of_the_best_signs():
    found = [one_bit_cosine(k) for k in (2, 3, 5, 10, 50, 1000)]
    assert found == pytest.approx([0.9, 0.882, 0.859, 0.833, 0.805, np.sqrt(2 / np.pi)], abs=1.5e-3)


@pytest.mark.parametrize("share", [0.001, 0.05, 0.3])
def test_sparse_rules_are_hard_thresholds_for_two_classes_and_for_many(share):
    def kept_by_threshold(share):
        threshold = norm.isf(share / 2)
        return np.sqrt(share + 2 * threshold * norm.pdf(threshold))

    # With two classes, one non-zero weight carries a whole feature.
    assert sparse_cosine(2, share) == pytest.approx(kept_by_threshold(2 * share), rel=0.003)
    assert sparse_cosine(1000, share) == pytest.approx(kept_by_threshold(share), rel=0.02)


def test_the_edges():
    assert least_error(**PAPER | {"r": 1}) == 0.8
    assert least_error(**PAPER | {"sigma": 1e6}) == pytest.approx(0.8)
    assert least_error(**PAPER | {"sigma": 1e-3}) == 0
    assert least_error(**PAPER, share=1) == least_error(**PAPER)
    tiny = least_error(**PAPER | {"sigma": 0.5})
    assert 0 < tiny == pytest.approx(least_error(**PAPER | {"sigma": 0.5, "c": 0}), rel=1e-6, abs=0)


def test_labels_that_say_almost_nothing_still_name_clear_clusters():
    almost_random = PAPER | {"c": 0.8 - 1e-9}
    assert least_error(**almost_random | {"sigma": 1}) < 1e-10
    assert least_error(**almost_random | {"sigma": 6}) == pytest.approx(0.8)


def test_exact_counts_use_the_share_that_is_really_flipped():
    keys = PAPER | {"n": 40, "sigma": 3}
    rounded = keys | {"c": corrupted_share(40, 5, 0.3)}
    assert least_error(**keys, sampling="balanced") == least_error(**rounded) != least_error(**keys)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"priors": [0.2] * 5}, "does not apply.*priors"),
        ({"c": 0, "transition": np.eye(5)}, "does not apply.*transition"),
        ({"spectrum": 1}, "does not apply.*spectrum"),
        ({"sigma": [1, 2, 3, 4, 5]}, "does not apply.*sigma for each class"),
        ({"bits": 2}, "bits must be 1"),
        ({"share": 0}, "share must be"),
        ({"share": float("nan")}, "share must be"),
        ({"bits": 1, "share": 0.1}, "not both"),
        ({"c": 0.8}, "c must be"),
    ],
)
def test_what_has_no_answer_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        least_error(**PAPER | change)


def test_the_example():
    done = doctest.testmod(importlib.import_module("onebit.theory.least_error"))
    assert done.attempted > done.failed == 0
