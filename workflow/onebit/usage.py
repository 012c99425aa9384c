"""What a job used, as the last line of its log. Cached results themselves record no times."""

import re
import resource
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_LINE = re.compile(rb"Finished in (\S+) s, with (\S+) s of CPU and at most (\S+) MB\n$")


def last_line(started: float) -> str:
    """`started` is a reading of `time.perf_counter`."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024e-3
    return (
        f"Finished in {time.perf_counter() - started:.2f} s, "
        f"with {time.process_time():.2f} s of CPU and at most {peak:.0f} MB"
    )


def read_usage(logs: Iterable[Path]) -> Iterator[dict[str, Any]]:
    """A row for each log that is there and whose job finished. A log's folder is its rule."""
    for log in filter(Path.exists, logs):
        if found := _LINE.search(log.read_bytes()[-200:]):
            numbers = zip(("seconds", "cpu_seconds", "peak_mb"), found.groups(), strict=True)
            yield {"rule": log.parent.name, "job": log.stem} | {k: float(v) for k, v in numbers}
