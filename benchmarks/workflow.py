"""Times the workflow as users run it. Tables go to benchmarks/results/.

uv run python benchmarks/workflow.py paper      # the default run, by stage
uv run python benchmarks/workflow.py cvxpy      # solver=cvxpy, against a plain CVXPY loop
uv run python benchmarks/workflow.py overheads  # planning, start-up, tables and classify
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
import psutil
import yaml

from onebit.cache import storage
from onebit.cache.datasets import read_trials
from onebit.cache.logs import read_log
from onebit.classifier import CompactClassifier
from onebit.readers.labelled import read_labelled
from onebit.readers.reading import Reading

RESULTS = Path(__file__).parent / "results"
ONEBIT = Path(sys.executable).with_name("onebit")


def save(name: str, table: pd.DataFrame) -> None:
    table.to_csv(RESULTS / f"workflow_{name}.csv", index=False, float_format="%.4g")
    print(table.to_string(index=False), flush=True)


def measured(folder: Path, *command: Any) -> dict[str, float]:
    """Wall time, and the peak memory of all the command's processes together."""
    started, peak = time.perf_counter(), 0
    with (folder / "output.log").open("w") as log:
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        while True:
            try:
                code = process.wait(timeout=0.2)
                break
            except psutil.TimeoutExpired:
                family = [process, *process.children(recursive=True)]
            try:
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                continue
    if code:
        sys.exit((folder / "output.log").read_text()[-3000:])
    return {"seconds": time.perf_counter() - started, "peak_mb": peak / 1e6}


def workflow(folder: Path, config: dict | None, *options: str) -> dict[str, float]:
    if config:
        (folder / "study.yaml").write_text(yaml.safe_dump(config))
        options = (*options, "--configfile", "study.yaml")
    return measured(folder, ONEBIT, "run", "--cores", "all", *options)


def plain_cvxpy_seconds(X: np.ndarray, y: np.ndarray, penalty: str, lam: float) -> float:
    """The paper's method: a fresh problem, and CVXPY's default solver."""
    import cvxpy as cp

    started = time.process_time()
    w = cp.Variable(X.shape[1])
    f = {"l2": cp.sum_squares, "l1": cp.norm1, "linf": cp.norm_inf}[penalty]
    cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) + lam * f(w))).solve()
    return time.process_time() - started


def paper(scratch: Path) -> None:
    """Twice from nothing: first compiling the kernels, then with them compiled."""
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "numba")
    figures = {}
    for run in ("first run", "compiled"):
        (folder := scratch / run).mkdir()
        before = sum(os.times()[2:4])
        whole = workflow(folder, None)
        cpu = sum(os.times()[2:4]) - before
        figures |= {f"{run}: wall seconds": whole["seconds"], f"{run}: CPU seconds": cpu}
    logs = filter(None, map(read_log, (folder / "results").rglob("*.log")))
    rows = [(log.rule, str(log.outputs[0]), *log.usage) for log in logs]
    usage = pd.DataFrame(
        rows, columns=["rule", "job", "seconds", "cpu_seconds", "peak_mb", "own_mb"]
    )
    stages = usage.groupby("rule", as_index=False).agg(
        jobs=("job", "count"), cpu_seconds=("cpu_seconds", "sum"), own_mb=("own_mb", "max")
    )
    save("stages", stages.sort_values("cpu_seconds", ascending=False))
    figures |= {
        "peak MB of all processes": whole["peak_mb"],
        "MB on disk": sum(f.stat().st_size for f in (folder / "results").rglob("*")) / 1e6,
        "wall seconds with nothing to do": workflow(folder, None)["seconds"],
    }
    save("paper", pd.Series(figures, name="value").rename_axis("figure").reset_index())


def programs(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray, str, float]]:
    """The arguments of `plain_cvxpy_seconds` for all that the run in this folder solved."""
    (dataset,) = folder.glob("results/cache/*/dataset.h5")
    with storage.read(dataset) as data:
        problems = [trial.problem() for _, trial in read_trials(data)]
    for path in sorted(dataset.parent.glob("cvxpy/*/weights.h5")):
        with storage.read(path) as weights:
            penalty = weights.parameters["penalty"]
            lambdas = weights["lambdas"]
        for lam, (X, Y, _) in product(lambdas, problems):
            for y in Y.T:
                yield X, y, penalty, lam


