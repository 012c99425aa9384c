"""`CompactClassifier` beside its peers, on one thread. Tables go to benchmarks/results/.

FOLDER holds archives of X, y, X_test and y_test. wrong_labels.py has other kinds of noise.

uv run python benchmarks/classifiers.py accuracy FOLDER
uv run python benchmarks/classifiers.py budget ARCHIVE:BYTES ...
uv run python benchmarks/classifiers.py times FOLDER
uv run python benchmarks/classifiers.py speed
"""

import argparse
import os
import time
import timeit
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import matplotlib
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression

from noisy_cases import Case, read_case
from onebit.classifier import CompactClassifier
from onebit.labels.noise import corrupt
from onebit.plots.chart import Chart, log_axis, percent_axis
from onebit.plots.style import RC, Look
from rounded_regression import ROUNDINGS, tuned, weights_of

RESULTS = Path(__file__).parent / "results"
Rows = Iterator[dict[str, Any]]


def case_of(path: Path, c: float) -> Case:
    case = read_case(path)
    y = corrupt(case.truth, case.truth.max() + 1, c, "iid", np.random.default_rng(2024))
    return case._replace(y=y)


def ours(case: Case, **options: Any) -> dict[str, Any]:
    started = time.process_time()
    model = CompactClassifier(**options).fit(case.X, case.y)
    seconds, error = time.process_time() - started, 1 - model.score(case.X_test, case.y_test)
    return {"method": "onebit", "error": error, "bytes": model.nbytes_, "seconds": seconds}


def accuracy(case: Case) -> Rows:
    for bits in (32, "auto", 4, 2, 1):
        yield {"bits": bits} | ours(case, bits=bits)
    (Z, Z_test), started = case.standardised(), time.process_time()
    model = tuned(Z, case.y)
    seconds, (k, d) = time.process_time() - started, model.coef_.shape
    error = 1 - model.score(Z_test, case.y_test)
    full = {"error": error, "bytes": 4 * k * (d + 1), "seconds": seconds}
    yield {"bits": 32, "method": "logistic regression"} | full
    for bits in (4, 2, 1):
        for method, rounding in ROUNDINGS.items():
            W, b = rounding(weights_of(model), Z, case.y, bits)
            error = np.mean((Z_test @ W + b).argmax(axis=1) != case.y_test)
            # Its scales are charged as ours are: a byte for each feature, and two for each class.
            size = -(-k * d * bits // 8) + d + 6 * k
            yield {"bits": bits, "method": method, "error": error, "bytes": size}


def times(case: Case) -> dict[str, float]:
    """CPU seconds of the default fit, and of tuning logistic regression."""
    Z, _ = case.standardised()
    started = time.process_time()
    tuned(Z, case.y)
    peer_seconds = time.process_time() - started
    return {"seconds": ours(case)["seconds"], "peer_seconds": peer_seconds}


def speed() -> Rows:
    """Seconds on synthetic classes, for us and for scikit-learn's `LogisticRegression`."""

    def drawn(n: int, d: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        rng, y = np.random.default_rng(0), np.arange(n) % k
        X = rng.standard_normal((n, d), np.float32)
        X += (3 / np.sqrt(d) * rng.standard_normal((k, d))).astype(np.float32)[y]
        return X, y

    def seconds(call: Callable[[], Any], calls: int = 1) -> float:
        return min(timeit.repeat(call, timer=time.process_time, number=calls, repeat=4)) / calls

    head, batch = drawn(200, 384, 6), drawn(100_000, 384, 6)[0]
    model, peer = CompactClassifier(), LogisticRegression().fit(*head)
    yield {"task": "default fit, 200 × 384", "seconds": seconds(partial(model.fit, *head))}
    for rows, calls in (batch[:1], 2000), (batch, 1):
        own, other = (seconds(partial(each.predict, rows), calls) for each in (model, peer))
        yield {"task": f"predict, {len(rows)} rows", "seconds": own, "peer_seconds": other}
    for n in (50_000, 200_000):
        (X, y), started = drawn(n, 300, 50), time.process_time()
        tracemalloc.start()
        CompactClassifier().fit(X, y)
        peak = (tracemalloc.get_traced_memory()[1] + X.nbytes) / (8 * X.size)
        tracemalloc.stop()
        row = {"seconds": time.process_time() - started, "memory_over_doubles": peak}
        yield {"task": f"default fit, {n} × 300, 50 classes"} | row


def plot(table: pd.DataFrame) -> None:
    """The mean error with wrong labels, against the geometric mean of the bytes."""
    matplotlib.rcParams.update(RC | {"figure.figsize": (3.4, 3.4)})
    noisy = table[table["c"] > 0].astype({"bits": str})
    means = noisy.groupby(["method", "bits"]).agg(error=("error", "mean"), size=("bytes", gmean))
    chart = Chart([["all"]], 2.9)
    axes, full = chart.panels["all"], means.loc[["logistic regression"]].droplevel(0)
    greys = {"rounded": "0.75", "error feedback": "0.55", "straight-through": "0.3"}
    for (method, colour), marker in zip(greys.items(), "osD", strict=True):
        rows = pd.concat([means.loc[method], full]).sort_values("size")
        look = Look(f"logistic, {method}", colour, marker)
        chart.points(axes, rows["size"], rows.assign(value=rows["error"]), look, linestyle="-")
    rows = means.loc["onebit"].assign(value=lambda each: each["error"]).sort_values("size")
    fixed, chosen = rows.drop(index="auto"), rows.loc[["auto"]]
    chart.points(axes, fixed["size"], fixed, Look("onebit", "#D55E00", "v"), linestyle="-")
    chart.points(axes, chosen["size"], chosen, Look("its default", "black", "*"), markersize=7)
    for bits, row in fixed.iterrows():
        place = row["size"], row["error"]
        side = "left" if bits == "4" else "right"  # clear of the default's star
        axes.annotate(f"{bits}-bit", place, (-2, -9), textcoords="offset points", ha=side)
    axes.set(xscale="log", xlabel="bytes that inference needs", ylim=(0.08, None))
    axes.set_xlim(left=fixed["size"].min() / 1.5)
    log_axis(axes.xaxis, 6, "{:,.0f}".format)
    percent_axis(axes, "mean test error")
    chart.finish().figure.savefig(RESULTS / "classifiers.png", dpi=250)


def rows_of(part: str, inputs: list[str]) -> Rows:
    if part == "speed":
        yield from speed()
        return
    if part == "budget":
        for path, _, limit in (each.rpartition(":") for each in inputs):
            row = ours(case_of(Path(path), 0.2), max_bytes=int(limit))
            yield {"data": Path(path).stem, "c": 0.2, "max_bytes": limit} | row
        return
    for path in sorted(Path(inputs[0]).glob("*.npz")):
        if part == "times":
            yield {"data": path.stem} | times(case_of(path, 0))
            continue
        for c in (0, 0.2):
            yield from ({"data": path.stem, "c": c} | row for row in accuracy(case_of(path, c)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["accuracy", "budget", "times", "speed"])
    parser.add_argument("inputs", nargs="*")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    table = pd.DataFrame(rows_of(given.part, given.inputs))
    table.to_csv(RESULTS / f"classifier_{given.part}.csv", index=False, float_format="%.4g")
    if given.part == "accuracy":
        plot(table)
        table = table.pivot_table("error", ["bits", "method"], "c", sort=False).mul(100).round(1)
    print(table.to_string())
