"""`onebit clean` where several folders use one cache, and while a run is at work."""

import errno
import fcntl
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from onebit.cache import locks
from onebit.cache.cleaning import clean
from onebit.errors import OnebitError
from support import ROOT, Project, study

pytestmark = pytest.mark.xdist_group("shared_cache")

TARGET = "results/my/tables/curves.csv"
WAITING = f"""
include: "{ROOT}/workflow/Snakefile"

rule wait:
    shell: "touch started; sleep 120"
"""


def config(lam):
    return study({"l2": [lam]}, trials=1, cross_check=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder whose cache holds its results, and also those of an earlier config."""
    project = Project(tmp_path_factory.mktemp("shared"), config(1))
    project.snakemake(TARGET)
    shutil.rmtree(project.results)
    project.configure(config(2))
    project.snakemake(TARGET)
    return project


@pytest.fixture
def owner(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "owner")
    return Project(tmp_path / "owner", config(2))


def linked(folder, cache):
    """A folder that needs the results of the owner's earlier config."""
    project = Project(folder, config(1))
    (folder / "results").mkdir()
    (folder / "results/cache").symlink_to(cache)
    return project


@pytest.fixture
def guest(owner, tmp_path):
    return linked(tmp_path / "guest", owner.folder / "results/cache")


@contextmanager
def running(project):
    """A run that is killed when the block ends."""
    (project.folder / "Snakefile").write_text(WAITING)
    project.snakefile = project.folder / "Snakefile"
    command = project.command("wait", "--persistence-backend", "db")
    with subprocess.Popen(command, cwd=project.folder, start_new_session=True) as process:
        try:
            while not (project.folder / "started").exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_neither_folder_loses_results_until_its_study_is_deleted(owner, guest):
    guest.snakemake(TARGET)
    before = owner.cached()
    for project in (owner, guest):
        clean(project.folder, dry_run=False)
        assert owner.cached() == before
    shutil.rmtree(guest.results)
    clean(guest.folder, dry_run=False)
    assert len(owner.cached("weights")) == 1
    assert owner.pending(TARGET) == {}


def test_a_cache_that_was_moved_out_still_knows_its_first_folder(owner, tmp_path):
    owner.snakemake(TARGET)
    store = (owner.folder / "results/cache").rename(tmp_path / "store")
    (owner.folder / "results/cache").symlink_to(store)
    clean(linked(tmp_path / "guest", store).folder, dry_run=False)
    assert len(owner.cached("weights")) == 1
    assert owner.pending(TARGET) == {}


def test_a_folder_that_moves_with_its_cache_is_still_cleaned(owner, tmp_path):
    owner.snakemake(TARGET)
    moved = Project(owner.folder.rename(tmp_path / "moved"), config(2))
    clean(moved.folder, dry_run=False)
    assert len(moved.cached("weights")) == 1


def test_a_folder_that_cannot_be_found_stops_clean_until_it_is_forgotten(owner, guest, tmp_path):
    guest.snakemake(TARGET)
    guest.folder.rename(tmp_path / "elsewhere")
    with pytest.raises(OnebitError, match=r"guest/results shares .* cannot be found") as refusal:
        clean(owner.folder, dry_run=False)
    assert len(owner.cached("weights")) == 2
    (tmp_path / str(refusal.value).split()[-1].removesuffix(".")).unlink()
    clean(owner.folder, dry_run=False)
    assert len(owner.cached("weights")) == 1


def test_a_cache_older_than_its_register_is_cleaned_only_once_confirmed(owner, guest):
    cache = owner.folder / "results/cache"
    (cache / ".register-complete").rmdir()
    for entry in cache.glob(".user-*"):
        entry.unlink()
    owner.snakemake(TARGET)
    for project in (guest, owner):
        with pytest.raises(OnebitError, match="earlier version") as refusal:
            clean(project.folder, dry_run=False)
    assert len(owner.cached("weights")) == 2
    subprocess.run(str(refusal.value).split(": ")[-1], shell=True, check=True)
    clean(owner.folder, dry_run=False)
    assert len(owner.cached("weights")) == 1


def test_a_run_stops_clean_in_every_folder_but_a_killed_one_does_not(owner, guest):
    with running(owner):
        for project in (owner, guest):
            with pytest.raises(OnebitError, match=r"Nothing was removed\. A run is using"):
                clean(project.folder, dry_run=False)
    assert len(owner.cached("weights")) == 2
    clean(owner.folder, dry_run=False)
    assert len(owner.cached("weights")) == 1
    assert not list(owner.folder.glob("results/cache/*.lock"))


def test_a_run_does_not_start_during_clean(owner):
    (owner.folder / TARGET).unlink()
    with locks.held(owner.folder / "results/cache", "clean"):
        done = owner.snakemake(TARGET, check=False)
    assert done.returncode == 1
    assert "onebit clean is using results/cache" in done.stdout


def test_without_locks_a_run_still_stops_clean(owner, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with (
        locks.held(owner.folder / "results/cache", "run"),
        pytest.raises(OnebitError, match=r"A run may be using .* delete .*\.lock"),
    ):
        clean(owner.folder, dry_run=False)
    clean(owner.folder, dry_run=False)
    assert len(owner.cached("weights")) == 1


def test_a_lock_file_of_another_machine_stops_clean(owner):
    (owner.folder / "results/cache/.run-0123456789ab.lock").write_text("another-node\n")
    with pytest.raises(OnebitError, match="another machine"):
        clean(owner.folder, dry_run=False)
