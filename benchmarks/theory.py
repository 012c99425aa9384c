"""Speed of the theory and of the error integral, and the theory's distance from simulation.

    OPENBLAS_NUM_THREADS=1 python benchmarks/theory.py {times,accuracy}

Tables go to benchmarks/results/. Times are CPU seconds on one core.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal

from onebit.compression import nonzero_share, one_bit, sparsify
from onebit.datasets.mixture import corrupted_share, draw_mixture
from onebit.metrics import gmm_error, gmm_errors, q_k
from onebit.solvers import solve_path
from onebit.theory import THEORIES, advice, finite_size_draws, predict

RESULTS = Path(__file__).parent / "results"
PENALTIES = ("l2", "l1", "linf")
TRIALS, POINTS, TARGETS = 20, 16, (0.01, 0.1)
PAPER = {
    "gmm_750": {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 1.0},
    "gmm_1200": {"d": 1200, "n": 300, "k": 5, "r": 0.7, "c": 0.2, "sigma": 1.0},
    "gmm_600": {"d": 600, "n": 300, "k": 5, "r": 0.7, "c": 0.2, "sigma": 1.0},
    "gmm_1200_clean": {"d": 1200, "n": 300, "k": 5, "r": 0.7, "c": 0.0, "sigma": 1.0},
}


def random_mixtures(count: int) -> Iterator[tuple[str, dict]]:
    rng = np.random.default_rng(0)
    for number in range(count):
        d, n = (int(size) for size in rng.integers(300, 900, size=2))
        k = int(rng.integers(2, 9))
        r = round(rng.uniform(-0.9 / (k - 1), 0.9), 3)
        c = corrupted_share(n, k, rng.uniform(0, 0.6 * (k - 1) / k))
        sigma = round(0.5 * 10 ** rng.random(), 2)
        yield f"random_{number}", {"d": d, "n": n, "k": k, "r": r, "c": c, "sigma": sigma}


def lambda_grid(mixture: dict, penalty: str, points: int) -> np.ndarray:
    """From nearly no penalty to ridge's plateau, or to past a typical λ_max."""
    d, n, m = mixture["d"], mixture["n"], mixture["n"] / mixture["k"]
    field = np.sqrt(m**2 + m * mixture["sigma"] ** 2)
    top = {"l2": 1e3 * n * mixture["sigma"] ** 2, "l1": 8 * field, "linf": 1.8 * d * field}
    return top[penalty] * np.geomspace(1e-6 if penalty == "l2" else 1e-4, 1, points)


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def scipy_error(W: np.ndarray, means: np.ndarray, sigma: float) -> float:
    """Eq. 8 through SciPy's multivariate normal distribution function, at its defaults."""
    correct = []
    for own, mean in enumerate(means):
        leads = W[:, [own]] - np.delete(W, own, axis=1)
        normal = multivariate_normal(cov=sigma**2 * leads.T @ leads, seed=0)
        correct.append(normal.cdf(mean @ leads))
    return 1 - float(np.mean(correct))


def integral_times() -> Iterator[dict]:
    """On symmetric weights in 750 dimensions, whose error Q_k is known."""
    for k in (5, 20, 100):
        W = np.linalg.qr(np.random.default_rng(0).standard_normal((750, k)))[0]
        for margin in (2.5, 8.0):
            means, exact = np.sqrt(2) * margin * W.T, float(q_k(margin, k))
            # SciPy is too slow to wait for at k = 100.
            for method in (gmm_error, scipy_error) if k <= 20 else (gmm_error,):
                call = partial(method, W, means, 1.0)
                yield {
                    "k": k,
                    "error": exact,
                    "method": method.__name__,
                    "relative_error": abs(call() / exact - 1),
                    "seconds": seconds(call, 20 if method is gmm_error else 1),
                }


def theory_times() -> Iterator[dict]:
    """Curves of 40 λ, all the advice on one mixture, and the maps."""
    base = PAPER["gmm_750"]
    cases = [(theory, {}) for theory in THEORIES]
    for size in ({"d": 20, "n": 20}, {"d": 10**6, "n": 10**6, "k": 100}):
        cases += [("paper", size), ("all_lambda", size)]
    cases += [("finite_size", {"d": 10**5, "n": 10**6}), ("finite_size", {"k": 20})]
    cases += [("finite_size", {"k": 100})]
    for theory, change in cases:
        mixture = base | change
        sizes = {name: mixture[name] for name in "dnk"}
        drawn = theory == "finite_size"
        for penalty in PENALTIES:
            lambdas = lambda_grid(mixture, penalty, 40)
            call = partial(predict, **mixture, penalty=penalty, lambdas=lambdas, theory=theory)
            yield {"task": theory, "penalty": penalty, **sizes} | {
                "draws": finite_size_draws(mixture["d"], mixture["k"]) if drawn else 0,
                "seconds": seconds(call, 1 if drawn else 3),
            }
    sizes = {name: base[name] for name in "dnk"}
    yield {"task": "advice", **sizes, "draws": 0, "seconds": seconds(partial(advise, base), 1)}
    fixed = {name: value for name, value in base.items() if name != "c"}
    maps = partial(advice.compression_maps, **fixed, target_error=0.01)
    yield {"task": "maps", **sizes, "draws": 0, "seconds": seconds(maps, 1)}


