"""`CompactClassifier` on hashed text, beside scikit-learn's `LinearSVC`, on one thread.

FOLDER holds NAME_train.csv.gz and NAME_test.csv.gz, with the columns text and label.
The table goes to benchmarks/results/text.csv.

uv run python benchmarks/text.py FOLDER NAME:BYTES ...
"""

import argparse
import os
import resource
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from onebit.classifier import CompactClassifier

RESULTS = Path(__file__).parent / "results"
SEEDS = (0, 1, 2)
PEER_GRID = {"C": [0.3, 1, 3, 10]}
PEER_BYTES_A_WEIGHT = 8  # a 32-bit position and a 32-bit float


def hashed(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path)
    vectoriser = HashingVectorizer(ngram_range=(1, 2), n_features=2**20, alternate_sign=False)
    return vectoriser.transform(table["text"]), table["label"].to_numpy(str)


def measured(folder: Path, name: str, model: Any) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    X, y = hashed(folder / f"{name}_train.csv.gz")
    X_test, y_test = hashed(folder / f"{name}_test.csv.gz")
    is_peer = isinstance(model, GridSearchCV)
    if is_peer:
        # Without the empty columns it takes a third of the time.
        occupied = np.unique(X.indices)
        X = X[:, occupied]
        X_test = X_test[:, occupied]
    started = time.process_time()
    model.fit(X, y)
    row = {"seconds": time.process_time() - started, "error": 1 - model.score(X_test, y_test)}
    row["peak_megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    if is_peer:
        count = np.count_nonzero(model.best_estimator_.coef_)
        return row | {"weights": count, "bytes": PEER_BYTES_A_WEIGHT * count}
    stored = model.model_
    sizes = {"bytes": stored.nbytes_, "file_bytes": stored.file_bytes}
    return row | {"weights": len(stored.places)} | sizes


def models(limit: int) -> Iterator[tuple[str, Any]]:
    for seed in SEEDS:
        yield f"onebit, max_bytes={limit}", CompactClassifier(max_bytes=limit, random_state=seed)
    yield "onebit, default", CompactClassifier()
    yield "onebit, bits=32", CompactClassifier(bits=32)
    for penalty in ("l1", "l2"):
        peer = LinearSVC(penalty=penalty, random_state=0)
        yield f"LinearSVC, {penalty}", GridSearchCV(peer, PEER_GRID, cv=5)


def rows_of(folder: Path, cases: list[str]) -> Iterator[dict[str, Any]]:
    # Each fit has a new process, so that its peak memory is its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, _, limit in (case.partition(":") for case in cases):
            for method, model in models(int(limit)):
                row = {"data": name, "method": method}
                row |= pool.submit(measured, folder, name, model).result()
                print(row, flush=True)
                yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="+")
    given = parser.parse_args()
    table = pd.DataFrame(rows_of(given.folder, given.cases))
    table.to_csv(RESULTS / "text.csv", index=False, float_format="%.6g")
