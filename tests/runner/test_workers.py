"""Jobs that share an interpreter give what jobs in their own do, and fail as cleanly."""

import subprocess
import time

import psutil
import pytest

from support import Project, copy_checkout, study

pytestmark = pytest.mark.xdist_group("workers")

CONFIG = study({"l2": [1, 10]}, trials=31)
# It notes each job's process, and does to it whatever the file `orders` says.
WATCHER = """
import os, pathlib, time
with open("processes", "a") as noted:
    print(os.getpid(), file=noted)
if (orders := pathlib.Path("orders")).exists():
    order = orders.read_text()
    orders.unlink()
    exec(order)
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("workers"))
    script = folder / "workflow/scripts/mixture.py"
    script.write_text(WATCHER + script.read_text())
    return folder


@pytest.fixture
def project(checkout, tmp_path):
    return Project(tmp_path, CONFIG, checkout)


def processes(project):
    return [*map(int, (project.folder / "processes").read_text().split())]


def test_shared_interpreters_change_no_byte(tmp_path):
    config = study({"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}, trials=11, bits=[2])
    shared, apart = (Project(tmp_path / name, config) for name in ("shared", "apart"))
    shared.snakemake("contents")
    apart.snakemake("contents", "--skip-script-cleanup")
    assert not list(shared.folder.glob(".snakemake/scripts/*"))
    assert len(list(apart.folder.glob(".snakemake/scripts/*"))) > 30

    def made(project):
        files = (project.folder / "results").rglob("*")
        kept = (path for path in files if path.suffix in (".h5", ".csv", ".png", ".pdf"))
        return {path.relative_to(project.folder): path.read_bytes() for path in kept}

    ours, theirs = made(shared), made(apart)
    assert len(ours) > 30
    assert [path for path in ours | theirs if ours.get(path) != theirs.get(path)] == []


@pytest.mark.parametrize(("options", "count"), [([], 1), (["mixture:mem_mb=2001"], 4)])
def test_only_small_jobs_share_an_interpreter(project, options, count):
    project.snakemake("--until", "mixture", *["--set-resources"] * len(options), *options, cores=1)
    assert (len(processes(project)), len(set(processes(project)))) == (4, count)


@pytest.mark.parametrize("order", ["os.kill(os.getpid(), 9)", "1 / 0", "os._exit(0)"])
def test_a_worker_that_dies_fails_only_its_own_job(project, order):
    (project.folder / "orders").write_text(order)
    done = project.snakemake("--keep-going", "--until", "mixture", cores=1, check=False)
    assert done.returncode == 1
    assert "Error in rule mixture" in done.stdout
    assert (len(project.cached("dataset")), len(set(processes(project)))) == (3, 2)
    project.snakemake("--until", "mixture")
    assert len(project.cached("dataset")) == 4


def test_no_worker_outlives_a_killed_run_by_more_than_its_job(project):
    (project.folder / "orders").write_text("os.kill(os.getppid(), 9); time.sleep(0.2)")
    command = project.command("--until", "mixture", cores=1)
    assert subprocess.run(command, cwd=project.folder, capture_output=True, timeout=120).returncode

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    (worker,), deadline = processes(project), time.monotonic() + 60
    while is_running(worker):
        assert time.monotonic() < deadline
        time.sleep(0.05)
