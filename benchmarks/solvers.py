"""Time the path solvers beside their peers: one thread, the same data and grid, the same gap.

uv run --group peers python benchmarks/solvers.py [--cases ...] [--penalties ...] [--solvers ...]
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import argparse
import multiprocessing
import platform
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from onebit.datasets.mixture import draw_mixture
from onebit.solvers import solve_path
from onebit.solvers.certificate import certify
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.solve import pose
from peers import PEERS

HERE = Path(__file__).parent
OURS = "onebit"
# Too slow to run in full: timed on the first class, and multiplied by k.
SAMPLED = {"CVXPY OSQP"}


def mixture(d, n, k=5, r=0.7, c=0.2):
    drawn = draw_mixture(d=d, n=n, k=k, r=r, c=c, sigma=1.0, seed=0, trial=0)
    return drawn.X, np.eye(k)[drawn.labels]


def mnist():
    subset = np.load(HERE.parent / "data" / "mnist_subset.npz")
    return subset["X_train"] / 255, np.eye(5)[subset["y_train"]]


def uncorrelated():
    X = np.random.default_rng(0).standard_normal((500, 750))
    return X, np.eye(5)[(X[:, :50].reshape(500, 5, 10).sum(axis=2)).argmax(axis=1)]


@dataclass(frozen=True)
class Case:
    draw: Callable[[], tuple[np.ndarray, np.ndarray]]
    cap: float = 3  # seconds for one run of a peer; five times that for a sampled one
    single: bool = False  # one large λ instead of 40


CASES = {
    "gmm_750": Case(partial(mixture, 750, 500, r=0.8, c=0.3)),
    "gmm_1200": Case(partial(mixture, 1200, 300)),
    "gmm_600": Case(partial(mixture, 600, 300)),
    "mnist": Case(mnist),
    "tall": Case(partial(mixture, 784, 60_000, k=10), cap=6),
    "wide": Case(partial(mixture, 20_000, 300), cap=6),
    "uncorrelated": Case(uncorrelated),
    "k_100": Case(partial(mixture, 600, 300, k=100), cap=6),
    "single": Case(partial(mixture, 750, 500, r=0.8, c=0.3), single=True),
    "tiny": Case(partial(mixture, 20, 50)),
}
OPTIONAL = {"ten_times": Case(partial(mixture, 7500, 5000, r=0.8, c=0.3), cap=600)}


def grid(X, Y, penalty, single):
    if penalty == "l2":
        return np.array([1e4]) if single else np.geomspace(1e7, 1e-2, 40)
    top = PENALTIES[penalty].lambda_max(X.T @ Y).max()
    return top * (np.array([0.3]) if single else np.logspace(0, -PENALTIES[penalty].decades, 40))


def ours(penalty, X, Y, lambdas):
    return solve_path(X, Y, penalty, lambdas).weights


def _time_and_score(solve, X, Y, penalty, lambdas, pipe):
    """The best of as many runs as fit in a second, and the worst gap."""
    times = []
    while sum(times) < 1 and len(times) < 200:
        start = time.process_time()
        W = solve(X, Y, lambdas)
        times.append(time.process_time() - start)
        if len(times) == 1:
            pipe.send("in time")
    pipe.send((min(times), np.abs(certify(pose(X, Y, penalty), W, lambdas).gap).max()))


def measure(solve, X, Y, penalty, lambdas, cap):
    """Status, seconds and gap. A fork keeps what was compiled, and can be stopped at the cap."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_time_and_score, args=(solve, X, Y, penalty, lambdas, sender)
    )
    child.start()
    sender.close()
    try:
        if not receiver.poll(cap):
            return "capped", cap, np.nan
        receiver.recv()
        return "finished", *receiver.recv()
    except EOFError:
        return "failed", np.nan, np.nan
    finally:
        child.kill()
        child.join()


