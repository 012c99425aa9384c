"""What a fit tells a person: its progress, and at the end a summary to act on."""

import csv
import io
import sys
import textwrap
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from onebit.classifier.assessment import Assessment
from onebit.classifier.fitting import Fit
from onebit.classifier.label_check import LabelCheck
from onebit.classifier.model import Model
from onebit.classifier.operations import operations
from onebit.common.notes import texts
from onebit.common.spreadsheets import inert
from onebit.common.words import counted, some_of
from onebit.features.labelled import Labelled

Summary = dict[str, Any]

_QUIET_SECONDS = 5
_MOST_LISTED = 12
_FEW_ROWS = 1000


def progress() -> Callable[[str], None]:
    """Reports the steps of a fit once it has proved long, at most one a second."""
    started = time.monotonic()
    quiet_until = started + _QUIET_SECONDS

    def report(step: str) -> None:
        nonlocal quiet_until
        now = time.monotonic()
        if now > quiet_until:
            quiet_until = now + 1
            print(f"[{now - started:4.0f} s] {step}", file=sys.stderr, flush=True)

    return report


def summarise(
    table: Labelled, model: Model, fit: Fit, held: Assessment, check: LabelCheck, path: Path
) -> Summary:
    """What `onebit fit --json` prints."""
    classes = table.classes.tolist()
    notes = table.notes + fit.notes(table.numbers)
    balanced = held.weighted
    return {
        "error": held.plain.error,
        "interval": [held.plain.low, held.plain.high],
        "stderr": held.stderr,
        "baseline": held.plain.baseline,
        "balanced_error": balanced and balanced.error,
        "balanced_interval": balanced and [balanced.low, balanced.high],
        "balanced_baseline": balanced and balanced.baseline,
        "held_out_rows": held.rows,
        "folds": held.folds,
        "recall": held.recall,
        "rows": table.read,
        "rows_used": table.given,
        "columns": table.columns.names,
        "categorical": list(table.columns.levels),
        "sparse": _sparse(table),
        "notes": texts(notes),
        "note_details": [asdict(detail) for note in notes for detail in note.details],
        "warnings": held.warnings,
        "label_noise": check.noise,
        "label_check": check.describe(table.classes),
        "label_check_obstacle": check.obstacle or None,
        "label_confusions": [
            {"label": classes[label], "predicted": classes[likelier], "rows": rows}
            for label, likelier, rows in check.confusions
        ],
        "doubtful_rows": table.numbers[check.doubtful].tolist(),
        "bits": model.bits,
        "nonzeros": int(np.count_nonzero(model.weights)),
        "random_features": model.hidden,
        "bytes": model.nbytes_,
        "operations": operations(model),
        "file_bytes": path.stat().st_size,
        "file": str(path),
    }


def _sparse(table: Labelled) -> Summary | None:
    """Sparse columns have no names, so they are counted."""
    if table.numbering is None:
        return None
    X = table.columns.X
    indices = X.indices[: X.indptr[table.given]]
    return {
        "width": table.numbering.width,
        "occupied_columns": len(np.unique(indices)),
        "values": len(indices),
        "first_index": table.numbering.first,
    }


def doubtful_csv(table: Labelled, check: LabelCheck) -> str:
    """What `onebit fit --doubtful` writes."""
    columns = check.columns(table.numbers, table.classes)
    columns["doubt"] = columns["doubt"].round(3)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        writer.writerow(map(inert, row))
    return text.getvalue()


def describe(summary: Summary) -> str:
    """The summary as a few lines of text."""
    lines = [("Data", _data(summary))]
    lines += [("", note) for note in summary["notes"]]
    lines.append(("Error", _error(summary)))
    if summary["balanced_error"] is not None:
        lines.append(("", _balanced_error(summary)))
    if summary["folds"] > 0 and summary["held_out_rows"] < min(summary["rows_used"], _FEW_ROWS):
        lines.append(("", "For a narrower interval, --folds 5 holds out every row in turn."))
    lines += [
        ("Recall", _recall(summary)),
        ("Labels", _labels(summary)),
        ("Model", _model(summary)),
        ("File", f"{summary['file']}, {summary['file_bytes']:,} bytes with its names"),
    ]
    lines += [("Warning", warning) for warning in summary["warnings"]]
    return "".join(_wrapped(title, text) for title, text in lines)


def _wrapped(title: str, text: str) -> str:
    parts = textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False)
    return f"{title:9}" + f"\n{'':9}".join(parts) + "\n"


def _data(summary: Summary) -> str:
    rows = f"{summary['rows_used']:,} of {summary['rows']:,} rows"
    if sparse := summary["sparse"]:
        return (
            f"{rows}, and {counted(sparse['width'], 'sparse column', 'sparse columns')}; "
            f"{sparse['values']:,} non-zero values lie in {sparse['occupied_columns']:,} of them"
        )
    text = f"{rows}, and {counted(len(summary['columns']), 'column', 'columns')}"
    if summary["categorical"]:
        text += f"; categories in {some_of(summary['categorical'], _MOST_LISTED)}"
    return text


def _with_interval(error: float, ends: list[float]) -> str:
    """The ends are rounded outwards, so that a small one is never shown as 0.0%."""
    low = np.floor(1000 * ends[0]) / 1000
    high = np.ceil(1000 * ends[1]) / 1000
    return f"{error:.1%} (95% interval: {low:.1%} to {high:.1%})"


def _error(summary: Summary) -> str:
    return (
        f"{_with_interval(summary['error'], summary['interval'])} on "
        f"{summary['held_out_rows']:,} held-out rows; "
        f"always answering the commonest class errs {summary['baseline']:.1%}"
    )


def _balanced_error(summary: Summary) -> str:
    return (
        "With every class counted equally, it errs "
        f"{_with_interval(summary['balanced_error'], summary['balanced_interval'])}; "
        f"always giving one answer errs {summary['balanced_baseline']:.1%}"
    )


def _recall(summary: Summary) -> str:
    shares = sorted((share, name) for name, share in summary["recall"].items() if share is not None)
    return some_of([f"{name} {share:.0%}" for share, name in shares], _MOST_LISTED)


def _labels(summary: Summary) -> str:
    text = str(summary["label_check"])
    if summary["doubtful_rows"]:
        text += f" Check rows {some_of(summary['doubtful_rows'], _MOST_LISTED)}."
    if len(summary["doubtful_rows"]) > _MOST_LISTED:
        text += " The option --doubtful writes them all to a file."
    return text


def _model(summary: Summary) -> str:
    width = "ternary" if summary["bits"] == "ternary" else f"{summary['bits']}-bit"
    text = counted(summary["nonzeros"], f"non-zero {width} weight", f"non-zero {width} weights")
    if summary["random_features"]:
        text += f" on {summary['random_features']:,} random features"
    needs = f"{summary['bytes']:,} bytes and {summary['operations']:,} operations"
    return f"{text}; inference needs {needs}"
