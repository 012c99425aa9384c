"""A run says when its cached results came from other versions of the libraries."""

import json
from importlib.metadata import version

import h5py

from onebit.cache import storage, versions
from support import Project, study

TARGET = "results/my/tables/curves.csv"


def record(path, **numbers):
    with h5py.File(path, "r+") as file:
        file.attrs["versions"] = json.dumps(json.loads(file.attrs["versions"]) | numbers)


def test_a_run_names_the_other_versions_until_it_recomputes(tmp_path):
    project = Project(tmp_path / "work", study({"l2": [1]}, trials=1, cross_check=False))
    assert "other versions" not in project.snakemake(TARGET).stdout
    for path in project.cached():
        record(path, scipy="0.9")
    output = project.snakemake(TARGET).stdout
    assert "Nothing to be done" in output
    assert f"other versions: scipy 0.9 (now {version('scipy')})." in output
    assert "--forceall" in output
    assert "other versions" not in project.snakemake(TARGET, "--forceall").stdout


def test_an_upgrade_is_noticed_without_opening_the_files_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with storage.create("a.h5", "grid", {}):
        pass
    record("a.h5", onebit="0.0.1", Python="3.0")
    (tmp_path / "damaged.h5").write_text("cut short")
    assert versions.warning(versions.recorded("my", ["a.h5", "damaged.h5", "missing.h5"])) == ""

    def upgraded(name):
        return "99" if name == "numba" else version(name)

    monkeypatch.delattr(storage, "read")
    monkeypatch.setattr(versions, "_installed", upgraded)
    warning = versions.warning(versions.recorded("my", ["a.h5"]))
    assert f"other versions: numba {version('numba')} (now 99)." in warning
