"""How much memory a job may use."""

import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


class Limit(NamedTuple):
    gb: float
    set_by: str


def limit(max_memory_gb: float | None) -> Limit:
    """The config's limit, which may describe a cluster's nodes, or else the tightest one here."""
    if max_memory_gb:
        return Limit(max_memory_gb, "max_memory_gb")
    limits = [Limit(psutil.virtual_memory().total / 1e9, "this machine")]
    for kind, command in (resource.RLIMIT_AS, "ulimit -v"), (resource.RLIMIT_DATA, "ulimit -d"):
        size, _ = resource.getrlimit(kind)
        if size != resource.RLIM_INFINITY:
            limits.append(Limit(size / 1e9, command))
    for path in _cgroup_files():
        # A group without a limit has no such file, or "max" in it.
        with suppress(OSError, ValueError):
            limits.append(Limit(int(path.read_text()) / 1e9, "this container or cgroup"))
    return min(limits)


def _cgroup_files() -> Iterator[Path]:
    """Where the limits of our control group and its parents are, in versions 2 and 1."""
    try:
        lines = _MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:
                yield _CGROUPS / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CGROUPS / "memory" / each / "memory.limit_in_bytes"
