"""The bounding problems of Theorem 4.2, solved through their small dual."""

import numpy as np
import pytest

from onebit.datasets.mixture import Mixture
from onebit.paper import reductions
from onebit.solvers import solve_path

GRIDS = {"l2": [1, 100], "l1": [1, 10], "linf": [10, 300]}


@pytest.fixture(scope="module")
def problems():
    mixture = Mixture(d=60, n=40, k=5, r=0.7, c=0.2)
    return reductions.reduced_problems(mixture, np.random.default_rng(0))[1]


@pytest.mark.parametrize("name", ["upper", "lower"])
@pytest.mark.parametrize("penalty", GRIDS)
def test_the_dual_gives_cvxpys_solution(monkeypatch, problems, name, penalty):
    expected = solve_path(*problems[name], penalty, GRIDS[penalty], "cvxpy")
    monkeypatch.delattr(reductions, "solve_path")
    found = reductions.solve_bound(*problems[name], penalty, GRIDS[penalty])
    np.testing.assert_allclose(found.weights, expected.weights, atol=1e-7)
    np.testing.assert_allclose(found.objective, expected.objective)


def test_a_solution_that_is_not_certified_is_replaced(problems):
    # This X is not diagonal below F, so the dual solves another problem.
    X, Y = problems["upper"]
    X = X + 0.1
    found = reductions.solve_bound(X, Y, "l1", [1])
    np.testing.assert_allclose(found.objective, solve_path(X, Y, "l1", [1], "cvxpy").objective)
