"""A job's log. Its first line is JSON that names the job's rule, key and outputs.

Its last line, once the job has finished, says what it used. The results record no times.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FAILURE = "\nCould not make "
_USAGE = re.compile(
    r"Finished in (\S+) s, with (\S+) s of CPU and at most (\S+) MB, of which (\S+) MB its own\n$"
)


class Usage(NamedTuple):
    """Of the process's peak memory while the job ran, `own_mb` was not in use when it began."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    own_mb: float

    def line(self) -> str:
        return (
            f"Finished in {self.seconds:.2f} s, with {self.cpu_seconds:.2f} s of CPU and at most "
            f"{self.peak_mb:.0f} MB, of which {self.own_mb:.0f} MB its own"
        )


@dataclass(frozen=True)
class Log:
    """Only a job that has finished has a `usage`."""

    rule: str
    key: str
    outputs: list[Path]
    usage: Usage | None


@dataclass(frozen=True)
class ListedFile:
    """A row of files.csv, and the log of the job that makes its file."""

    experiment: str
    penalty: str
    rule: str
    file: str
    log: str


def first_line(rule: str, key: str, outputs: Sequence[str]) -> str:
    return json.dumps({"stage": rule, "key": key, "outputs": outputs})


def read_log(path: str | Path) -> Log | None:
    """None unless one of our jobs wrote this file."""
    try:
        with Path(path).open(encoding="utf-8") as file:
            head = json.loads(file.readline(1 << 24))
            last = _USAGE.search(file.read()[-200:])
        usage = Usage(*map(float, last.groups())) if last else None
        return Log(head["stage"], head.get("key"), list(map(Path, head["outputs"])), usage)
    except OSError, ValueError, KeyError, TypeError:
        return None
