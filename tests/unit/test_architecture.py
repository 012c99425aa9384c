"""The tracked code is the real code, and imports run one way."""

import importlib
import json
import pkgutil
import runpy
import sys
from modulefinder import ModuleFinder

import pytest

import onebit.stages
from onebit.tracking import tracked_modules
from support import ROOT, run

STAGES = [m.name for m in pkgutil.iter_modules(onebit.stages.__path__) if m.name != "__main__"]
NUMERICS = ["datasets", "solvers", "compression", "metrics", "theory", "plots", "claims", "grids"]


def parts(module):
    """The top-level parts of the package that `module` can reach, or anything inside it can."""
    path = getattr(importlib.import_module(module), "__path__", [])
    modules = [module, *(m.name for m in pkgutil.iter_modules(path, f"{module}."))]
    return {name.split(".")[1] for m in modules for name in tracked_modules(m) if "." in name}


@pytest.mark.parametrize("stage", STAGES)
def test_tracking_agrees_with_the_imports_in_the_bytecode(stage):
    finder = ModuleFinder(path=[str(ROOT / "workflow")])
    finder.import_hook(f"onebit.stages.{stage}")
    found = {name for name in finder.modules if name.startswith("onebit")}
    assert found == set(tracked_modules(f"onebit.stages.{stage}"))


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("planning.plan", "numba cvxpy scipy pandas matplotlib h5py pyarrow"),
        ("stages.mixture", "numba cvxpy scipy pandas matplotlib pydantic snakemake"),
        ("stages.solve", "numba cvxpy pandas matplotlib pydantic snakemake"),
        ("stages.evaluate", "numba cvxpy pandas matplotlib pydantic snakemake"),
        ("stages.figure", "numba cvxpy scipy pydantic snakemake"),
    ],
)
def test_start_up_loads_only_what_is_tracked_and_used(module, unused, tmp_path):
    code = f"import json, sys, onebit.{module}; print(json.dumps(list(sys.modules)))"
    loaded = set(json.loads(run([sys.executable, "-c", code], tmp_path).stdout))
    assert not loaded & set(unused.split())
    assert {m for m in loaded if m.startswith("onebit")} <= set(tracked_modules(f"onebit.{module}"))


@pytest.mark.parametrize("part", NUMERICS)
def test_numerics_know_nothing_of_files_or_planning(part):
    files = {"storage", "atomic", "readers", "frames", "locations", "stages", "planning", "config"}
    assert not parts(f"onebit.{part}") & files


def test_imports_follow_the_data_flow():
    assert not parts("onebit.stages") & {"config", "planning"}
    assert not parts("onebit.stages.mixture") & {"solvers", "theory", "metrics", "plots"}
    assert not parts("onebit.stages.solve") & {"theory", "metrics", "plots", "readers"}
    assert not parts("onebit.stages.theory") & {"solvers", "datasets", "plots"}
    assert [s for s in STAGES if "plots" in parts(f"onebit.stages.{s}")] == ["figure"]


def test_the_conda_environment_follows_the_lock_file():
    export = runpy.run_path(str(ROOT / "envs" / "export.py"))
    assert export["ENVIRONMENT"].read_text() == export["environment"](), "run envs/export.py"
