"""`max_operations` caps the work of one prediction, and the summary gives it."""

import numpy as np
import pandas as pd
import pytest

from onebit.classifier import CompactClassifier
from onebit.errors import InputError
from support import blobs


@pytest.mark.parametrize("options", [{}, {"bits": 1}, {"max_bytes": 70}, {"nonzeros": 50}], ids=str)
def test_a_linear_model_is_pruned_to_the_limit(options):
    X, y = blobs(150, 20, 4)
    fitted = CompactClassifier(max_operations=54, **options).fit(X, y)
    # Of the 54, the inputs take 20 and the scores 4.
    assert fitted.operations_ == 24 + np.count_nonzero(fitted.model_.weights) <= 54
    assert fitted.score(X, y) > 0.5


def test_random_features_are_as_many_as_the_limit_allows():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = np.linalg.norm(X, axis=1) > 1.5
    fitted = CompactClassifier(max_bytes=200, max_operations=300, bits=4).fit(X, y)
    # Each has three signs, a bias and a weight.
    assert fitted.model_.hidden == (300 - 4) // 5
    assert fitted.operations_ == 4 + 5 * fitted.model_.hidden
    assert fitted.score(X, y) > 0.8


def test_a_limit_that_cannot_be_met_is_refused():
    X, y = blobs(60, 20, 4)
    with pytest.raises(InputError, match=r"max_operations is 24, but .* takes 25"):
        CompactClassifier(max_operations=24).fit(X, y)
    with pytest.raises(InputError, match=r"max_operations is 500, but .* takes 2125"):
        CompactClassifier(max_operations=500, random_features=100).fit(X, y)
    with pytest.raises(InputError, match="max_operations must be"):
        CompactClassifier(max_operations=0).fit(X, y)


def test_the_command_takes_the_limit_and_reports_the_work(command):
    X, y = blobs(90, 5, 3)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    fit = "fit t.csv --label y --bits 32 -o m.npz"
    assert "and 23 operations" in " ".join(command(fit, t=table).split())
    assert command(f"{fit} --max-operations 15 --json")["operations"] == 15
