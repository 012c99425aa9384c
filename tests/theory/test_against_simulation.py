"""The theories and the advice against real training sets: benchmarks/theory.py in small."""

import numpy as np
import pytest

from onebit.compression import OneBit, Sparse, nonzero_share, sparsify
from onebit.datasets.mixture import Mixture, draw_mixture
from onebit.errors import InputError
from onebit.metrics import gmm_errors
from onebit.solvers import solve_path
from onebit.theory import advice
from support import columns_of

WIDE = {"d": 400, "n": 300, "k": 4, "r": 0.7, "c": 0.2, "sigma": 1.0, "sampling": "balanced"}
TALL = {"d": 300, "n": 450, "k": 3, "r": -0.3, "c": 0.2, "sigma": 4.0}
MANY = {"d": 150, "n": 150, "k": 30, "r": 0.5, "c": 0.2, "sigma": 1.0}
GRIDS = {
    "l2": np.geomspace(1, 1e6, 7),
    "l1": np.geomspace(0.5, 1000, 9),
    "linf": np.geomspace(50, 1e5, 9),
}


def one_bit(W):
    return np.where(W < 0, -1.0, 1.0)


def simulate(mixture, penalty, lambdas, trials=12):
    """The mean and the standard error of each quantity."""
    paper = columns_of(**mixture, penalty=penalty, lambdas=lambdas, theory="paper")
    rows = []
    for trial in range(trials):
        data = draw_mixture(**mixture, seed=0, trial=trial)
        W = solve_path(data.X, np.eye(mixture["k"])[data.labels], penalty, lambdas).weights
        forms = W, sparsify(W, paper.get("nonzero_share", np.ones(len(W)))), one_bit(W)
        rows.append([*gmm_errors(forms, data.means, mixture["sigma"]), nonzero_share(W)])
    names = "error", "error_sparsified", "error_one_bit", "nonzero_share"
    stderr = np.std(rows, axis=0, ddof=1) / np.sqrt(trials)
    return dict(zip(names, zip(np.mean(rows, axis=0), stderr, strict=True), strict=True))


@pytest.mark.parametrize("mixture", [WIDE, TALL], ids=["wide", "tall"])
@pytest.mark.parametrize("penalty", GRIDS)
def test_theories_and_best_lambda(mixture, penalty):
    best = advice.best_lambda(**mixture, penalty=penalty)
    lambdas = np.append(GRIDS[penalty], best.lambda_)
    simulated = simulate(mixture, penalty, lambdas)
    limit, finite = (
        columns_of(**mixture, penalty=penalty, lambdas=lambdas, theory=theory)
        for theory in ("all_lambda", "finite_size")
    )
    for name in [name for name in simulated if name in finite and "error" in name]:
        mean, stderr = simulated[name]
        allowed = 0.015 + 3 * np.hypot(stderr, finite[f"{name}_stderr"])
        assert np.all(np.abs(finite[name] - mean) <= allowed)

    error, stderr = simulated["error"]
    free = limit.get("nonzero_share", 1 - limit.get("boundary_share", 0 * lambdas))
    trusted = mixture["d"] * free >= 20
    assert trusted.sum() >= 5
    assert np.all((np.abs(limit["error"] - error) <= 0.015 + 2 * stderr)[trusted])

    assert error[-1] <= np.min(error + 2 * stderr)
    assert best.error / 3 < error[-1] < best.error * 3
    assert (best.share is None) == (best.compressed_error is None) == (penalty == "l2")


@pytest.mark.parametrize("sampling", ["iid", "balanced"])
@pytest.mark.parametrize("penalty", GRIDS)
def test_many_classes(penalty, sampling):
    mixture = MANY | {"sampling": sampling}
    best = advice.best_lambda(**mixture, penalty=penalty, compressed=True)
    lambdas = best.lambda_ * np.array([1, 0.001, 0.03, 0.3, 3, 10])
    simulated = simulate(mixture, penalty, lambdas, trials=16)
    finite = columns_of(**mixture, penalty=penalty, lambdas=lambdas, theory="finite_size")
    for name in [name for name in simulated if name in finite and "error" in name]:
        mean, stderr = simulated[name]
        assert np.all(
            np.abs(finite[name] - mean) <= 0.015 + 3 * np.hypot(stderr, finite[f"{name}_stderr"])
        )
    assert mean[0] <= mean.min() + 0.01
    assert mean[0] == pytest.approx(best.compressed_error or best.error, abs=0.02 + 2 * stderr[0])


