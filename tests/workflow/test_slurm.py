import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from slurm_cluster import cluster, wait_for, why_unsafe
from support import ROOT, Project, run, study

CONFIG = study({"l2": [1, 10], "l1": [1, 5]}, trials=11)
SITE = ["--slurm-status-command", "squeue"]
HASTE = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]


@pytest.fixture
def slurm():
    if reason := why_unsafe():
        pytest.skip(reason)
    # Short, since it holds a socket.
    with TemporaryDirectory(dir="/tmp") as folder, cluster(Path(folder)):
        yield


def test_slurm_gives_the_same_tables_though_a_job_is_cancelled(slurm, tmp_path):
    local, remote = (Project(tmp_path / name, CONFIG) for name in ("local", "à distance"))
    local.snakemake()

    def queue(*options):
        return run(["squeue", "--noheader", *options], tmp_path).stdout.splitlines()

    command = remote.command(
        "--workflow-profile",
        ROOT / "profiles/slurm",
        *SITE,
        *HASTE,
        "--slurm-keep-successful-logs",
        cores=None,
    )
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            ["timeout", "-k", "5", "400", *command], cwd=remote.folder, stdout=log, stderr=log
        ) as process,
    ):
        victim = wait_for(lambda: queue("--states=RUNNING", "--format=%i"))[0]
        run(["scancel", victim], tmp_path)
    assert process.returncode == 0, (tmp_path / "log").read_text()[-5000:]

    assert remote.tables() == local.tables()
    assert (remote.results / "report.html").exists()
    jobs = [line.split() for line in queue("--states=all", "--format=%T %N %m %l")]
    assert [state for state, *_ in jobs].count("CANCELLED") == 1
    assert {node for _, node, *_ in jobs} == {"n1", "n2"}
    assert max(int(limit.split(":")[0]) for *_, limit in jobs if limit.count(":") == 1) <= 40
    assert all(limit.count(":") == 1 for *_, limit in jobs)  # minutes and seconds, so no hours
    # A group's inner Snakemake is held to the allocation, though this cluster binds no CPUs.
    assert "Jobs here share 2 cores and" in "".join(
        path.read_text() for path in (remote.folder / ".snakemake/slurm_logs").rglob("*.log")
    )
    assert len(jobs) < len(remote.cached()) / 2
