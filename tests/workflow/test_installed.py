"""Real experiments outside the checkout: from a wheel, a git URL, a module and conda."""

import shutil
import sys

import pandas as pd
import pytest

from onebit.cache import storage
from support import ROOT, Project, code_blocks, copy_checkout, run, study

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]

CONFIG = study({"l2": [1, 10]})


def install(source, folder):
    """Into a new environment, at the locked versions so that nothing more is downloaded."""
    pins = folder / "pins.txt"
    run(
        ["uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", pins],
        ROOT,
    )
    run(["uv", "venv", "--python", sys.executable, "env"], folder)
    run(["uv", "pip", "install", "--python", "env", "--constraint", pins, source], folder)
    return folder / "env" / "bin"


def simulated_errors(results):
    curves = pd.read_csv(results / "tables" / "curves.csv")
    return curves.query("source == 'simulation' and quantity == 'error'")["value"].tolist()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("expected"), CONFIG)
    project.snakemake("results/my/tables/curves.csv")
    return simulated_errors(project.results)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("repository"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run(["git", *command], folder)
    return folder


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    return install(f"git+file://{repository}", tmp_path_factory.mktemp("from_git"))


def test_a_wheel_carries_the_workflow_and_the_paper(expected, tmp_path):
    run(["uv", "build", "--out-dir", tmp_path], ROOT)
    (tmp_path / "my tools").mkdir()
    onebit = install(next(tmp_path.glob("*.whl")), tmp_path / "my tools") / "onebit"
    project = Project(tmp_path / "mes résultats", CONFIG)
    (project.folder / "secrets.py").write_text("raise SystemExit('a file of the user ran')")
    run([onebit, "run", "--cores", "all", "--configfile", "my.yaml"], project.folder)
    assert simulated_errors(project.results) == expected
    assert (project.results / "report.html").exists()
    planned = run([onebit, "run", "--cores", "all", "--dry-run"], project.folder).stdout
    assert all(f"results/paper/figures/figure{i}.pdf" in planned for i in range(1, 8))


def test_an_install_from_git_runs_mnist(from_git, tmp_path):
    project = Project(tmp_path, study({"l2": [1000]}, {"kind": "mnist"}, cross_check=False))
    run([from_git / "onebit", "run", "tables", "--cores", "2", "--configfile", "my.yaml"], tmp_path)
    assert 0.05 < simulated_errors(project.results)[0] < 0.1


def test_another_workflow_loads_this_one_as_a_module(from_git, repository, expected, tmp_path):
    text = code_blocks("docs/running.md", "python")[0]
    (tmp_path / "Snakefile").write_text(text.replace("/path/to/onebit", str(repository)))
    project = Project(tmp_path, CONFIG)
    run([from_git / "snakemake", "--cores", "2"], tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert simulated_errors(project.results) == expected
    assert (project.results / "report.html").exists()


def test_snakedeploys_template_builds_the_default_target(from_git, repository, expected, tmp_path):
    (tmp_path / "workflow").mkdir()
    (tmp_path / "workflow/Snakefile").write_text(
        f'configfile: "my.yaml"\n\nmodule onebit:\n    snakefile:\n'
        f'        "git+file://{repository}/workflow/Snakefile@main"\n'
        "    config:\n        config\n\nuse rule * from onebit\n"
    )
    project = Project(tmp_path, CONFIG)
    run([from_git / "snakemake", "--cores", "2"], tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert simulated_errors(project.results) == expected
    assert all((tmp_path / path).exists() for path in project.table("files")["file"])


def test_jobs_run_in_the_conda_environment(from_git, expected, tmp_path):
    if not shutil.which("conda"):
        pytest.skip("needs conda on PATH")
    project = Project(tmp_path, CONFIG)
    options = ["--cores", "2", "--sdm", "conda", "--configfile", "my.yaml"]
    printed = run([from_git / "onebit", "run", *options], tmp_path).stdout
    assert "Activating conda environment" in printed
    # Only the conda environment lacks Snakemake.
    with storage.read(next(tmp_path.glob("results/cache/*/dataset.h5"))) as file:
        assert "numpy" in file.versions
        assert "snakemake" not in file.versions
    assert simulated_errors(project.results) == pytest.approx(expected)
