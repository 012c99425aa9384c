"""The least error against an oracle, and recovered labels against given ones.

uv run python benchmarks/recovery.py limits
uv run python benchmarks/recovery.py mixtures
uv run python benchmarks/recovery.py paper
uv run python benchmarks/recovery.py data FOLDER   # of archives with X, y, X_test and y_test

Tables go to benchmarks/results/. Errors are in percent, and times in CPU seconds.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests" / "theory"))

import numpy as np
import pandas as pd
from mean_field import one_bit, oracle_error
from scipy.optimize import brentq

from onebit.common.arrays import Floats, Labels
from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mixture import Mixture
from onebit.labels import recover_labels
from onebit.labels.noise import corrupt
from onebit.metrics.mixture import class_errors
from onebit.solvers import solve_path
from onebit.solvers.grids import auto_grid
from onebit.solvers.penalties import PENALTIES
from onebit.theory import least_error

RESULTS = Path(__file__).parent / "results"
PAPER = Mixture(d=750, n=500, k=5, r=0.8, c=0.3, sigma=2)
CLASS_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
SAMPLE_ROWS = 1500
# Parts of the `auto` grid. With few rows a feature, its smallest λ are slow and never the best.
WHOLE_GRID = slice(0, None, 3)
UPPER_GRID = slice(13, None, 2)
Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Trial:
    """Training rows, and the test errors of weights (L, d, k) with a bias (k)."""

    X: Floats
    labels: Labels
    true_labels: Labels
    k: int
    errors: Callable[[Floats, Floats], Floats]
    has_intercept: bool = False


def least(mixture: Mixture, bits: int | None = None) -> float:
    return 100 * least_error(**keys_of(mixture), bits=bits)


def keys_of(mixture: Mixture) -> dict[str, Any]:
    return {key: getattr(mixture, key) for key in ("d", "n", "k", "r", "c", "sigma")}


def random_mixture(seed: int, number: int) -> Mixture:
    """σ is set for a least error that is log-uniform from 0.1% to 30%."""
    rng = np.random.default_rng([seed, number])
    k = CLASS_COUNTS[number % len(CLASS_COUNTS)]
    mixture = Mixture(
        d=int(rng.integers(200, 1000)),
        n=int(rng.integers(300, 600)),
        k=k,
        r=round(rng.uniform(0, 0.8), 2),
        c=round(rng.uniform(0.05, min(0.5, 0.8 * (k - 1) / k)), 2),
    )
    wanted = np.exp(rng.uniform(np.log(0.1), np.log(30)))
    sigma = brentq(lambda sigma: least(replace(mixture, sigma=sigma)) - wanted, 0.3, 30, xtol=1e-3)
    return replace(mixture, sigma=round(sigma, 3))


def mixture_trial(mixture: Mixture, seed: int, number: int) -> Trial:
    drawn = mixture.trial(seed, number)
    shares = np.array(mixture.priors or np.full(mixture.k, 1 / mixture.k))

    def errors(W: Floats, bias: Floats) -> Floats:
        return class_errors(W, drawn.gaussians()) @ shares

    return Trial(drawn.X, drawn.labels, drawn.true_labels, mixture.k, errors)


def sample_errors(X: Floats, labels: Labels, W: Floats, bias: Floats) -> Floats:
    return np.array([np.mean((X @ weights + bias).argmax(axis=1) != labels) for weights in W])


def mnist_trial(c: float, seed: int, number: int) -> Trial:
    images = np.load(MNIST_SUBSET)
    true = images["y_train"].astype(int)
    labels = corrupt(true, 5, c, "iid", np.random.default_rng([seed, number]))
    errors = partial(sample_errors, images["X_test"] / 255, images["y_test"])
    return Trial(images["X_train"] / 255, labels, true, 5, errors)


def archive_trial(path: Path, c: float, seed: int, number: int) -> Trial:
    """A sample of the rows, with centred features over their range, as for a user's table."""
    archive = np.load(path)
    rng = np.random.default_rng([seed, number])
    classes = np.union1d(archive["y"], archive["y_test"])
    rows = rng.permutation(len(archive["y"]))[:SAMPLE_ROWS]
    X = archive["X"][rows].astype(float)
    centre = X.mean(axis=0)
    ranges = np.ptp(X, axis=0)
    ranges[ranges == 0] = 1
    true = np.searchsorted(classes, archive["y"][rows])
    test_labels = np.searchsorted(classes, archive["y_test"])
    errors = partial(sample_errors, (archive["X_test"] - centre) / ranges, test_labels)
    labels = corrupt(true, len(classes), c, "iid", rng)
    return Trial((X - centre) / ranges, labels, true, len(classes), errors, has_intercept=True)


def solve(trial: Trial, Y: Floats, penalty: str, part: slice) -> tuple[Floats, Floats]:
    """The weights on this part of the `auto` grid, and the bias."""
    bias = Y.mean(axis=0) if trial.has_intercept else np.zeros(trial.k)
    X = trial.X
    grid = auto_grid(PENALTIES[penalty], X.T @ (Y - bias), np.sum(X**2), min(X.shape))
    return solve_path(X, Y - bias, penalty, grid[part]).weights, bias


def error_curves(trial: Trial, Y: Floats, penalties: list[str]) -> dict[str, Floats]:
    curves = {}
    for penalty in penalties:
        W, bias = solve(trial, Y, penalty, WHOLE_GRID if trial.has_intercept else UPPER_GRID)
        curves[penalty] = 100 * trial.errors(W, bias)
        if penalty == "linf" and not trial.has_intercept:
            curves["linf_signs"] = 100 * trial.errors(np.where(W < 0, -1.0, 1.0), bias)
    return curves


