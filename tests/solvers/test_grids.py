"""The `auto` grids, and the points of a grid that CVXPY checks."""

import numpy as np
import pytest

from onebit.errors import InputError
from onebit.solvers.grids import auto_grid, check_point
from onebit.solvers.penalties import PENALTIES

XtY = np.array([[3.0, 5.0], [-1.0, -4.0]])  # λ_max is 6 and 10 for l1, and 8 and 18 for linf


@pytest.mark.parametrize(
    ("penalty", "low", "high"), [("l1", 0.01, 14), ("linf", 0.0018, 25.2), ("l2", 0.005, 1000)]
)
def test_an_auto_grid_spans_the_useful_range(penalty, low, high):
    found = auto_grid(PENALTIES[penalty], XtY, trace=100, rank=2)
    assert found == pytest.approx(np.geomspace(low, high, 40), rel=1e-3)


def test_there_is_no_grid_without_a_signal():
    with pytest.raises(InputError, match="nothing to learn"):
        auto_grid(PENALTIES["l1"], 0 * XtY, trace=100, rank=2)


@pytest.mark.parametrize(
    ("lambdas", "first", "last"),
    [([1e-5, 1e-3, 1, 7], 1e-3, 1), ([1e-6, 1e-5, 7], 1e-6, 1e-5), ([7, 20], 7, 20)],
)
def test_a_check_point_is_where_cvxpy_is_accurate_if_the_grid_allows(lambdas, first, last):
    assert check_point("l1", XtY, np.array(lambdas), 0) == first
    assert check_point("l1", XtY, np.array(lambdas), 0.99) == last
