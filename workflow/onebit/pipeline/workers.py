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
from typing import Any

from onebit.pipeline import job

# A job with any of these needs the process that Snakemake would start for it.
_ISOLATING = ("conda_env", "container_img", "env_modules", "shadow_dir", "bench_record")
_LARGEST_KEPT_MB = 1000
# Otherwise glibc returns each large temporary array to the system, and the next must fault anew.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class Workers:
    """Stands in for `usual`, the function that Snakemake calls for a `script:` directive."""

    def __init__(self, usual: Callable[..., None]) -> None:
        self._usual, self._idle = usual, list[_Worker]()
        atexit.register(self._close)

    def __call__(self, *arguments: Any) -> None:
        call = inspect.signature(self._usual).bind(*arguments).arguments
        script = Path(str(call["basedir"]), str(call["path"])).resolve()
        ours = any(isinstance(p, job.Planned) and script in p.files for p in call["params"])
        if not ours or not call["cleanup_scripts"] or any(call[name] for name in _ISOLATING):
            return self._usual(*arguments)
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker()
        if worker.run(script, job.Job.of(call)) < _LARGEST_KEPT_MB:
            return self._idle.append(worker)
        worker.close()
        return None

    def _close(self) -> None:
        for worker in self._idle:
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

    def run(self, script: Path, work: job.Job) -> float:
        """Return the most megabytes that the worker has ever used."""
        try:
            self._connection.send((script, work))
            return float(self._connection.recv())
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
        connection.send(job.peak_mb())
        # What survives is libraries, which later collections need not visit.
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
