"""Speed of the theory and of the error integral, and the theory's distance from simulation.

    OPENBLAS_NUM_THREADS=1 python benchmarks/theory.py {times,accuracy}

Tables go to benchmarks/results/. Times are CPU seconds on one core.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal

from onebit.compression import usual_compressions
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.mixture import Mixture, corrupted_share
from onebit.metrics import gmm_error, q_k
from onebit.metrics.curves import mean_and_stderr
from onebit.metrics.evaluation import on_mixture
from onebit.paper.experiments import MIXTURES
from onebit.solvers import solve_path
from onebit.solvers.grids import mixture_grid
from onebit.solvers.penalties import PENALTIES
from onebit.theory import advice, finite_size_draws, predict_columns

RESULTS = Path(__file__).parent / "results"
THEORIES = ("all_lambda", "paper", "finite_size")
TARGETS = (0.01, 0.1)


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
    base = vars(MIXTURES["gmm_750"])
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
            lambdas = mixture_grid(PENALTIES[penalty], Mixture(**mixture))
            call = partial(predict_columns, Mixture(**mixture), penalty, lambdas, theory)
            yield {"task": theory, "penalty": penalty, **sizes} | {
                "draws": finite_size_draws(mixture["d"], mixture["k"]) if drawn else 0,
                "seconds": seconds(call, 1 if drawn else 3),
            }
    sizes = {name: base[name] for name in "dnk"}
    yield {"task": "advice", **sizes, "draws": 0, "seconds": seconds(partial(advise, base), 1)}
    fixed = {name: value for name, value in base.items() if name != "c" and value}
    maps = partial(advice.compression_maps, **fixed, target_error=0.01)
    yield {"task": "maps", **sizes, "draws": 0, "seconds": seconds(maps, 1)}


def advise(mixture: dict) -> None:
    for penalty in PENALTIES:
        advice.best_lambda(**mixture, penalty=penalty)
    advice.most_sparsity(**mixture, target_error=TARGETS[0])


def random_mixtures(count: int, seed: int) -> list[Mixture]:
    """Alternately of each sampling, with k spread from 2 to 50 on a log scale."""
    rng, mixtures = np.random.default_rng(seed), []
    for number, k in enumerate(np.geomspace(2, 50, count).round().astype(int).tolist()):
        d, n = rng.integers(150, 450, size=2).tolist()
        r = round(rng.uniform(-0.5 / (k - 1), 0.85), 3)
        c = round(rng.uniform(0, 0.55 * (k - 1) / k), 3)
        sampling = ("iid", "balanced")[number % 2]
        c = corrupted_share(n, k, c) if sampling == "balanced" else c
        mixtures.append(Mixture(d, n, k, r, c, round(0.5 * 6 ** rng.random(), 2), sampling))
    return mixtures


def simulate(mixture: Mixture, penalty: str, lambdas: np.ndarray) -> dict[str, tuple]:
    """The mean and the standard error of each quantity, on real training sets."""
    kept = predict_columns(mixture, penalty, lambdas, "paper").get("nonzero_share")
    compressions, trials = usual_compressions(penalty), []
    for number in range(max(20, 240 // mixture.k)):
        trial = mixture.trial(0, number)
        W = solve_path(*trial.training(), penalty, lambdas).weights
        trials.append(on_mixture(W, Gaussians(trial.means, mixture.sigma), compressions, kept))
    return {name: mean_and_stderr(np.array([t[name] for t in trials]))[:2] for name in trials[0]}


def distances(mixture: Mixture, penalty: str, grid: np.ndarray, simulated: dict) -> Iterator[dict]:
    """Each theory's worst distance from simulation, and the most of its allowance that it uses.

    That is 1.5 points plus three combined standard errors. The limits are judged only where 20
    weights a class are free.
    """
    predicted = {theory: predict_columns(mixture, penalty, grid, theory) for theory in THEORIES}
    limit = predicted["all_lambda"]
    free = limit.get("nonzero_share", 1 - limit.get("boundary_share", 0 * grid))
    for theory, columns in predicted.items():
        judged = (mixture.d * free >= 20) | (theory == "finite_size")
        for quantity in sorted(name for name in columns.keys() & simulated if "error" in name):
            mean, stderr = (values[: len(grid)] for values in simulated[quantity])
            distance = np.abs(columns[quantity] - mean)
            allowed = 0.015 + 3 * np.hypot(stderr, columns.get(f"{quantity}_stderr", 0))
            yield {
                "theory": theory,
                "quantity": quantity,
                "points": int(judged.sum()),
                "worst_distance": distance[judged].max(),
                "worst_share_of_allowance": (distance / allowed)[judged].max(),
            }


def promises(mixture: Mixture, penalty: str) -> Iterator[dict]:
    names = ["error", *(compression.error_name for compression in usual_compressions(penalty))]
    for goal in names[: 2 if penalty == "linf" else 1]:
        best = advice.best_lambda(**vars(mixture), penalty=penalty, compressed=goal != "error")
        for name, promised in zip(names, (best.error, best.compressed_error), strict=False):
            row = {"advice": f"least {goal}", "lambda": best.lambda_, "quantity": name}
            yield row | {"promised": promised}
    for target in TARGETS if penalty == "l1" else ():
        if sparse := advice.most_sparsity(**vars(mixture), target_error=target):
            row = {"advice": "most_sparsity", "lambda": sparse.lambda_, "quantity": "error"}
            yield row | {"promised": sparse.error, "target": target}


def judge(mixture: Mixture) -> tuple[list[dict], list[dict]]:
    distance_rows, advice_rows = [], []
    for penalty in PENALTIES:
        case = {n: v for n, v in vars(mixture).items() if v is not None} | {"penalty": penalty}
        grid = np.array(mixture_grid(PENALTIES[penalty], mixture)[1::2])
        advised = list(promises(mixture, penalty))
        simulated = simulate(mixture, penalty, np.r_[grid, [row["lambda"] for row in advised]])
        distance_rows += [case | row for row in distances(mixture, penalty, grid, simulated)]
        for column, row in enumerate(advised, start=len(grid)):
            mean, stderr = simulated[row["quantity"]]
            measured = {"simulated": mean[column], "stderr": stderr[column], "best": mean.min()}
            advice_rows.append(case | row | measured)
    return distance_rows, advice_rows


def accuracy() -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(judge, random_mixtures(30, seed=1)[::-1]))
    save("theory_accuracy", [row for rows, _ in results for row in rows])
    save("theory_advice", [row for _, rows in results for row in rows])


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
