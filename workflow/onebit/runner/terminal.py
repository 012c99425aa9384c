"""What a run prints at its end: every failure in full, or notes and where to look."""

import atexit
import sys
from collections.abc import Iterable
from pathlib import Path

from onebit.cache.logs import FAILURE


def say_last(message: str) -> None:
    """Print below Snakemake's own closing lines."""
    if message:
        atexit.register(print, message, file=sys.stderr)


def notes(experiment: str, path: str) -> str:
    """What was left out or changed in a user's data, from a file of models or curves."""
    from onebit.cache.storage import read_array

    return "".join(f"{experiment}: {note}\n" for note in read_array(path, "notes/note")[:50])


def failures(logs: Iterable[str], since: float) -> str:
    """What the jobs that failed since then wrote, to repeat below Snakemake's account of them."""
    fresh = (log for log in map(Path, logs) if log.exists() and log.stat().st_mtime >= since)
    texts = (log.read_text(encoding="utf-8", errors="replace") for log in fresh)
    return "".join("".join(text.partition(FAILURE)[1:]) for text in texts).strip()
