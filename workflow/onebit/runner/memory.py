"""How much memory a job may use."""

import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from onebit.cache.keys import with_sources
from onebit.errors import InputError
from onebit.runner.plan import Plan
from onebit.stages import advise, curve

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


def check(plan: Plan, most: Limit) -> None:
    """Refuse, before any work, a mixture with a job that cannot fit."""
    for experiment in plan.study.experiments:
        data = experiment.mixture
        if data is None:
            continue
        curves = [job for _, job in curve.of_experiment(plan.study, experiment)]
        jobs = with_sources([*curves, *advise.of(experiment)]).values()
        needed_gb = max(job.cost.mem_mb for job in jobs) / 1000
        if needed_gb <= most.gb:
            continue
        remedy = "Make it smaller"
        if experiment.trials:
            remedy += ", or set simulate: false"
        raise InputError(
            f"Experiment {experiment.name!r} (d = {data.d:,}, n = {data.n:,}, k = {data.k:,}) "
            f"needs about {needed_gb:,.1f} GB of memory a job; the limit is {most.gb:,.1f} GB, set "
            f"by {most.set_by}. {remedy}. If the jobs run on a cluster, set max_memory_gb to what "
            "a node has."
        )
