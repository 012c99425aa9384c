"""The two limit theories: reference values, their equations in full, and their whole range."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm

from onebit.datasets.mixture import Mixture
from onebit.errors import InputError, NumericalError
from onebit.solvers.theories import STANDARD
from onebit.theory import limit, margin_bound, predict
from onebit.theory.limit import solve_limit
from onebit.theory.prox import PROXES
from support import columns_of

ROOT = Path(__file__).parents[2]
PAPER = {
    "gmm_750": {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 1},
    "gmm_1200": {"d": 1200, "n": 300, "k": 5, "r": 0.7, "c": 0.2, "sigma": 1},
    "gmm_600": {"d": 600, "n": 300, "k": 5, "r": 0.7, "c": 0.2, "sigma": 1},
}
GMM = PAPER["gmm_750"]


def test_reference_rows():
    reference = pd.read_csv(ROOT / "tests/reference/theory.csv")
    keys = ["d", "n", "k", "r", "c", "sigma", "penalty", "theory"]
    assert len(reference) == 72
    for values, rows in reference.groupby(keys):
        ours = predict(**dict(zip(keys, values, strict=True)), lambdas=rows["lambda"])
        expected = rows.drop(columns=keys).dropna(axis=1)
        assert set(ours) == set(expected)
        if "boundary_share" in expected:  # W = 0 has no boundary
            expected["boundary_share"] = expected["boundary_share"].where(expected["margin"] > 0)
        for name in ours:
            np.testing.assert_allclose(ours[name], expected[name], rtol=1e-3)


def test_published_predictions_within_one_point():
    published = pd.read_csv(ROOT / "data/published.csv").query("source == 'paper_theory'")
    assert len(published) == 93
    for (name, penalty, quantity), rows in published.groupby(["experiment", "penalty", "quantity"]):
        ours = predict(**PAPER[name], penalty=penalty, lambdas=rows["lambda"], theory="paper")
        np.testing.assert_allclose(ours[quantity], rows["value"], atol=0.01)


@pytest.mark.parametrize("mixture", PAPER.values())
@pytest.mark.parametrize(
    ("penalty", "lambdas"),
    [("l2", [1e3, 1e4, 1e6]), ("l1", [10, 100, 500]), ("linf", [1e3, 1e4, 3e4])],
)
def test_all_lambda_meets_the_paper_at_large_lambda(mixture, penalty, lambdas):
    paper, ours = (
        columns_of(**mixture, penalty=penalty, lambdas=lambdas, theory=theory)["margin"]
        for theory in ("paper", "all_lambda")
    )
    distance = np.abs(ours / paper - 1)
    assert distance[0] > distance[1] > distance[2]
    assert distance[2] < 1e-3


def test_ridge_on_clean_labels_attains_the_bound_of_theorem_4_1():
    sizes = {"d": 750, "n": 500, "k": 5, "r": 0.8}
    assert margin_bound(**sizes, sigma=1) == pytest.approx(8.45, abs=0.005)
    plateau = columns_of(**sizes, c=0, sigma=3, penalty="l2", lambdas=[1e12])["margin"]
    assert plateau == pytest.approx(margin_bound(**sizes, sigma=3))


def excess(x, deviation):
    """E(x + deviation·G)₊."""
    return x * norm.cdf(x / deviation) + deviation * norm.pdf(x / deviation)


def pair_moment(penalty, t, omega):
    """E η(G)η(G′) by adaptive quadrature, with the inner expectation in closed form."""
    rest = max(np.sqrt(1 - omega**2), 1e-12)

    def eta(x, deviation):
        soft = excess(x - t, deviation) - excess(-x - t, deviation)
        return soft if penalty == "l1" else x - soft

    def integrand(x):
        return 2 * norm.pdf(x) * eta(x, 1e-12) * eta(omega * x, rest)

    return quad(integrand, 0, 12, points=[t], epsabs=0, epsrel=1e-11)[0]


@pytest.mark.parametrize(
    ("mixture", "penalty", "lam"),
    [
        (GMM, "l1", 0.1),
        (GMM, "l1", 100),
        (GMM, "linf", 30),
        (GMM, "linf", 5e4),
        (GMM | {"d": 200, "k": 2, "r": -0.9, "sigma": 3}, "l1", 40),
        (GMM | {"d": 500, "k": 3, "r": -0.4}, "linf", 100),
        (GMM | {"r": 0.99, "c": 0.0, "sigma": 0.3}, "l1", 5),
    ],
)
def test_the_state_solves_the_matrix_equations(mixture, penalty, lam):
    """The equations of docs/theory.md, as k × k matrices and with none of the shortcuts."""
    d, n, k, r, c, sigma = mixture.values()
    solved = solve_limit(Mixture(**mixture), PROXES[penalty], np.array([lam]), feedback=True)
    S, t, rho = solved.state.S[0], solved.state.prox.t[0], solved.state.rho[0]
    identity, m, chi = np.eye(k), n / k, n * sigma**2 / rho - 1
    C, P = r + (1 - r) * identity, np.where(identity, 1 - c, c / (k - 1))
    if penalty == "l1":
        free, threshold = 2 * norm.sf(t), S * t
    else:
        free, threshold = 1 - 2 * norm.sf(t), d * S * 2 * excess(-t, 1)
    b = d * free / rho
    assert (chi, threshold) == pytest.approx((sigma**2 * b, lam / 2), rel=1e-8)
    A = np.linalg.solve((1 + chi) / m * identity + b * C, P)
    H = b * C @ A
    common, contrast = solved.state.moments[:, 0]
    K = d * S**2 * (contrast * identity + (common - contrast) / k) / rho**2
    misfit = identity - P.T @ H - H.T @ P + H.T @ H
    Sigma = A.T @ C @ A + sigma**2 * (m * misfit + n * sigma**2 * K) / (1 + chi) ** 2
    assert Sigma[0, 0] == pytest.approx(S**2, rel=1e-8)
    moments = [pair_moment(penalty, t, omega) for omega in (1, Sigma[0, 1] / Sigma[0, 0])]
    assert K[0, :2] == pytest.approx(d * S**2 * np.array(moments) / rho**2, rel=1e-8, abs=0)
    margin = (H[0, 0] - H[0, 1]) / (sigma * np.sqrt(2 * (K[0, 0] - K[0, 1])))
    assert solved.margin[0] == pytest.approx(margin, rel=1e-8)


def logarithmic(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


@st.composite
def mixtures(draw):
    d = round(draw(logarithmic(20, 1e6)))
    n = draw(st.just(d) | logarithmic(20, 1e6).map(round))
    k = draw(st.integers(2, min(n, 100)))
    r = draw(st.floats(-1 / (k - 1), 1) | logarithmic(1e-9, 1).map(lambda x: 1 - x))
    c = (k - 1) / k * draw(st.floats(0, 1 - 1e-9))
    return Mixture(d, n, k, r, c, draw(logarithmic(0.1, 100)))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(mixtures(), st.sampled_from(list(PROXES)), st.booleans(), logarithmic(1e-4, 1e8))
def test_converges_everywhere_and_respects_theorem_4_1(mixture, penalty, feedback, lam):
    lambdas = np.append(np.geomspace(1e-4, 1e8, 13), lam)
    with np.errstate(all="raise", under="ignore"):
        solved = solve_limit(mixture, PROXES[penalty], lambdas, feedback=feedback)
    sizes = {name: getattr(mixture, name) for name in ("d", "n", "k", "r", "sigma")}
    assert solved.residual.max() < 1e-8
    assert np.all((solved.margin >= 0) & (solved.margin <= margin_bound(**sizes) * (1 + 1e-6)))
    undefined = solved.zero & (penalty == "linf")  # W = 0 has no boundary
    assert np.array_equal(np.isnan(solved.share), undefined)
    assert np.all(undefined | (solved.share >= 0) & (solved.share <= 1))


def test_an_unfinished_root_is_an_error(monkeypatch):
    monkeypatch.setattr(limit, "_BISECTIONS", 20)
    with pytest.raises(NumericalError, match="λ = 5"):
        columns_of(**GMM, penalty="l1", lambdas=[5])


@pytest.mark.parametrize("theory", STANDARD)
@pytest.mark.parametrize("penalty", PROXES)
def test_rows_keep_their_order_and_ignore_each_other(theory, penalty):
    arguments = GMM | {"d": 40, "k": 3, "penalty": penalty, "theory": theory}
    whole = predict(**arguments, lambdas=[300, 1, 1e9, 300, 20])
    assert list(whole["lambda"]) == [300, 1, 1e9, 300, 20]
    np.testing.assert_allclose(whole.iloc[[4, 3]], predict(**arguments, lambdas=[20, 300]), 1e-9)
    if penalty != "l2":
        share = {"l1": {"nonzero_share": 0}, "linf": {"boundary_share": np.nan}}[penalty]
        expected = {"error": 2 / 3, "margin": 0} | share
        np.testing.assert_equal(whole.iloc[2][list(expected)].to_dict(), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("d", value) for value in (0, 2.5, "750", np.inf, True)],
        *[("k", value) for value in (1, None)],
        ("n", 4),
        *[("r", value) for value in (-0.26, 1.01, np.nan)],
        *[("c", value) for value in (-0.1, 0.8)],
        *[("sigma", value) for value in (0, np.inf)],
        ("penalty", "l0"),
        ("theory", "exact"),
        *[("lambdas", value) for value in ([], [0], [1, -1], [np.nan], ["fifty"], [[1]], [np.inf])],
    ],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} must"):
        predict(**GMM | {"penalty": "l1", "lambdas": [1], name: value})


def test_a_limit_loads_no_heavy_library():
    code = (
        "import sys; from onebit.theory import predict_columns, limit;"
        f"predict_columns(limit.Mixture(**{GMM}), 'l1', [1]);"
        "assert not {'pandas', 'numba', 'cvxpy', 'scipy.stats', 'scipy.optimize'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
