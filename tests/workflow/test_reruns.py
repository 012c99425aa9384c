"""Never stale, and never recomputed without need."""

import os
import shutil

import numpy as np
import pytest
import yaml

from support import Project, copy_checkout, onebit, study

pytestmark = pytest.mark.xdist_group("reruns")

CONFIG = study(trials=10)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    project = Project(folder / "work", CONFIG, copy_checkout(folder / "code"))
    project.snakemake()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished run. Its code is shared, so that Numba compiles it once."""
    shutil.copytree(finished.folder, tmp_path / "work")
    sources = {path: path.read_bytes() for path in finished.checkout.rglob("*.py")}
    yield Project(tmp_path / "work", CONFIG, finished.checkout)
    for path, source in sources.items():
        if path.read_bytes() != source:
            path.write_bytes(source)


def append(project, module, text):
    with (project.checkout / "workflow" / "onebit" / module).open("a") as file:
        file.write(text)


def test_touching_reformatting_and_commenting_run_nothing(project):
    for path in [*project.folder.rglob("*"), *project.checkout.glob("workflow/r*/*")][::-1]:
        os.utime(path)
    (project.folder / "my.yaml").write_text("# mine\n" + yaml.safe_dump(CONFIG, canonical=True))
    append(project, "solvers/certificate.py", "\n# A comment.\n")
    assert project.pending() == {}
    shutil.rmtree(project.folder / ".snakemake")
    assert project.pending() == {}


AFTER_EVALUATION = {"evaluate", "curve", "manifest", "table", "figure", "report"}


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("plots/style.py", {"figure", "report"}),
        ("theory/rules.py", {"theory", *AFTER_EVALUATION}),
        ("solvers/certificate.py", {"path", "cvxpy", *AFTER_EVALUATION}),
    ],
)
def test_edited_code_reruns_its_stage_and_what_follows(project, module, rules):
    append(project, module, "\nEDITED = True\n")
    assert set(project.pending()) == rules
    shutil.rmtree(project.folder / ".snakemake")
    assert set(project.pending()) == rules


def test_more_trials_keep_the_old_ones_and_clean_removes_only_the_unused(project):
    before, first = project.cached(), project.tables()
    shutil.rmtree(project.folder / ".snakemake")
    project.configure(study(trials=11))
    assert project.pending("tables")["path"] == 1
    project.snakemake("results/my/tables/curves.csv")
    assert project.table("curves")["trials"].max() == 11
    assert before.items() <= project.cached().items()

    project.configure(CONFIG)
    assert set(project.pending("tables")) == {"manifest", "table"}
    project.snakemake("tables")
    assert project.tables() == first

    unused = project.cached().keys() - before.keys()
    listing = onebit("clean", "--dry-run", cwd=project.folder).stdout
    assert len(unused) == 4
    assert all(path.name in listing and path.exists() for path in unused)
    onebit("clean", cwd=project.folder)
    assert project.cached() == before
    assert project.pending() == {}


def test_the_report_needs_no_metadata(project):
    shutil.rmtree(project.folder / ".snakemake")
    (project.results / "report.html").unlink()
    project.snakemake()
    assert "curves_a" in (project.results / "report.html").read_text()


def test_a_renamed_experiment_leaves_no_stale_figure(project):
    project.configure(study(trials=10, name="b"))
    project.snakemake("figures")
    assert {path.stem for path in project.results.glob("figures/*")} == {"curves_b"}
    assert (project.results / "outdated/figures/curves_a.png").exists()


def test_a_file_cut_in_half_is_named_and_then_rebuilt(project):
    first = project.tables()
    (victim,) = [path for path in project.cached("evaluate") if "check" not in path.name]
    victim.write_bytes(victim.read_bytes()[:3000])
    for path in [*project.cached("curve"), project.results / "tables/curves.csv"]:
        path.unlink()
    done = project.snakemake("tables", check=False)
    assert done.returncode == 1
    assert f"{victim.name} is damaged" in done.stdout
    victim.unlink()
    project.snakemake("tables")
    assert project.tables() == first


def test_what_follows_a_repeated_job_is_still_made(project):
    (project.results / "tables/curves.csv").unlink()
    for path in project.cached("curve"):
        path.unlink()
    project.snakemake("tables", "--forcerun", "dataset")
    assert project.pending("tables") == {}
    assert len(project.table("curves"))


def test_new_data_under_an_old_name_and_date_gives_fresh_results(tmp_path):
    def save(flip):
        y = np.arange(40) % 2
        for name, labels in {"train.npz": y, "test.npz": y ^ flip}.items():
            np.savez(tmp_path / name, X=y[:, None] + np.linspace(0, 0.1, 40)[:, None], y=labels)
            os.utime(tmp_path / name, (0, 0))

    data = {"kind": "npz", "train": "train.npz", "test": "test.npz"}
    project = Project(tmp_path, study({"l2": [1]}, data))
    for flip in (0, 1):
        save(flip)
        shutil.rmtree(tmp_path / ".snakemake", ignore_errors=True)
        project.snakemake("results/my/tables/curves.csv")
        assert project.table("curves")["value"].tolist() == [flip]
