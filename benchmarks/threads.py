"""Wall time of the default fit with BLAS's default threads and with one, alone and two at once.

ARCHIVE holds X and y. The table goes to benchmarks/results/threads.csv.

uv run python benchmarks/threads.py ARCHIVE ...
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"
REPEATS = 2
FIT = """
import sys, time
import numpy as np
from onebit.classifier import CompactClassifier
data = dict(np.load(sys.argv[1]))
started = time.perf_counter()
CompactClassifier().fit(data["X"], data["y"])
print(time.perf_counter() - started)
"""


def seconds(archive: Path, at_once: int, one_thread: bool) -> float:
    """Of the slowest of the fits that run at once."""
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    if one_thread:
        environment["OPENBLAS_NUM_THREADS"] = "1"
    command = [sys.executable, "-c", FIT, str(archive)]
    fits = [
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(at_once)
    ]
    return max(float(fit.communicate()[0]) for fit in fits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archives", type=Path, nargs="+")
    rows = []
    for archive in parser.parse_args().archives:
        for at_once in (1, 2):
            row = {"data": archive.stem, "at_once": at_once}
            for name, one_thread in (("default_threads", False), ("one_thread", True)):
                row[name] = min(seconds(archive, at_once, one_thread) for _ in range(REPEATS))
            rows.append(row)
    table = pd.DataFrame(rows)
    table.to_csv(RESULTS / "threads.csv", index=False, float_format="%.3g")
    print(table.to_string())