def advise(mixture: dict) -> None:
    for penalty in PENALTIES:
        advice.best_lambda(**mixture, penalty=penalty)
    advice.most_sparsity(**mixture, target_error=TARGETS[0])


def simulate(mixture: dict, penalty: str, lambdas: np.ndarray) -> dict[str, np.ndarray]:
    """Each quantity on real training sets, as (trials, λ)."""
    paper = predict(**mixture, penalty=penalty, lambdas=lambdas, theory="paper")
    trials = []
    for trial in range(TRIALS):
        data = draw_mixture(**mixture, seed=0, trial=trial)
        W = solve_path(data.X, np.eye(mixture["k"])[data.labels], penalty, lambdas).weights
        forms = {"error": W}
        if penalty == "l1":
            forms["error_sparsified"] = sparsify(W, paper["nonzero_share"])
        if penalty == "linf":
            forms["error_one_bit"] = one_bit(W)
        errors = {name: gmm_errors(V, data.means, mixture["sigma"]) for name, V in forms.items()}
        trials.append(errors | {"nonzero_share": nonzero_share(W)})
    return {name: np.array([trial[name] for trial in trials]) for name in trials[0]}


def distances(mixture: dict, penalty: str, lambdas: np.ndarray, simulated: dict) -> Iterator[dict]:
    """The worst distance of each theory from simulation, and the most of its allowance used.

    The limits are judged where 20 weights a class are free, against 1.5 points plus two standard
    errors; the finite-size model everywhere, against 2 points plus four combined ones.
    """
    predicted = {
        theory: predict(**mixture, penalty=penalty, lambdas=lambdas, theory=theory)
        for theory in THEORIES
    }
    limit = predicted["all_lambda"]
    free = limit.get("nonzero_share", 1 - limit.get("boundary_share", np.zeros(len(lambdas))))
    for theory, columns in predicted.items():
        for quantity in sorted(name for name in columns.keys() & simulated if "error" in name):
            values = simulated[quantity][:, : len(lambdas)]
            stderr = values.std(axis=0, ddof=1) / np.sqrt(TRIALS)
            distance = np.abs(columns[quantity] - values.mean(axis=0))
            if theory == "finite_size":
                judged = np.ones(len(lambdas), dtype=bool)
                allowed = 0.02 + 4 * np.hypot(stderr, columns[f"{quantity}_stderr"])
            else:
                judged, allowed = mixture["d"] * free >= 20, 0.015 + 2 * stderr
            yield {
                "theory": theory,
                "quantity": quantity,
                "points": int(judged.sum()),
                "worst_distance": distance[judged].max(),
                "worst_share_of_allowance": (distance / allowed)[judged].max(),
            }


def recommendations(mixture: dict, penalty: str) -> Iterator[dict]:
    best = advice.best_lambda(**mixture, penalty=penalty)
    yield {"advice": "best_lambda", "lambda": best.lambda_, "predicted_error": best.error}
    for target in TARGETS if penalty == "l1" else ():
        if sparse := advice.most_sparsity(**mixture, target_error=target):
            yield {
                "advice": "most_sparsity",
                "lambda": sparse.lambda_,
                "predicted_error": sparse.error,
                "target_error": target,
                "predicted_share": sparse.nonzero_share,
            }


def accuracy() -> None:
    mixtures = PAPER | dict(random_mixtures(10))
    distance_rows, advice_rows = [], []
    for name, mixture in mixtures.items():
        for penalty in PENALTIES:
            case = {"mixture": name, "penalty": penalty}
            grid = lambda_grid(mixture, penalty, POINTS)
            advised = list(recommendations(mixture, penalty))
            simulated = simulate(mixture, penalty, np.r_[grid, [a["lambda"] for a in advised]])
            distance_rows += [case | row for row in distances(mixture, penalty, grid, simulated)]
            error = simulated["error"]
            for column, row in enumerate(advised, start=POINTS):
                measured = {
                    "simulated_error": error[:, column].mean(),
                    "simulated_stderr": error[:, column].std(ddof=1) / np.sqrt(TRIALS),
                    "least_error_on_grid": error[:, :POINTS].mean(axis=0).min(),
                }
                if "predicted_share" in row:
                    measured["simulated_share"] = simulated["nonzero_share"][:, column].mean()
                advice_rows.append(case | row | measured)
    save("theory_mixtures", [{"mixture": name} | mixture for name, mixture in mixtures.items()])
    save("theory_accuracy", distance_rows)
    save("theory_advice", advice_rows)


def times() -> None:
    save("theory_integral_times", list(integral_times()))
    save("theory_times", list(theory_times()))


def save(name: str, rows: list[dict]) -> None:
    table = pd.DataFrame(rows)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
    print(table.to_string(index=False), end="\n\n")


if __name__ == "__main__":
    studies = {"times": times, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
