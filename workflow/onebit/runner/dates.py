"""Snakemake goes by dates, and we go by keys. Here the dates are made to agree with the keys."""

import atexit
import os
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from onebit.common.atomic import atomic
from onebit.common.locations import STATE
from onebit.errors import OnebitError
from onebit.runner.files import StudyFiles

_A_WHILE = 2 * 10**9  # nanoseconds, which is more than any file system's steps of time


class Repair:
    """Gives a file that is dated before its sources their date, so that it is not made again."""

    def __init__(self, files: StudyFiles) -> None:
        self._before: dict[Path, tuple[int, int]] = {}
        for path, date in _mended_dates(files).items():
            with suppress(PermissionError):
                self._before[path] = (path.stat().st_mtime_ns, date)
                os.utime(path, ns=(date, date))

    def keep(self) -> None:
        self._before.clear()

    def undo(self) -> None:
        """A dry run, which cannot be told from a real one until jobs start, leaves no trace."""
        for path, (own, mended) in self._before.items():
            with suppress(OSError):
                if path.stat().st_mtime_ns == mended:
                    os.utime(path, ns=(own, own))


def _mended_dates(files: StudyFiles) -> dict[Path, int]:
    now = time.time_ns()
    latest: dict[str, int] = {}
    mended = {}
    for job in files.plan.jobs.values():
        earliest = max((latest[source.key] for source in job.sources), default=0)
        latest[job.key] = earliest
        for path in map(Path, files.outputs(job)):
            try:
                date = path.stat().st_mtime_ns
            except FileNotFoundError:
                continue
            if date > now:
                # It came from a machine whose clock runs ahead, and nothing could be newer.
                date = max(earliest, now - _A_WHILE)
                mended[path] = date
            elif date < earliest:
                date = earliest
                mended[path] = date
            latest[job.key] = max(latest[job.key], date)
    return mended


class Clock:
    """A file that is an input of each published file. It is newer than those that are stale."""

    def __init__(self, study: str) -> None:
        self._path = STATE / "planned" / study

    def as_it_is(self) -> str:
        return str(self._path) if self._path.exists() else self.wound

    @cached_property
    def wound(self) -> str:
        try:
            with atomic(self._path) as scratch:
                scratch.write_text(f"{time.time_ns()} {os.getpid()}")
        except OnebitError:
            # A dry run may be in a folder that it cannot write.
            handle, name = tempfile.mkstemp(prefix="onebit-clock-")
            os.close(handle)
            atexit.register(os.unlink, name)
            return name
        return str(self._path)