def cvxpy(folder: Path, every: int) -> None:
    """Figures 1 to 3 at two trials. The loop solves one program in `every`, and is scaled up."""
    options = ["figure1", "figure2", "figure3", "--config", "solver=cvxpy", "trials=2"]
    before = sum(os.times()[2:4])
    measured(folder, ONEBIT, "run", "--cores", "1", *options)
    whole = sum(os.times()[2:4]) - before
    logs = folder.glob("results/cache/*/cvxpy/*/solve.log")
    jobs = [(log.parent.name.split("-")[0], read_log(log).usage.cpu_seconds) for log in logs]
    timed = [
        (penalty, plain_cvxpy_seconds(X, y, penalty, lam))
        for X, y, penalty, lam in islice(programs(folder), 0, None, every)
    ]
    loop = pd.DataFrame(timed, columns=["part", "seconds"]).groupby("part")["seconds"]
    table = pd.DataFrame(
        {"programs": pd.Series([each[2] for each in programs(folder)]).value_counts()}
    )
    table["timed_in_loop"] = loop.size()
    table["loop_cpu_seconds"] = loop.mean() * table["programs"]
    table["our_cpu_seconds"] = pd.DataFrame(jobs).groupby(0)[1].sum()
    table.loc["whole workflow"] = table.sum()
    table.loc["whole workflow", "our_cpu_seconds"] = whole
    table["times_faster"] = table["loop_cpu_seconds"] / table["our_cpu_seconds"]
    save("cvxpy", table.rename_axis("part").reset_index())


def overheads(folder: Path) -> None:
    grids = {name: {"from": 1, "to": 1e4, "points": 50} for name in ("l2", "l1", "linf")}
    sweep = {"c": [0, 0.1, 0.2, 0.3], "d": [400, 500, 600, 700, 800]}
    experiment = {"name": "s", "data": {"kind": "gmm", "n": 500, "k": 5}, "sweep": sweep}
    config = {"trials": 100, "experiments": [experiment | {"lambdas": grids}]}
    times = {"plan 20 mixtures × 3 penalties × 50 λ × 100 trials": workflow(folder, config, "-n")}
    flowers = Path(__file__).parents[1] / "config/examples/flowers.csv"
    fit = ["fit", flowers, "--label", "species", "-o", "model.npz"]
    times["onebit fit, flowers.csv"] = measured(folder, ONEBIT, *fit)
    rng = np.random.default_rng(0)
    for n, d in [(100, 20), (100_000, 384), (300, 20_000)]:
        table = pd.DataFrame(rng.standard_normal((n, d)).round(5)).rename(columns=str)
        labels, path = rng.integers(10, size=n), folder / "table.csv"
        table.assign(y=labels).to_csv(path, index=False)
        CompactClassifier(bits=1).fit(table[:100], labels[:100]).save(folder / "model.npz")
        shape = f"{n} × {d}, {path.stat().st_size / 1e6:.3g} MB"
        times[f"onebit classify, {shape}"] = measured(folder, ONEBIT, "classify", "model.npz", path)
        for reader, read in {
            "us": lambda p: read_labelled([p], [], Reading("y")),
            "pandas": pd.read_csv,
        }.items():
            started = time.perf_counter()
            read(path)
            times[f"read by {reader}, {shape}"] = {"seconds": time.perf_counter() - started}
    save("overheads", pd.DataFrame(times).T[["seconds"]].rename_axis("task").reset_index())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["paper", "cvxpy", "overheads"])
    parser.add_argument("--every", type=int, default=1, help="cvxpy: time one program in so many")
    arguments = parser.parse_args()
    parts = {"paper": paper, "cvxpy": partial(cvxpy, every=arguments.every), "overheads": overheads}
    with TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch))
