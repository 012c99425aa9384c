"""Time the path solvers beside their peers: one thread, the same data and grid, the same gap.

uv run --group peers python benchmarks/solvers.py [--loss logistic] [--cases ...] [--penalties ...]
    [--solvers ...]
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import argparse
import multiprocessing
import platform
import signal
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
SAMPLED = {"CVXPY OSQP", *PEERS["logistic"]["l1"]}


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
    cap: float = 3  # CPU seconds for one run of a peer; five times that for a sampled one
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


# The cases of a full run.
FULL = {"squares": list(CASES), "logistic": ["gmm_750", "gmm_1200", "gmm_600", "mnist"]}


def grid(X, Y, penalty, loss, single):
    if penalty == "l2":
        return np.array([1e4]) if single else np.geomspace(1e7, 1e-2, 40)
    top = pose(X, Y, penalty, loss).lambda_max().max()
    return top * (np.array([0.3]) if single else np.logspace(0, -PENALTIES[penalty].decades, 40))


def ours(penalty, loss, X, Y, lambdas):
    return solve_path(X, Y, penalty, lambdas, loss=loss).weights


def _time_and_score(solve, problem, lambdas, cap, pipe):
    """The best of as many runs as fit in a second, and the worst gap."""
    times = []
    signal.setitimer(signal.ITIMER_PROF, cap or 0)  # ends this process after `cap` CPU seconds
    while sum(times) < 1 and len(times) < 200:
        # While that timer is set, the process's own clock moves only in steps of milliseconds.
        start = time.thread_time()
        W = solve(problem.X, problem.Y, lambdas)
        times.append(time.thread_time() - start)
        signal.setitimer(signal.ITIMER_PROF, 0)
    pipe.send((min(times), np.abs(certify(problem, W, lambdas).gap).max()))


def measure(solve, problem, lambdas, cap):
    """Status, seconds and gap. A fork keeps what was compiled, and can be stopped at the cap."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_time_and_score, args=(solve, problem, lambdas, cap, sender)
    )
    child.start()
    sender.close()
    try:
        return "finished", *receiver.recv()
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGPROF:
            return "capped", cap, np.nan
        return "failed", np.nan, np.nan
    finally:
        child.kill()
        child.join()


def gram_seconds(X):
    """A yardstick for a whole path: one product that forms the smaller Gram matrix."""
    tall = X if len(X) >= X.shape[1] else X.T
    times = []
    while sum(times) < 0.2 and len(times) < 200:
        start = time.process_time()
        tall.T @ tall
        times.append(time.process_time() - start)
    return min(times)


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


def run(loss, cases, penalties, names):
    solvers = [
        (penalty, name, solve)
        for penalty in penalties
        for name, solve in ({OURS: partial(ours, penalty, loss)} | PEERS[loss][penalty]).items()
        if name in names or name == OURS
    ]
    X, Y = mixture(10, 30)
    for penalty, _, solve in solvers:  # so that nobody's compilation is timed
        solve(X, Y, grid(X, Y, penalty, loss, single=False)[:10])

    for label in cases:
        case = (CASES | OPTIONAL)[label]
        X, Y = case.draw()
        (n, d), k = X.shape, Y.shape[1]
        gram = gram_seconds(X)
        print(f"{label:18}{'one Gram product':32}{gram:9.6f} s")
        for penalty, name, solve in solvers:
            lambdas = grid(X, Y, penalty, loss, case.single)
            timed = 1 if name in SAMPLED else k
            problem = pose(X, Y[:, :timed], penalty, loss)
            cap = None if name == OURS else case.cap * (5 if name in SAMPLED else 1)
            status, seconds, gap = measure(solve, problem, lambdas, cap)
            seconds *= k / timed
            if name == OURS:
                own = seconds
            print(f"{label:13}{penalty:5}{name:23}{status:9}{seconds:9.4f} s", end="")
            print(f"{seconds / own:8.1f}×  gap {gap:.0e}", flush=True)
            yield {
                **{"case": label, "n": n, "d": d, "k": k, "lambdas": len(lambdas)},
                **{"penalty": penalty, "solver": name, "classes_timed": timed, "status": status},
                **{"seconds": seconds, "times_ours": seconds / own, "worst_gap": gap},
                "gram_seconds": gram,
            }


def plot(table, path):
    cases, penalties = list(table.case.unique()), list(table.penalty.unique())
    colours = ["#000000", "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]
    size = (1.5 + 4 * len(penalties), 3 + 0.55 * len(cases))
    figure, axes = plt.subplots(
        1,
        len(penalties),
        sharex=True,
        sharey=True,
        squeeze=False,
        figsize=size,
        layout="constrained",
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
    peers = [name for of_loss in PEERS.values() for group in of_loss.values() for name in group]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loss", choices=list(PEERS), default="squares")
    parser.add_argument("--cases", nargs="+", choices=[*CASES, *OPTIONAL])
    parser.add_argument("--penalties", nargs="+", choices=list(PEERS["squares"]))
    parser.add_argument("--solvers", nargs="*", choices=peers, default=peers, help="the peers")
    parser.add_argument("--out", type=Path, help="default: in results/, for a full run only")
    chosen = parser.parse_args()
    out = chosen.out
    is_full = not chosen.cases and not chosen.penalties and chosen.solvers == peers
    if is_full and not out:
        name = "solvers" if chosen.loss == "squares" else f"solvers_{chosen.loss}"
        out = HERE / "results" / name
    cases = chosen.cases or FULL[chosen.loss]
    penalties = chosen.penalties or list(PEERS[chosen.loss])

    warnings.simplefilter("ignore")  # a peer that stops short shows it in its gap
    table = pd.DataFrame(run(chosen.loss, cases, penalties, chosen.solvers))
    if out:
        table["compile_seconds"], table["cached_load_seconds"] = start_up_seconds()
        table["hardware"] = f"{platform.system()} {platform.machine()} {llvm.get_host_cpu_name()}"
        out.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(out.with_suffix(".csv"), index=False, float_format="%.3g")
        plot(table, out.with_suffix(".png"))


if __name__ == "__main__":
    main()
