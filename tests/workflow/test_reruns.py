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
    sources = {path: (path.read_bytes(), path.stat()) for path in finished.checkout.rglob("*.py")}
    yield Project(tmp_path / "work", CONFIG, finished.checkout)
    for path, (source, status) in sources.items():
        if path.read_bytes() != source:
            path.write_bytes(source)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def dates(project):
    """Of every file but the cache's register, which a copied folder enters at once."""
    files = (path for path in (project.folder / "results").rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if not path.match(".user-*.json")}


def append(project, module, text):
    with (project.checkout / "workflow" / "onebit" / module).open("a") as file:
        file.write(text)


def test_touching_reformatting_and_commenting_run_nothing(project):
    for path in [*project.folder.rglob("*"), *project.checkout.glob("workflow/r*/*")][::-1]:
        os.utime(path)
    (project.folder / "my.yaml").write_text("# mine\n" + yaml.safe_dump(CONFIG, canonical=True))
    append(project, "solvers/certificate.py", "\n# A comment.\n")
    append(project, "__init__.py", '\n__version__ = "9.9"\n')
    before = dates(project)
    assert project.pending() == {}
    shutil.rmtree(project.folder / ".snakemake")
    assert project.pending() == {}
    assert dates(project) == before
    assert "Nothing to be done" in project.snakemake().stdout


def test_a_dry_run_of_a_changed_config_changes_no_result(project):
    before = dates(project)
    project.configure(study(trials=3, name="b"))
    assert project.pending()["path"] == 1
    assert dates(project) == before


AFTER_EVALUATION = {"evaluate", "curve", "files", "table", "figure", "record", "report"}
FROM_THEORY = {"theory", "advise", *AFTER_EVALUATION}


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("plots/style.py", {"figure", "record", "report", "files"}),
        ("report/figures.py", {"figure", "record", "report", "files"}),
        ("cache/storage.py", {"mixture", "path", "cvxpy", "limits", *FROM_THEORY}),
        ("theory/prox.py", FROM_THEORY),
        ("solvers/certificate.py", {"path", "cvxpy", *AFTER_EVALUATION}),
    ],
)
def test_edited_code_reruns_its_stage_and_what_follows(project, module, rules):
    append(project, module, "\nEDITED = True\n")
    assert set(project.pending()) == rules
    shutil.rmtree(project.folder / ".snakemake")
    assert set(project.pending()) == rules


def test_how_a_stage_plans_is_no_part_of_its_key(project):
    stage = project.checkout / "workflow/onebit/stages/solve.py"
    stage.write_text(stage.read_text().replace("_LARGE = 1e7", "_LARGE = 2e7"))
    assert project.pending() == {}
    stage.write_text(stage.read_text().replace("(0.35, 0.7)", "(0.3, 0.7)"))
    assert {"path", "cvxpy"} < project.pending().keys()


def test_more_trials_keep_the_old_ones_and_clean_removes_only_the_unused(project):
    before, first = project.cached(), project.tables()
    shutil.rmtree(project.folder / ".snakemake")
    project.configure(study(trials=11))
    assert project.pending("tables")["path"] == 1
    project.snakemake("results/my/tables/curves.csv")
    assert project.table("curves")["trials"].max() == 11
    assert before.items() <= project.cached().items()

    project.configure(CONFIG)
    assert set(project.pending("tables")) == {"table"}
    project.snakemake("tables")
    assert project.tables() == first

    unused = project.cached().keys() - before.keys()
    listing = onebit("clean", "--dry-run", cwd=project.folder).stdout
    assert len(unused) == 4
    assert all(
        str(path.relative_to(project.folder)) in listing and path.exists() for path in unused
    )
    onebit("clean", cwd=project.folder)
    assert project.cached() == before
    assert project.pending("tables") == {}


def test_the_report_needs_no_metadata(project):
    shutil.rmtree(project.folder / ".snakemake")
    (project.results / "report.html").unlink()
    project.snakemake()
    assert "curves_a" in (project.results / "report.html").read_text()


def test_renamed_experiments_leave_no_stale_figure_and_lose_none(project):
    first = (project.results / "figures/curves_a.png").read_bytes()
    for name in "bab":
        project.configure(study(trials=10, name=name))
        output = project.snakemake("figures").stdout
        assert {path.stem for path in project.results.glob("figures/*")} == {f"curves_{name}"}
        assert "Moved results/my/figures/curves_" in output
        (project.results / f"figures/curves_{name}.png").write_text("retouched")
    aside = project.results / "outdated/figures"
    assert (aside / "curves_a.png").read_bytes() == first
    assert (aside / "curves_a.2.png").read_text() == "retouched"
    assert all((project.folder / path).exists() for path in project.table("files")["file"])


def test_every_listed_file_is_rebuilt_once_deleted(project):
    listed = project.table("files").groupby("rule")["file"].first()
    for rules in (["dataset"], ["path", "cvxpy", "theory"], ["evaluate", "advise", "figure"]):
        for rule in rules:
            (project.folder / listed[rule]).unlink()
        project.snakemake()
        assert all((project.folder / path).exists() for path in project.table("files")["file"])
    assert project.pending() == {}


def test_clean_spares_users_files_the_last_good_run_and_a_moved_study(project):
    before = project.cached()
    beside = min(before).with_name("mine.h5")
    cache = project.folder / "results/cache"
    mine = [beside, *(cache / name for name in ("mine.npy", ".part-1.parquet", "notes.log"))]
    for path in [*mine, leftover := cache / ".part-0123456789ab.h5"]:
        path.write_text("{}")
    (project.folder / "t.csv").write_text("x,y\n1,a\n")
    project.configure(study(data={"kind": "table", "train": "t.csv", "label": "typo"}))
    assert project.snakemake(check=False).returncode == 1
    onebit("clean", cwd=project.folder)
    (project.folder / "results/archive").mkdir()
    moved = project.results.rename(project.folder / "results/archive/my")
    onebit("clean", cwd=project.folder)
    assert before.items() <= project.cached().items()
    assert not leftover.exists()

    shutil.rmtree(moved)
    onebit("clean", cwd=project.folder)
    assert {path for path in cache.rglob("*") if path.is_file()} == set(mine)


def test_clean_works_after_all_output_is_deleted(project):
    project.snakemake("--delete-all-output")
    assert not project.cached()
    assert "Removed" in onebit("clean", cwd=project.folder).stdout


def test_another_config_of_the_same_name_is_refused_but_a_moved_one_is_not(project):
    (project.folder / "other").mkdir()
    before, project.config = dates(project), "other/my.yaml"
    project.configure(study(trials=3))
    done = project.snakemake(check=False)
    assert done.returncode == 1
    assert "holds the results of my.yaml" in done.stdout and "study: NAME" in done.stdout
    assert dates(project) == before

    (project.folder / "my.yaml").replace(project.folder / project.config)
    assert "Nothing to be done" in project.snakemake().stdout
    project.configure(study(trials=3))
    assert project.pending()["path"] == 1


def test_the_default_target_works_from_the_inner_snakefile(project):
    (project.results / "report.html").unlink()
    Project(project.folder, CONFIG, project.checkout, "workflow/Snakefile").snakemake()
    assert (project.results / "report.html").exists()


def test_a_file_cut_in_half_is_named_and_then_rebuilt(project):
    first = project.tables()
    (victim,) = [path for path in project.cached("evaluation") if "check" not in str(path)]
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
    project.snakemake("tables", "--forcerun", "mixture")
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
