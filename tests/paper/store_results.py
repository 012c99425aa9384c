"""Stores a default run's results for the tests of the claims. Give it the run's folder."""

import sys
from pathlib import Path

import pandas as pd

from onebit.config.experiments import Study
from onebit.config.loading import load_study
from onebit.report.tables import read_frame
from onebit.stages.curve import papers_name

REFERENCE = Path(__file__).parents[1] / "reference"


def main(folder):
    names = {}
    for experiment in Study(load_study({}, ())).experiments:
        names.setdefault(papers_name(experiment), experiment.name)
    curves = pd.read_csv(folder / "results/paper/tables/curves.csv")
    curves["experiment"] = curves["experiment"].map({own: name for name, own in names.items()})
    curves = curves.dropna(subset="experiment").query("source != 'cvxpy_check'")
    packing = {"method": "gzip", "mtime": 0}
    curves.to_csv(
        REFERENCE / "curves.csv.gz", index=False, float_format="%.6g", compression=packing
    )
    files = pd.read_csv(folder / "results/paper/tables/files.csv")
    reductions = read_frame(folder / files.query("rule == 'reductions'")["file"].iloc[0])
    reductions.to_csv(
        REFERENCE / "reductions.csv.gz", index=False, float_format="%.9g", compression=packing
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
