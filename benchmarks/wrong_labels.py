"""`CompactClassifier` under four kinds of label noise, beside logistic regression and cleanlab.

Each ARCHIVE holds X, y, X_test and y_test. Tables go to benchmarks/results/wrong_labels_PART.csv.

uv run --group peers python benchmarks/wrong_labels.py noise ARCHIVE ...
uv run --group peers python benchmarks/wrong_labels.py real ARCHIVE ...     each with y_true too
uv run python benchmarks/wrong_labels.py few ARCHIVE ...
uv run python benchmarks/wrong_labels.py mixture
"""

import argparse
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from noisy_cases import (
    NOISES,
    Case,
    few_rows,
    flag_measures,
    measures,
    noisy_sample,
    peers,
    read_case,
)
from onebit.classifier import CompactClassifier
from onebit.datasets.mixture import draw_mixture

RESULTS = Path(__file__).parent / "results"
SEEDS = (0, 1, 2)
BITS = {"noise": (32, "auto", 1), "real": (32,), "few": (32,), "mixture": (32, "auto", 1)}
MIXTURE = {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 3}
MIXTURE_TRIALS = 8
MIXTURE_TEST_ROWS = 10_000


def ours(case: Case, bits: int | str) -> dict[str, Any]:
    started = time.process_time()
    model = CompactClassifier(bits=bits).fit(case.X, case.y)
    row = {"method": f"onebit, bits={bits}", "seconds": time.process_time() - started}
    row |= measures(case, model, case.X_test)
    row |= flag_measures(case, model.label_doubt_ > 0.5, model.label_noise_)
    return row | {"bytes": model.nbytes_}


def mixture_case(trial: int) -> Case:
    drawn = draw_mixture(**MIXTURE, seed=1, trial=trial)
    y_test = np.arange(MIXTURE_TEST_ROWS) % MIXTURE["k"]
    noise = np.random.default_rng(trial).normal(size=(MIXTURE_TEST_ROWS, MIXTURE["d"]))
    X_test = drawn.means[y_test] + MIXTURE["sigma"] * noise
    return Case(drawn.X, drawn.labels, drawn.true_labels, X_test, y_test)


def cases(part: str, paths: list[Path]) -> Iterator[tuple[tuple[str, int, str, int], Case]]:
    """Each with its data, its rows in all or in each class, its noise and its seed."""
    if part == "mixture":
        for trial in range(MIXTURE_TRIALS):
            yield ("mixture", MIXTURE["n"], "uniform", trial), mixture_case(trial)
    for path in paths:
        whole = read_case(path)
        if part == "real":
            yield (path.stem, len(whole.y), "real", 0), whole
            continue
        for seed in SEEDS:
            if part == "few":
                for rows in (2, 8):
                    yield (path.stem, rows, "clean", seed), few_rows(whole, rows, seed)
                continue
            for rows in (3000, 500):
                for noise in NOISES:
                    yield (path.stem, rows, noise, seed), noisy_sample(whole, rows, noise, seed)


def measure(part: str, paths: list[Path]) -> pd.DataFrame:
    table = []
    for key, case in cases(part, paths):
        # The other sizes take most of the time, so the largest table has them for one seed.
        sizes = (32,) if part == "noise" and key[-1] != SEEDS[0] else BITS[part]
        rows = [ours(case, bits) for bits in sizes]
        rows += peers(case, with_cleanlab=part in ("noise", "real"))
        about = dict(zip(("data", "rows", "noise", "seed"), key, strict=True))
        table += [about | row for row in rows]
    return pd.DataFrame(table)


def report(table: pd.DataFrame) -> None:
    table = table.assign(miss=(table["estimate"] - table["wrong"]).abs())
    for name in ("error", "log_loss", "f1", "miss", "seconds"):
        means = table.pivot_table(name, ["rows", "method"], "noise", sort=False)
        print(f"\n{name}\n{means.sort_index().round(3).to_string()}")
    errors = table.pivot_table("error", ["data", "rows", "noise"], "method")
    behind = errors["onebit, bits=32"] - errors["logistic regression"]
    print(f"\nfurthest behind logistic regression\n{behind.nlargest(3).round(3).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=list(BITS))
    parser.add_argument("archives", nargs="*", type=Path)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    results = measure(given.part, given.archives)
    results.to_csv(RESULTS / f"wrong_labels_{given.part}.csv", index=False, float_format="%.4g")
    report(results)
