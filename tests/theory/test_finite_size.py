"""The finite-size model's dual against CVXPY, and its draws against the limit."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onebit.compression import OneBit, Sparse
from onebit.datasets.mixture import Mixture
from onebit.errors import InputError, NumericalError
from onebit.metrics import q_k
from onebit.theory import dual, finite_size_draws
from onebit.theory.finite_size import finite_size_columns
from onebit.theory.limit import solve_limit
from onebit.theory.prox import PROXES
from support import columns_of

PENALTIES = {"l2": cp.sum_squares, "l1": cp.norm1, "linf": cp.norm_inf}
GMM = {"d": 60, "n": 90, "k": 3, "r": 0.5, "c": 0.1, "sigma": 1}


@pytest.mark.parametrize("penalty", PROXES)
@pytest.mark.parametrize(("d", "k", "rho"), [(40, 3, 50.0), (40, 6, 0.05), (3, 5, 2.0)])
def test_the_dual_solves_the_primal(penalty, d, k, rho):
    rng, m = np.random.default_rng(0), 20
    averages = rng.standard_normal((k, d)) + 2 * rng.standard_normal(d)
    lambdas = np.array([0.01, 3, 30, 600, 1e5])
    G, P = rng.standard_normal((5, k, d)), rng.dirichlet(np.full(k, 0.3), k)
    W = dual.solve_columns(m**0.5 * averages, G, m**0.5 * P, np.full((5, k), rho), lambdas, penalty)
    ours, g, p = W[:, -1], G[:, -1], np.tile(P[-1], (5, 1))
    for row, lam in enumerate(lambdas):
        w = cp.Variable(d)
        smooth = (
            rho * cp.sum_squares(w) - 2 * g[row] @ w + m * cp.sum_squares(averages @ w - p[row])
        )
        objective = smooth + lam * PENALTIES[penalty](w)
        best = cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)
        w.value = ours[row]
        assert objective.value == pytest.approx(best, rel=1e-6)


def sign_margin(state):
    """The margin of sign(u), whose mean slope is √(2/π) and whose spread is (2/π)·arccos Ω."""
    omega = (1 - state.gap_and_residual[0]) * np.sign(state.source[0] - state.source[1])
    slope = np.sqrt(2 / np.pi) / state.prox.free
    spread = 2 / np.pi * np.arccos(omega) / state.moments[1]
    return state.margin * slope / np.sqrt(spread)


@pytest.mark.parametrize(("penalty", "lam"), [("l2", 3e5), ("l1", 2e3), ("linf", 1e7)])
def test_many_dimensions_give_the_limit(penalty, lam):
    mixture = {"d": 40_000, "n": 30_000, "k": 3, "r": -0.3, "c": 0.2, "sigma": 25}
    mixture["sampling"] = "balanced"
    finite, limit = (
        columns_of(**mixture, penalty=penalty, lambdas=[lam], theory=theory)
        for theory in ("finite_size", "all_lambda")
    )
    for name in limit.keys() - {"lambda"}:
        assert finite[name] == pytest.approx(limit[name], abs=4 * finite[f"{name}_stderr"][0])
    if penalty == "linf":
        solved = solve_limit(Mixture(**mixture), PROXES[penalty], finite["lambda"], feedback=True)
        stderr = finite["error_one_bit_stderr"][0]
        expected = q_k(sign_margin(solved.state), 3)
        assert finite["error_one_bit"] == pytest.approx(expected, abs=4 * stderr)


@pytest.mark.parametrize(
    ("penalty", "extra"),
    [
        ("l2", []),
        ("l1", ["nonzero_share", "error_sparsified"]),
        ("linf", ["boundary_share", "error_one_bit"]),
    ],
)
def test_every_quantity_has_a_standard_error(penalty, extra):
    columns = columns_of(**GMM, penalty=penalty, lambdas=[10], theory="finite_size")
    quantities = ["error", "margin", *extra]
    assert set(columns) == {"lambda", *quantities, *(f"{name}_stderr" for name in quantities)}
    assert all(0 < columns[f"{name}_stderr"] < columns[name] / 5 for name in quantities)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    d=st.integers(1, 200),
    log_n=st.floats(1.3, 6),
    k=st.integers(2, 20),
    r=st.floats(0, 1),
    c=st.floats(0, 0.999),
    log_sigma=st.floats(-1, 2),
    sampling=st.sampled_from(["iid", "balanced"]),
    penalty=st.sampled_from(list(PROXES)),
)
def test_converges_everywhere(d, log_n, k, r, c, log_sigma, sampling, penalty):
    r = max(1 - r * k / (k - 1), -1 / (k - 1))
    mixture = Mixture(d, round(10**log_n), k, r, c * (k - 1) / k, 10**log_sigma, sampling)
    columns = finite_size_columns(
        mixture, penalty, np.geomspace(1e-4, 1e8, 13), 2, [Sparse(), OneBit()]
    )
    assert all(np.isfinite(columns[name]).all() for name in columns if "boundary" not in name)
    assert np.all((columns["error"] >= 0) & (columns["error"] <= 1))


def test_an_unfinished_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(dual, "_STEPS", 1)
    with pytest.raises(NumericalError, match="λ = 10"):
        columns_of(**GMM, penalty="l1", lambdas=[10], theory="finite_size")


def test_large_mixtures_get_fewer_draws_or_a_refusal():
    assert (
        finite_size_draws(1200, 5) > finite_size_draws(1200, 20) > finite_size_draws(10**6, 5) > 1
    )
    with pytest.raises(InputError, match="all_lambda"):
        columns_of(**GMM | {"d": 10**9}, penalty="l1", lambdas=[1], theory="finite_size")
