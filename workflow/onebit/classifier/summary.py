"""What a fit tells a person: its progress, and at the end a summary to act on."""

import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from onebit.classifier.assessment import Assessment
from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.common.words import counted
from onebit.datasets.own import Labelled

_QUIET_SECONDS = 5
_MOST_LISTED = 12


def progress() -> Callable[[str], None]:
    """Reports the steps of a fit once it has proved long, at most one a second."""
    started = time.monotonic()
    shown = started + _QUIET_SECONDS

    def report(step: str) -> None:
        nonlocal shown
        if (now := time.monotonic()) > shown:
            shown = now + 1
            print(f"[{now - started:4.0f} s] {step}", file=sys.stderr, flush=True)

    return report


def summarise(
    table: Labelled, model: Model, fit: Fit, held: Assessment, path: Path
) -> dict[str, Any]:
    """What `onebit fit --json` prints."""
    noise, doubt = fit.label_quality
    doubtful = np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt > 0.5)]
    return {
        "error": held.error,
        "stderr": held.stderr,
        "baseline": held.baseline,
        "held_out_rows": held.rows,
        "recall": held.recall,
        "rows": table.read,
        "rows_used": table.given,
        "columns": table.columns.names,
        "categorical": list(table.columns.levels),
        "notes": table.notes + fit.notes,
        "warnings": held.warnings,
        "label_noise": noise,
        "doubtful_rows": table.numbers[doubtful].tolist(),
        "bits": model.bits,
        "nonzeros": int(np.count_nonzero(model.weights)),
        "random_features": model.hidden,
        "bytes": model.nbytes_,
        "file_bytes": path.stat().st_size,
        "file": str(path),
    }


def _few(items: list[Any]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" * (len(items) > _MOST_LISTED)
    return ", ".join(map(str, items[:_MOST_LISTED])) + more


def describe(s: dict[str, Any]) -> str:
    """The summary `s` as a few lines of text."""
    recall = sorted((share, name) for name, share in s["recall"].items() if share is not None)
    categories = f"; categories in {_few(s['categorical'])}" * bool(s["categorical"])
    check = f"; check rows {_few(s['doubtful_rows'])}" * bool(s["doubtful_rows"])
    width = "ternary" if s["bits"] == "ternary" else f"{s['bits']}-bit"
    hidden = f" on {s['random_features']:,} random features" * bool(s["random_features"])
    lines = [
        (
            "Data",
            f"{s['rows_used']:,} of {s['rows']:,} rows, and "
            f"{counted(len(s['columns']), 'column', 'columns')}{categories}",
        ),
        *(("", note) for note in s["notes"]),
        (
            "Error",
            f"{s['error']:.1%} ± {s['stderr']:.1%} on {s['held_out_rows']:,} held-out rows; "
            f"always answering the commonest class errs {s['baseline']:.1%}",
        ),
        ("Recall", _few([f"{name} {share:.0%}" for share, name in recall])),
        ("Labels", f"about {s['label_noise']:.1%} seem wrong{check}"),
        (
            "Model",
            f"{s['nonzeros']:,} non-zero {width} weights{hidden}; "
            f"inference needs {s['bytes']:,} bytes",
        ),
        ("File", f"{s['file']}, {s['file_bytes']:,} bytes with its names"),
        *(("Warning", warning) for warning in s["warnings"]),
    ]
    wrapped = (
        (title, textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False))
        for title, text in lines
    )
    return "".join(f"{title:9}" + f"\n{'':9}".join(parts) + "\n" for title, parts in wrapped)
