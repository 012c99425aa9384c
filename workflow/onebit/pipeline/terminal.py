"""What a run prints: its progress, every failure in full, and at the end where to look."""

import atexit
import logging
import sys
from collections.abc import Iterable
from pathlib import Path

from onebit.pipeline.job import FAILURE

_ROUTINE_EVENTS = ("job_info", "group_info", "job_started", "job_finished")
_ROUTINE_LINES = ("Select jobs to execute", "Activating conda environment")


def _is_news(record: logging.LogRecord) -> bool:
    if getattr(record, "rule_msg", None):
        return True
    event = str(getattr(record, "event", ""))
    return event not in _ROUTINE_EVENTS and not str(record.msg).startswith(_ROUTINE_LINES)


def show_only_progress(logger: logging.Logger) -> None:
    """Snakemake's own --quiet would hide errors too. Its log file still gets every line."""
    for handler in logger.handlers:
        if isinstance(handler, logging.StreamHandler) and not isinstance(
            handler, logging.FileHandler
        ):
            handler.addFilter(_is_news)


def say_last(message: str) -> None:
    """Print below Snakemake's own closing lines."""
    if message:
        atexit.register(print, message, file=sys.stderr)


def notes(experiment: str, path: str) -> str:
    """What was left out or changed in a user's data, from a file of models or curves."""
    from onebit.pipeline.storage import read_array

    return "".join(f"{experiment}: {note}\n" for note in read_array(path, "notes/note")[:50])


def failures(logs: Iterable[str], since: float) -> str:
    """What the jobs that failed since then wrote, to repeat below Snakemake's account of them."""
    fresh = (log for log in map(Path, logs) if log.exists() and log.stat().st_mtime >= since)
    texts = (log.read_text(encoding="utf-8", errors="replace") for log in fresh)
    return "".join("".join(text.partition(FAILURE)[1:]) for text in texts).strip()
