"""The moment theory's distance from simulation. Tables go to benchmarks/results/.

uv run python benchmarks/moments.py mixtures
uv run python benchmarks/moments.py data ARCHIVE:N ...   # each holds X, y, X_test and y_test
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from onebit.compression import usual_compressions
from onebit.datasets.mixture import Mixture
from onebit.datasets.moments import means_and_covariances, sums_of
from onebit.features.preprocessing import Preprocessing
from onebit.features.sampling import split
from onebit.labels.noise import corrupt
from onebit.metrics.curves import mean_and_stderr
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.solvers import solve_path
from onebit.solvers.grids import auto_grid, mixture_grid
from onebit.solvers.penalties import PENALTIES
from onebit.theory import predict, predict_from_moments

RESULTS = Path(__file__).parent / "results"
BITS, CORRUPTION = (1, "ternary", 2), 0.2
NEAR_BEST = 0.05  # of error
Rows = Iterator[dict[str, Any]]


def random_mixture(seed: int) -> Mixture:
    rng = np.random.default_rng([9, seed])
    k, (d, n) = (2, 3, 4, 6, 10)[seed % 5], rng.integers(120, 400, size=2)
    flips = 0.7 * np.eye(k) + 0.3 * rng.dirichlet(np.full(k, 0.5), k)
    return Mixture(
        *(d, n, k, rng.uniform(0, 0.8)),
        sigma=rng.uniform(1, 3.5, k),
        sampling=("iid", "balanced")[seed % 2],
        priors=rng.dirichlet(np.full(k, 3.0)),
        transition=flips,
        spectrum=(0, rng.uniform(0.3, 1.5), rng.uniform(0, 1.5, k))[seed % 3],
    )


def distances(trials: list[dict], predicted: pd.DataFrame, errors: int, near: bool) -> Rows:
    """The allowance is 1.5 points plus so many standard errors of the simulation."""
    for quantity in (name for name in trials[0] if "error" in name and "class" not in name):
        mean, stderr, _ = mean_and_stderr(np.array([trial[quantity] for trial in trials]))
        distance = np.abs(predicted[quantity] - mean)[(mean <= mean.min() + NEAR_BEST) | (not near)]
        yield {
            "quantity": quantity,
            "best_error": mean.min(),
            "answered": distance.count(),
            "answered_at_best": bool(np.isfinite(predicted[quantity][mean.argmin()])),
            "worst_distance": distance.max(),
            "worst_share_of_allowance": (distance / pd.Series(0.015 + errors * stderr)).max(),
        }


def on_mixtures() -> Rows:
    for seed in range(15):
        mixture = random_mixture(seed)
        drawn = [mixture.trial(0, number) for number in range(30)]
        for penalty, known in PENALTIES.items():
            lambdas, started = mixture_grid(known, mixture)[1::3], time.process_time()
            predicted = predict(**vars(mixture), penalty=penalty, lambdas=lambdas, bits=BITS)
            seconds, compressions = time.process_time() - started, usual_compressions(penalty, BITS)
            weights = (solve_path(*trial.training(), penalty, lambdas).weights for trial in drawn)
            trials = [
                on_mixture(W, mixture.gaussians(trial.means, trial.basis), compressions)
                for W, trial in zip(weights, drawn, strict=True)
            ]
            case = {"seed": seed, "d": mixture.d, "n": mixture.n, "k": mixture.k}
            case |= {"penalty": penalty, "seconds": seconds}
            yield from (case | row for row in distances(trials, predicted, 3, near=False))


def on_data(path: Path, n: int) -> Rows:
    """Random subsets of n rows, scaled by the range of all the rows, with an intercept."""
    with np.load(path) as arrays:
        classes, y = np.unique(arrays["y"], return_inverse=True)
        k, rng = len(classes), np.random.default_rng(0)
        scaling = Preprocessing.fit(arrays["X"], y, k, intercept=True, scale=True)
        X, X_test = scaling.apply(arrays["X"]), scaling.apply(arrays["X_test"][:3000])
        y_test = np.searchsorted(classes, arrays["y_test"][:3000])
    subsets = [split(y, n, rng)[0] for _ in range(20)]
    labels = [corrupt(y[rows], k, CORRUPTION, "iid", rng) for rows in subsets]
    fits = [
        Preprocessing.fit(X[rows], noisy, k, intercept=True, scale=False)
        for rows, noisy in zip(subsets, labels, strict=True)
    ]
    problems = [
        (fit.apply(X[rows]), np.eye(len(fit.intercept))[noisy] - fit.intercept)
        for fit, rows, noisy in zip(fits, subsets, labels, strict=True)
    ]
    moments = *means_and_covariances(sums_of(X, y, range(k))), np.bincount(y[subsets[0]], None, k)
    for penalty, known in PENALTIES.items():
        Z, Y = problems[0]
        lambdas = auto_grid(known, Z.T @ Y, float(np.vdot(Z, Z)), min(Z.shape))[1::3]
        compressions, trials = usual_compressions(penalty), []
        for fit, problem in zip(fits, problems, strict=True):
            W = solve_path(*problem, penalty, lambdas).weights
            trials.append(on_test_set(W, fit.apply(X_test), y_test, fit.intercept, compressions))
        options = {"penalty": penalty, "lambdas": lambdas, "c": CORRUPTION, "intercept": True}
        for scored, test in {"rows": (X_test, y_test), "moments": None}.items():
            started = time.process_time()
            predicted = predict_from_moments(*moments, **options, test=test)
            case = {"data": path.stem, "n": n, "pool": len(y), "penalty": penalty, "scored": scored}
            case["seconds"] = time.process_time() - started
            yield from (case | row for row in distances(trials, predicted, 2, near=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["mixtures", "data"])
    parser.add_argument("archives", nargs="*")
    given = parser.parse_args()
    cases = (each.rpartition(":") for each in given.archives)
    rows = (row for path, _, n in cases for row in on_data(Path(path), int(n)))
    table = pd.DataFrame(rows if given.part == "data" else on_mixtures())
    table.to_csv(RESULTS / f"moments_{given.part}.csv", index=False, float_format="%.4g")
    print(table.nlargest(15, "worst_share_of_allowance").to_string())
