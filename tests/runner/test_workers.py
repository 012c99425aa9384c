"""Jobs that share an interpreter give what jobs in their own do, and fail as cleanly."""

import subprocess
import threading
import time

import psutil
import pytest

from onebit.cache.keys import Cost
from onebit.cache.logs import read_log
from onebit.runner.dispatcher import Allocation
from support import ROOT, Project, copy_checkout, study

pytestmark = pytest.mark.xdist_group("workers")

CONFIG = study({"l2": [1, 10]}, trials=31)
CURVES = "results/my/tables/curves.csv"
# It notes each job's process, and does there what the next line of the file `orders` says.
WATCHER = """
_usual_main = main


def main(settings: Draw, dataset: Path, originals: Path | None = None) -> None:
    import os, time, warnings
    with open("processes", "a") as noted:
        print(os.getpid(), file=noted)
    order, _, later = Path("orders").read_text().partition("\\n")
    Path("orders").write_text(later)
    before, _, after = order.partition(" THEN ")
    exec(before)
    _usual_main(settings, dataset, originals)
    exec(after)
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("workers"))
    with (folder / "workflow/onebit/stages/dataset.py").open("a") as stage:
        stage.write(WATCHER)
    return folder


@pytest.fixture
def project(checkout, tmp_path):
    project = Project(tmp_path, CONFIG, checkout)
    give_orders(project)
    return project


def give_orders(project, *orders):
    (project.folder / "orders").write_text("\n".join(orders))


def processes(project):
    return [*map(int, (project.folder / "processes").read_text().split())]


def logs(project):
    """Of the datasets, in the order in which they ran."""
    paths = project.folder.glob("results/cache/*/dataset.log")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns)


def test_shared_interpreters_change_no_byte(tmp_path):
    config = study({"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}, trials=11, bits=[2])
    shared = Project(tmp_path / "shared", config)
    shared.snakemake("contents")
    apart = Project(tmp_path / "apart", config, checkout=tmp_path / "apart")
    (apart.folder / "Snakefile").write_text(
        f'include: "{ROOT}/Snakefile"\n'
        "from onebit.runner import dispatcher\n"
        "dispatcher._LARGE_JOB_MB = 0\n"
    )
    apart.snakemake("contents")

    def made(project):
        files = (project.folder / "results").rglob("*")
        kept = (path for path in files if path.suffix in (".h5", ".csv", ".png", ".pdf"))
        return {path.relative_to(project.folder): path.read_bytes() for path in kept}

    ours = made(shared)
    theirs = made(apart)
    assert len(ours) > 30
    assert [path for path in ours | theirs if ours.get(path) != theirs.get(path)] == []


def test_each_log_has_its_own_warnings_and_its_own_memory(project):
    warn = "warnings.warn('look out')"
    give_orders(project, warn, f"b'x' * 400_000_000; {warn}", "", warn)
    project.snakemake("--until", "mixture", cores=1)
    assert len(set(processes(project))) == 1
    assert ["look out" in path.read_text() for path in logs(project)] == [True, True, False, True]
    _, large, small, _ = (read_log(path).usage for path in logs(project))
    assert 390 < large.own_mb < 450
    assert small.own_mb < 20
    assert small.peak_mb < large.peak_mb - 350


def test_a_jobs_threads_do_not_go_to_blas(project):
    pools = "{pool['num_threads'] for pool in __import__('threadpoolctl').threadpool_info()}"
    give_orders(project, f"assert {pools} == {{1}}")
    project.snakemake("--until", "mixture", OPENBLAS_NUM_THREADS="2")
    assert len(project.cached("dataset")) == 4


@pytest.mark.parametrize(
    ("order", "said"),
    [
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(0)", "Error in rule mixture"),
    ],
)
def test_a_worker_that_dies_fails_only_its_own_job(project, order, said):
    give_orders(project, order)
    done = project.snakemake("--keep-going", "--until", "mixture", cores=1, check=False)
    assert done.returncode == 1
    assert "Error in rule mixture" in done.stdout
    assert said in done.stdout
    assert (len(project.cached("dataset")), len(set(processes(project)))) == (3, 2)
    project.snakemake("--until", "mixture")
    assert len(project.cached("dataset")) == 4


def test_no_worker_outlives_a_killed_run_by_more_than_its_job(project):
    give_orders(project, "os.kill(os.getppid(), 9); time.sleep(0.2)")
    command = project.command("--until", "mixture", cores=1)
    assert subprocess.run(command, cwd=project.folder, capture_output=True, timeout=120).returncode

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    (worker,) = processes(project)
    deadline = time.monotonic() + 60
    while is_running(worker):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("when", ["in an earlier job", "while it is read"])
def test_a_table_saved_during_a_run_is_not_stored_under_the_old_ones_key(project, when):
    table = project.folder / "t.csv"
    right = "x,y\n" + "".join(f"{i % 2 + i / 1000},{i % 2}\n" for i in range(40))
    wrong = "x,y\n" + "".join(f"{i % 2 + i / 1000},{i // 2 % 2}\n" for i in range(40))
    table.write_text(right)
    config = study({"l2": [0.1]}, {"kind": "table", "train": "t.csv", "label": "y"}, trials=1)
    config["experiments"] += study({"l2": [1]}, name="first")["experiments"]
    project.configure(config)
    save = f"Path('t.csv').write_text({wrong!r})"
    if when == "in an earlier job":
        give_orders(project, save)
    else:
        give_orders(project, "", f"{save} THEN Path('t.csv').write_text({right!r})")
    done = project.snakemake(CURVES, "--prioritize", "mixture", cores=1, check=False)
    assert done.returncode == 1
    assert "t.csv changed after this run was planned" in done.stdout
    table.write_text(right)
    project.snakemake(CURVES)
    errors = project.table("curves").query("experiment == 'a' and quantity == 'error'")
    assert errors["value"].tolist() == [0]


def test_a_module_that_is_edited_and_restored_during_a_run_is_never_used(project, tmp_path):
    """The first job loads the module that scores weights, at a moment when it is edited."""
    config = study({"l2": [1]}, trials=1, cross_check=False)
    calm = Project(tmp_path / "calm", config)
    calm.snakemake(CURVES)
    project.configure(config)
    module = project.checkout / "workflow/onebit/metrics/evaluation.py"
    clean = module.read_text()
    edit = "on_mixture = lambda W, *_, **__: {'error': W[:, 0, 0] * 0 + 0.99}"
    steps = [
        f"module = Path({str(module)!r})",
        "clean = module.read_text()",
        f"module.write_text(clean + {edit!r})",
        "__import__('sys').modules.pop('onebit.metrics.evaluation', None)",  # theory may run first
        "import onebit.metrics.evaluation",
        "module.write_text(clean)",
    ]
    give_orders(project, "; ".join(steps))
    try:
        done = project.snakemake(CURVES, cores=1, check=False)
    finally:
        module.write_text(clean)
    assert "evaluation.py changed after this run was planned" in done.stdout
    project.snakemake(CURVES)
    assert project.tables()["curves.csv"] == calm.tables()["curves.csv"]


def test_a_users_script_runs_in_a_process_of_its_own(tmp_path):
    project = Project(tmp_path, study({"l2": [1]}, trials=1), checkout=tmp_path)
    (tmp_path / "Snakefile").write_text(
        f'include: "{ROOT}/workflow/Snakefile"\n'
        "import snakemake.script\n"
        "assert script is snakemake.script.script\n"
        "onstart:\n    print('mine')\n"
        f'rule mine:\n    input: "{CURVES}"\n    output: "mine.txt"\n    script: "mine.py"\n'
    )
    (tmp_path / "mine.py").write_text(
        "import sys\nopen(snakemake.output[0], 'w').write(str('onebit' in sys.modules))"
    )
    project.snakemake("mine.txt")
    assert (tmp_path / "mine.txt").read_text() == "False"


@pytest.mark.parametrize(
    ("cost", "at_once"),
    [(Cost(100), 2), (Cost(700), 1), (Cost(100, threads=2), 1), (Cost(5000), 1)],
)
def test_a_submission_keeps_to_its_cores_and_memory(cost, at_once):
    allocation = Allocation(cores=2, mem_mb=1000)
    running = []
    most = []
    together = threading.Barrier(at_once, timeout=30)

    def job():
        with allocation.share(cost):
            running.append(None)
            together.wait()
            time.sleep(0.02)
            most.append(len(running))
            running.pop()

    threads = [threading.Thread(target=job) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(most), max(most)) == (6, at_once)
