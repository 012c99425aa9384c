"""What report.html says: a study's tables, and how its results were made."""

import csv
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

Rows = list[dict[str, str]]
_SHOWN = ("claims", "certificates", "advice", "models", "confusion", "doubtful", "notes")
_EXPERIMENT = itemgetter("experiment")


def contents(
    tables: Mapping[Path, str],
    figures: Sequence[tuple[Figure, Path]],
    listing: Sequence[ListedFile],
) -> dict[str, Any]:
    """`tables` says what each holds, and `figures` has each one's PNG file."""
    cached = dict.fromkeys(row.file for row in listing if row.file.endswith(".h5"))
    logs = dict.fromkeys(row.log for row in listing)
    read: dict[str, Rows] = {name: [] for name in _SHOWN}
    read |= {path.stem: _rows(path) for path in tables if path.stem in _SHOWN}
    gaps = {
        name: _worst(read["certificates"], name)
        for name in ("worst_gap", "worst_cvxpy_gap", "worst_disagreement")
    }
    return {
        **read,
        **_provenance(cached),
        "figures": figures,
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


def _provenance(cached: Iterable[str]) -> dict[str, Any]:
    """The versions that computed the results, and the solutions, each counted once."""
    versions: dict[str, set[str]] = defaultdict(set)
    solutions: dict[tuple[Any, ...], int] = {}
    for path in cached:
        with storage.read(path) as file:
            for name, number in file.versions.items():
                versions[name].add(number)
            if Path(path).stem == "weights":
                trials = file.group("trials").names()
                about = file.parameters
                count = len(trials) * file[f"trials/{trials[0]}/gap"].shape[1]
                problem = (
                    about["check"],
                    about["dataset"],
                    about["labels"],
                    about["penalty"],
                    about["loss"],
                )
                solutions |= {(*problem, lam): count for lam in file["lambdas"]}
    checked = sum(count for (check, *_), count in solutions.items() if check)
    return {"versions": versions, "solved": sum(solutions.values()) - checked, "checked": checked}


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