def at_best_lambda(curves: list[dict[str, Floats]], model: str) -> Floats:
    """Each trial's error, at the place in the grid where their mean is least."""
    errors = np.array([curve[model] for curve in curves])
    return errors[:, errors.mean(axis=0).argmin()]


def stderr(values: Floats) -> float:
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))


def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def compare(draw: Callable[[int], Trial], trials: int, with_clean: list[str]) -> Rows:
    """One row for each model. The three whole paths are timed on the first trial."""
    penalties = ["l2", "l1", "linf"]
    given = []
    recovered = []
    clean = []
    accepted = 0
    for number in range(trials):
        trial = draw(number)
        one_hot = np.eye(trial.k)
        found, taken = seconds(partial(recover_labels, trial.X, trial.labels, k=trial.k))
        if number == 0:
            paths = [
                partial(solve, trial, found.posterior, name, slice(None)) for name in penalties
            ]
            recovery_seconds = taken
            path_seconds = sum(seconds(path)[1] for path in paths)
        given.append(error_curves(trial, one_hot[trial.labels], penalties))
        if found.is_recovered:
            accepted += 1
            recovered.append(error_curves(trial, found.posterior, penalties))
        else:
            recovered.append(given[-1])
        clean.append(error_curves(trial, one_hot[trial.true_labels], with_clean))
    for model in given[0]:
        before = at_best_lambda(given, model)
        after = at_best_lambda(recovered, model)
        yield {
            "model": model,
            "trials": trials,
            "trials_recovered": accepted,
            "given": before.mean(),
            "recovered": after.mean(),
            "clean": at_best_lambda(clean, model).mean() if model in clean[0] else np.nan,
            "stderr_of_change": stderr(after - before),
            "is_safe": np.mean(after - before) <= 0.5 + 2 * stderr(after - before),
            "recovery_seconds": recovery_seconds,
            "path_seconds": path_seconds,
        }


def limits(seed: int, count: int, trials: int = 10) -> Rows:
    for number in range(count):
        mixture = random_mixture(seed, number)
        drawn = [mixture.trial(seed + number, trial) for trial in range(trials)]
        for bits, rule in (None, None), (1, one_bit):
            errors = 100 * np.array([oracle_error(mixture, trial, rule) for trial in drawn])
            limit = least(mixture, bits)
            yield keys_of(mixture) | {
                "weights": "one_bit" if bits else "any",
                "least": limit,
                "oracle": errors.mean(),
                "stderr": stderr(errors),
                "is_near": abs(errors.mean() - limit) <= 0.25 * limit + 2 * stderr(errors),
            }


def mixtures(seed: int, count: int, trials: int = 3) -> Rows:
    for number in range(count):
        mixture = random_mixture(seed, number)
        limit = least(mixture)
        bounds = {"least": limit, "least_if_clean": least(replace(mixture, c=0))}
        for row in compare(partial(mixture_trial, mixture, seed + number), trials, ["l2"]):
            yield keys_of(mixture) | bounds | row


def paper(seed: int) -> Rows:
    """The paper's first mixture and MNIST, and variants of them on which recovery could harm."""
    for row in compare(partial(mixture_trial, PAPER, seed), 8, ["l2", "l1", "linf"]):
        yield {"data": PAPER.describe()} | row
    variants = [replace(PAPER, c=0, sigma=sigma) for sigma in (2, 4)]
    unequal = replace(PAPER, d=400, priors=(0.8, 0.1, 0.06, 0.03, 0.01))
    variants += [replace(unequal, c=c, sigma=sigma) for c in (0, 0.3) for sigma in (1, 2, 4)]
    for mixture in variants:
        for row in compare(partial(mixture_trial, mixture, seed), 3, []):
            yield {"data": mixture.describe()} | row
    for c, trials in (0, 2), (0.2, 4), (0.4, 8), (0.6, 4):
        for row in compare(partial(mnist_trial, c, seed), trials, []):
            yield {"data": f"MNIST, c = {c}"} | row


def data(folder: Path, seed: int, trials: int = 3) -> Rows:
    for path in sorted(folder.glob("*.npz")):
        for c in 0, 0.3:
            for row in compare(partial(archive_trial, path, c, seed), trials, []):
                yield {"data": path.stem, "c": c} | row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["limits", "mixtures", "paper", "data"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=200, help="lower seeds guided the design")
    parser.add_argument("--mixtures", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.table == "data" and arguments.folder is None:
        parser.error("data needs a folder of archives")
    tables = {
        "limits": partial(limits, arguments.seed, arguments.mixtures),
        "mixtures": partial(mixtures, arguments.seed, arguments.mixtures),
        "paper": partial(paper, arguments.seed),
        "data": partial(data, arguments.folder, arguments.seed),
    }
    # Load the solvers' compiled code before anything is timed.
    warm_up = mixture_trial(Mixture(d=30, n=40, k=2), 0, 0)
    error_curves(warm_up, np.eye(2)[warm_up.labels], ["l2", "l1", "linf"])
    rows = []
    for row in tables[arguments.table]():
        print(*row.values(), flush=True)
        rows.append(row)
    path = RESULTS / f"recovery_{arguments.table}.csv"
    pd.DataFrame(rows).to_csv(path, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
