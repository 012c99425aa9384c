"""Runs a rule's script: calls its `main`, keeps its log, and explains a failure.

A log's first line is JSON that names the job's rule, key and outputs. Its last line, once the job
has finished, says what it used. The results themselves record no times.
"""

import gc
import hashlib
import inspect
import json
import logging
import os
import re
import resource
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from onebit.errors import OnebitError

F = TypeVar("F", bound=Callable[..., None])

FAILURE = "\nCould not make "
_USAGE = re.compile(r"Finished in (\S+) s, with (\S+) s of CPU and at most (\S+) MB\n$")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "RAYON")}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"
RARE_COLLECTIONS = 200_000  # imports and planning make many objects and little garbage


@dataclass(frozen=True)
class Planned:
    """A job's settings, its key, and the digests that its code and data files had when planned."""

    settings: Any
    rule: str
    key: str
    files: dict[Path, str]


@dataclass(frozen=True)
class Job:
    """`given` holds the rule's inputs, outputs and params by their names, and its threads."""

    given: dict[str, Any]
    outputs: list[str]
    log: Path

    @classmethod
    def of(cls, rule: Any) -> Self:
        """From the `snakemake` object of a script, with its own types of paths made plain."""
        files = {
            name: str(paths) if isinstance(paths, str) else [*map(str, paths)]
            for name, paths in {**rule.input, **rule.output}.items()
        }
        given = {**files, **rule.params, "threads": rule.threads}
        return cls(given, [*map(str, rule.output)], Path(rule.log[0]))


@dataclass(frozen=True)
class Log:
    """`usage` is the seconds, CPU seconds and peak megabytes of a job that has finished."""

    rule: str
    key: str
    outputs: list[Path]
    usage: tuple[float, ...] | None


def read_log(path: str | Path) -> Log | None:
    """None unless one of our jobs wrote this file."""
    try:
        with Path(path).open(encoding="utf-8") as file:
            head = json.loads(file.readline(1 << 24))
            rule, outputs = head["stage"], [Path(output) for output in head["outputs"]]
            usage = _USAGE.search(file.read()[-200:])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return Log(rule, head.get("key"), outputs, tuple(map(float, usage.groups())) if usage else None)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def script(main: F) -> F:
    """Under Snakemake, call `main` with the rule's inputs, outputs and params, by their names."""
    if snakemake := main.__globals__.get("snakemake"):
        gc.set_threshold(RARE_COLLECTIONS)
        run(main, Job.of(snakemake))
        gc.freeze()  # spares the exit a last collection
    return main


def run(main: Callable[..., None], job: Job) -> None:
    started, given, outputs = (time.perf_counter(), time.process_time()), job.given, job.outputs
    (planned,) = (value for value in given.values() if isinstance(value, Planned))
    wanted = inspect.signature(main).parameters
    arguments = {
        n: planned.settings if v is planned else v for n, v in given.items() if n in wanted
    }
    with job.log.open("w", encoding="utf-8", buffering=1) as file:
        print(
            json.dumps({"stage": planned.rule, "key": planned.key, "outputs": outputs}), file=file
        )
        logging.basicConfig(stream=file, format="%(asctime)s %(message)s", force=True)
        logging.getLogger("onebit").setLevel(logging.INFO)
        logging.captureWarnings(True)
        try:
            _check_unchanged(planned)
            _limit_threads(given["threads"])
            main(**arguments)
        except Exception as error:
            if isinstance(error, MemoryError):
                error = OnebitError("There is not enough memory for this job.")
            cause = error if isinstance(error, OnebitError) else traceback.format_exc()
            print(message := f"{FAILURE}{outputs[0]}:\n{cause}", file=file)
            sys.exit(message)
        print(_usage(*started), file=file)


def _check_unchanged(planned: Planned) -> None:
    """A result made from other code or data than its key says would stay stale for good."""
    for path, digest in planned.files.items():
        if not path.exists() or file_digest(path) != digest:
            raise OnebitError(f"{path} changed after this run was planned. Start it again.")


def _limit_threads(threads: int) -> None:
    """Threaded BLAS rounds differently with each thread count, so threads go to classes instead."""
    os.environ.update(ONE_THREAD)
    if threads > 1:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)


def _usage(started: float, cpu_before: float) -> str:
    """The memory is the most that this process has used, in this job or in an earlier one."""
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    return (
        f"Finished in {time.perf_counter() - started:.2f} s, "
        f"with {time.process_time() - cpu_before:.2f} s of CPU and at most {peak:.0f} MB"
    )