def test_too_large_a_lambda_undoes_ridge_only_under_eq_1():
    for sampling, (low, high) in {"iid": (0.05, 0.6), "balanced": (0, 1e-6)}.items():
        mixture = WIDE | {"sampling": sampling}
        predicted = columns_of(**mixture, penalty="l2", lambdas=[1e9], theory="finite_size")
        assert low < predicted["error"] < high
        assert low < simulate(mixture, "l2", [1e9])["error"][0] < high


@pytest.mark.parametrize(("mixture", "target"), [(WIDE, 0.01), (WIDE, 0.2), (TALL, 0.1)])
def test_most_sparsity_keeps_its_target_and_is_nearly_the_most(mixture, target):
    lam, share, predicted = advice.most_sparsity(**mixture, target_error=target)
    simulated = simulate(mixture, "l1", [lam, 1.4 * lam], trials=40)
    error, stderr = simulated["error"]
    assert predicted <= target
    assert error[0] <= target + 2 * stderr[0]
    assert error[1] > target
    assert share == pytest.approx(simulated["nonzero_share"][0][0], rel=0.2)


@pytest.mark.parametrize("mixture", [WIDE, WIDE | {"d": 10**7, "sigma": 50}, WIDE | {"r": 1}])
def test_an_unreachable_error_gives_none(mixture):
    assert advice.most_sparsity(**mixture | {"c": 0.7}, target_error=1e-9) is None


@pytest.mark.parametrize("target", [0, 0.75, np.nan, "1%"])
def test_a_bad_target_is_named(target):
    with pytest.raises(InputError, match="target_error"):
        advice.most_sparsity(**WIDE, target_error=target)


@pytest.mark.parametrize("penalty", GRIDS)
def test_advice_from_merged_features_is_nearly_as_good(monkeypatch, penalty):
    mixture = TALL | {"d": 8000, "sigma": 12, "penalty": penalty}
    careful = advice.best_lambda(**mixture)
    monkeypatch.setattr(advice, "_MOST_WEIGHTS", 6000)
    quick = advice.best_lambda(**mixture)
    lambdas = [careful.lambda_, quick.lambda_]
    error = columns_of(**mixture, lambdas=lambdas, theory="finite_size")["error"]
    assert error[1] < 1.5 * error[0]
    assert quick.error == pytest.approx(error[1], abs=0.02)


def test_too_many_classes_get_no_advice_rather_than_wrong_advice():
    mixture = MANY | {"n": 1000, "k": 400}
    with pytest.raises(InputError, match="k ≤ 300"):
        advice.best_lambda(**mixture, penalty="linf")
    assert all(np.isnan(row["lambda"]) for row in advice.advice_rows(Mixture(**mixture), 0.01))


def test_maps_are_monotone_and_agree_with_the_advice():
    fixed = {name: value for name, value in WIDE.items() if name != "c"}
    maps = advice.compression_maps(**fixed, target_error=0.01)
    assert maps.sparsification.shape == maps.ridge_error.shape == (len(maps.c), len(maps.d_over_n))
    assert np.all((maps.margin_ratio > 0.3) & (maps.margin_ratio < 1))
    assert np.all(maps.ridge_error <= maps.one_bit_error)
    reach = np.nan_to_num(maps.sparsification)
    assert reach[0, -1] > 100 and reach[-1, 0] == 0
    for better in (reach, -maps.ridge_error, -maps.one_bit_error):
        assert np.all(np.diff(better, axis=0) <= 0) and np.all(np.diff(better, axis=1) >= 0)
    row, column = 2, len(maps.d_over_n) // 2
    assert maps.d_over_n[column] == WIDE["d"] / WIDE["n"]
    sparse = advice.most_sparsity(**fixed, c=maps.c[row], target_error=0.01)
    assert reach[row, column] == pytest.approx(1 / sparse.nonzero_share, rel=0.2)


def test_any_compression_applies_to_any_penalty():
    lambdas, compressions = [300, 3000], [OneBit(), Sparse(0.05)]
    predicted = columns_of(
        **WIDE, penalty="l2", lambdas=lambdas, theory="finite_size", compressions=compressions
    )
    errors = []
    for trial in range(20):
        data = draw_mixture(**WIDE, seed=0, trial=trial)
        W = solve_path(*data.training(), "l2", lambdas).weights
        errors.append(gmm_errors([one_bit(W), sparsify(W, [0.05, 0.05])], data.means, 1))
    for name, mean in zip(["error_one_bit", "error_sparsified"], np.mean(errors, 0), strict=True):
        assert predicted[name] == pytest.approx(mean, rel=0.5)
        assert np.all(predicted[name] > 2 * predicted["error"])