def start_up_seconds():
    """CPU time of a first l1 and linf solve in a new process: compiling, then from the cache."""
    script = (
        "import time; from onebit.solvers import solve_path; start = time.process_time()\n"
        "for penalty in 'l1', 'linf': solve_path([[1.0]], [[1.0]], penalty, [1.0])\n"
        "print(time.process_time() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, "-c", script], os.environ | {"NUMBA_CACHE_DIR": cache}
        return [round(float(subprocess.check_output(command, env=env)), 2) for _ in range(2)]


def run(cases, penalties, names):
    solvers = [
        (penalty, name, solve)
        for penalty in penalties
        for name, solve in ({OURS: partial(ours, penalty)} | PEERS[penalty]).items()
        if name in names or name == OURS
    ]
    X, Y = mixture(10, 30)
    for penalty, _, solve in solvers:  # so that nobody's compilation is timed
        solve(X, Y, grid(X, Y, penalty, single=False))

    for label in cases:
        case = (CASES | OPTIONAL)[label]
        X, Y = case.draw()
        (n, d), k = X.shape, Y.shape[1]
        for penalty, name, solve in solvers:
            lambdas, timed = grid(X, Y, penalty, case.single), 1 if name in SAMPLED else k
            cap = None if name == OURS else case.cap * (5 if name in SAMPLED else 1)
            status, seconds, gap = measure(solve, X, Y[:, :timed], penalty, lambdas, cap)
            seconds *= k / timed
            if name == OURS:
                own = seconds
            print(f"{label:13}{penalty:5}{name:21}{status:9}{seconds:9.4f} s", end="")
            print(f"{seconds / own:8.1f}×  gap {gap:.0e}", flush=True)
            yield {
                **{"case": label, "n": n, "d": d, "k": k, "lambdas": len(lambdas)},
                **{"penalty": penalty, "solver": name, "classes_timed": timed, "status": status},
                **{"seconds": seconds, "times_ours": seconds / own, "worst_gap": gap},
            }


def plot(table, path):
    cases, penalties = list(table.case.unique()), list(table.penalty.unique())
    colours = ["#000000", "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]
    size = (1.5 + 4 * len(penalties), 3 + 0.55 * len(cases))
    figure, axes = plt.subplots(
        1, len(penalties), sharey=True, squeeze=False, figsize=size, layout="constrained"
    )
    for axis, penalty in zip(axes[0], penalties, strict=True):
        groups = table[table.penalty == penalty].groupby("solver", sort=False)
        for i, (name, rows) in enumerate(groups):
            height = rows.case.map(cases.index) + 0.12 * (i - (len(groups) - 1) / 2)
            capped, exact = rows.status == "capped", rows.worst_gap <= 1e-8
            for chosen, style in (
                (exact, {"marker": "o", "label": name}),
                (~exact & ~capped, {"marker": "o", "fillstyle": "none"}),
                (capped, {"marker": ">", "fillstyle": "none"}),
            ):
                axis.plot(rows.seconds[chosen], height[chosen], ls="", color=colours[i], **style)
        for row in range(0, len(cases), 2):
            axis.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        axis.set(xscale="log", title=penalty, xlabel="CPU seconds, all λ and classes")
        axis.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, frameon=False)
    shapes = table.drop_duplicates("case").itertuples()
    axes[0, 0].set_yticks(range(len(cases)), [f"{s.case}\n{s.n} × {s.d}" for s in shapes])
    axes[0, 0].set_ylim(len(cases) - 0.5, -0.5)
    figure.suptitle("Filled: gap ≤ 1e-8.  Hollow: a larger gap.  Arrow: stopped at the time cap.")
    figure.savefig(path, dpi=130)


def main():
    peers = [name for group in PEERS.values() for name in group]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=[*CASES, *OPTIONAL], default=list(CASES))
    parser.add_argument("--penalties", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--solvers", nargs="*", choices=peers, default=peers, help="the peers")
    parser.add_argument("--out", type=Path, help="default: results/solvers, for a full run only")
    chosen = parser.parse_args()
    full = (chosen.cases, chosen.penalties, chosen.solvers) == (list(CASES), list(PEERS), peers)
    out = chosen.out or (HERE / "results" / "solvers" if full else None)

    warnings.simplefilter("ignore")  # a peer that stops short shows it in its gap
    table = pd.DataFrame(run(chosen.cases, chosen.penalties, chosen.solvers))
    if out:
        table["compile_seconds"], table["cached_load_seconds"] = start_up_seconds()
        table["hardware"] = f"{platform.system()} {platform.machine()} {llvm.get_host_cpu_name()}"
        out.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(out.with_suffix(".csv"), index=False, float_format="%.3g")
        plot(table, out.with_suffix(".png"))


if __name__ == "__main__":
    main()
