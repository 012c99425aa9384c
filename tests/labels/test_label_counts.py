"""Counts of labels, against the shares that they are meant to have."""

import numpy as np
import pytest

from onebit.labels.noise import apportion, label_counts


def test_exact_counts_go_to_the_largest_remainders():
    counts = apportion(10, [0.48, 0.31, 0.21], "balanced", np.random.default_rng(0))
    assert counts.tolist() == [5, 3, 2]


@pytest.mark.parametrize("sampling", ["iid", "balanced"])
def test_wrong_labels_are_spread_evenly_over_the_other_classes(sampling):
    sizes = np.array([1, 2, 3]) * 10**6
    counts = label_counts(sizes, 0.3, None, sampling, np.random.default_rng(0))
    expected = np.where(np.eye(3), 0.7, 0.15)
    assert counts / sizes[:, None] == pytest.approx(expected, abs=0.002)
