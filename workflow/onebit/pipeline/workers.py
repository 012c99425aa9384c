"""Runs our scripts in interpreters that stay open, so that a run loads each library only once.

Most jobs take less time than their imports. Snakemake still schedules every job and checks its
outputs, and each job that is running has a process to itself.
"""

import atexit
import gc
import inspect
import os
import runpy
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from onebit.pipeline import job

# A job with any of these needs the process that Snakemake would start for it.
_ISOLATING = ("conda_env", "container_img", "env_modules", "shadow_dir", "bench_record")
_LARGEST_JOB_MB = 2000
# Otherwise glibc returns each large temporary array to the system, and the next must fault anew.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class Workers:
    """Stands in for `usual`, the function that Snakemake calls for a `script:` directive."""

    def __init__(self, usual: Callable[..., None]) -> None:
        self._usual, self._idle = usual, list[_Worker]()
        atexit.register(self._close)

    def __call__(self, *arguments: Any, **named: Any) -> None:
        call = inspect.signature(self._usual).bind(*arguments, **named).arguments
        script = Path(str(call["basedir"]), str(call["path"])).resolve()
        ours = any(isinstance(p, job.Planned) and script in p.files for p in call["params"])
        if large := ours and call["resources"].get("mem_mb", 0) > _LARGEST_JOB_MB:
            self._close()  # Snakemake does not count the memory that idle workers hold
        if large or not (ours and call["cleanup_scripts"]) or any(map(call.get, _ISOLATING)):
            self._usual(*arguments, **named)
        else:
            worker = self._take() or _Worker()
            worker.run(script, job.Job.of(SimpleNamespace(**call)))
            self._idle.append(worker)

    def _take(self) -> "_Worker | None":
        """Snakemake calls from several threads, so the list may empty at any moment."""
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _close(self) -> None:
        while worker := self._take():
            worker.close()


class _Worker:
    """It ends with its first failure, and whenever the other end of its connection closes."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=_KEEP_MEMORY | os.environ | job.ONE_THREAD,
            )

    def run(self, script: Path, work: job.Job) -> None:
        try:
            self._connection.send((script, work))
            self._connection.recv()
        except (EOFError, OSError):
            raise subprocess.CalledProcessError(self.close(), str(script)) from None

    def close(self) -> int:
        self._connection.close()
        return self._process.wait()


def _serve(connection: Connection) -> None:
    gc.set_threshold(job.RARE_COLLECTIONS)
    while True:
        script, work = connection.recv()
        with warnings.catch_warnings():  # so that every job's log gets its own warnings
            job.run(runpy.run_path(str(script))["main"], work)
        connection.send(None)
        # What survives is libraries, which later collections need not visit.
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError, KeyboardInterrupt):
        sys.exit(1)  # the run has ended, and needs no account of it from here
