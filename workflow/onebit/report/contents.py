"""What report.html says: a study's tables, and how its results were made."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from onebit.cache import storage
from onebit.cache.logs import ListedFile, read_log
from onebit.common.spreadsheets import restored
from onebit.report.captions import Figure
from onebit.report.confusion import Confusion
from onebit.report.shown import shown

Rows = list[dict[str, str]]
_SHOWN = ("claims", "certificates", "advice", "models", "confusion", "doubtful", "notes")
_EXPERIMENT = itemgetter("experiment")


def contents(
    tables: Mapping[Path, str],
    figures: Sequence[tuple[Figure, Path]],
    listing: Sequence[ListedFile],
    record: Path,
) -> dict[str, Any]:
    """`tables` says what each holds, and `figures` has each one's PNG file."""
    weights = dict.fromkeys(row.file for row in listing if row.file.endswith("/weights.h5"))
    logs = dict.fromkeys(row.log for row in listing)
    read: dict[str, Rows] = {name: [] for name in _SHOWN}
    read |= {path.stem: _rows(path) for path in tables if path.stem in _SHOWN}
    gaps = {
        name: _worst(read["certificates"], name)
        for name in ("worst_gap", "worst_cvxpy_gap", "worst_disagreement")
    }
    return {
        **read,
        **_solutions(weights),
        "record": json.loads(record.read_bytes()),
        "figures": [shown(figure, png) for figure, png in figures],
        "tables": tables,
        "own": [(name, list(rows)) for name, rows in groupby(read["models"], _EXPERIMENT)],
        "confusions": {
            name: Confusion.of(rows) for name, rows in groupby(read["confusion"], _EXPERIMENT)
        },
        "notes": [row for row in read["notes"] if row["kind"] != "warning"],
        "warnings": [row for row in read["notes"] if row["kind"] == "warning"],
        "worst": gaps,
        "times": _run_times(logs),
    }


def _rows(path: Path) -> Rows:
    """As text, less the mark that keeps a spreadsheet from running it."""
    with path.open(encoding="utf-8", newline="") as file:
        return [
            {name: restored(cell) for name, cell in row.items()} for row in csv.DictReader(file)
        ]


def _worst(rows: Rows, column: str) -> dict[str, str] | None:
    return max(
        (row for row in rows if row[column]), key=lambda row: float(row[column]), default=None
    )


def _solutions(weights: Iterable[str]) -> dict[str, int]:
    """How many there are, and how many CVXPY checked, each counted once."""
    solutions: dict[tuple[Any, ...], int] = {}
    for path in weights:
        with storage.read(path) as file:
            trials = file.group("trials").names()
            count = len(trials) * file[f"trials/{trials[0]}/gap"].shape[1]
            about = file.parameters
            problem = [about[name] for name in ("check", "dataset", "labels", "penalty", "loss")]
            solutions |= {(*problem, lam): count for lam in file["lambdas"]}
    checked = sum(count for (check, *_), count in solutions.items() if check)
    return {"solved": sum(solutions.values()) - checked, "checked": checked}


def _run_times(logs: Iterable[str]) -> list[tuple[str, int, float, float]]:
    """Each rule's jobs, seconds and peak megabytes. A cached result counts what it once took."""
    usage = defaultdict(list)
    for log in map(read_log, logs):
        if log and log.usage:
            usage[log.rule].append(log.usage)
    rows = [
        (rule, len(jobs), sum(job.seconds for job in jobs), max(job.own_mb for job in jobs))
        for rule, jobs in usage.items()
    ]
    return sorted(rows, key=lambda row: -row[2])
