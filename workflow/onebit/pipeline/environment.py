"""Prepares the process in which Snakemake starts our scripts."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from onebit.pipeline.locations import INSTALLED, PACKAGE, STATE


def share_with_scripts() -> None:
    """Let scripts start this interpreter, and import the very package that planned them."""
    if not INSTALLED:
        folders = [str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    # Snakemake does not quote the interpreter's path, so one with a space is reached by a link.
    if shlex.quote(sys.executable) != sys.executable:
        link = STATE / f"python-{Path(sys.prefix).stat().st_ino}"
        with suppress(OSError):
            STATE.mkdir(parents=True, exist_ok=True)
            if link.resolve() != Path(sys.prefix).resolve():
                link.unlink(missing_ok=True)
                link.symlink_to(sys.prefix)
            sys.executable = str(link / os.path.relpath(sys.executable, sys.prefix))


def lift_default_rate_limit(workflow: Any) -> None:
    """Local jobs need none, and under one the scheduler wakes each second for every past job."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def slurm_allocation() -> dict[str, int]:
    """The cores and memory of the SLURM job around us, as Snakemake's global resources.

    A group's inner Snakemake would otherwise start all its members at once where CPUs are not
    bound. The job step drops SLURM's variables on the way there, so they are copied first.
    """
    limits = {}
    for resource, variable in {"_cores": "CPUS_PER_TASK", "mem_mb": "MEM_PER_NODE"}.items():
        if value := os.environ.setdefault(f"ONEBIT_{variable}", os.getenv(f"SLURM_{variable}", "")):
            limits[resource] = int(value)
    return {resource: limit for resource, limit in limits.items() if limit}
