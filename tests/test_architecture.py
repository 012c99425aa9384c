"""The tracked code is the real code, and imports run one way."""

import ast
import json
import re
import runpy
import sys
from graphlib import TopologicalSorter

import pytest

from onebit.cache import code
from onebit.cache.code import code_files
from onebit.common.locations import PACKAGE, RULES
from support import ROOT, run

STAGES = sorted(path.stem for path in PACKAGE.glob("stages/[!_]*.py"))
# A part may import only those before it.
LAYERS = ["errors", "common", "labels", "features", "readers", "datasets", "solvers"]
LAYERS += ["compression", "metrics", "theory", "plots", "classifier", "paper"]
LAYERS += ["cache", "report", "config", "stages", "runner", "cli"]


def tracked(stage):
    return code_files(frozenset([f"onebit.stages.{stage}.main"]))


def parts(files):
    return {file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in files}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def digest(text, tmp_path, name=""):
    return code._meaning(text.encode(), code.Part(tmp_path / "s.py", name))


@pytest.mark.parametrize(
    ("edit", "matters"),
    [
        (("x = 1", "x = 1  # one"), False),
        (("Adds.", "Sums."), False),
        (("x = 1", "x = 1.0"), True),
        (("x = 1", "x = True"), True),
        (("0, ''", "'', 0"), True),
        (("0, ''", "0"), True),
        (("{x}", "{x!r}"), True),
        (("    return", "return"), True),
    ],
)
def test_a_digest_follows_the_meaning_of_code(edit, matters, tmp_path):
    text = "def f():\n    'Adds.'\n    x = 1\n    return g(0, '', f'{x}')\n"
    assert (digest(text, tmp_path) != digest(text.replace(*edit), tmp_path)) == matters


STAGE = """
from onebit.a import used, planning
FACTOR = 2
LIMIT = 7
TABLE = {}
TABLE["key"] = 3
def helper(_):
    return used(FACTOR, TABLE)
def plan():
    return planning(LIMIT)
def main(plan):
    return helper(plan)
"""


@pytest.mark.parametrize(
    ("edit", "matters"),
    [
        (("FACTOR = 2", "FACTOR = 4"), True),
        (("= 3", "= 4"), True),
        (("return used", "return -used"), True),
        (("onebit.a", "onebit.b"), True),
        (("LIMIT = 7", "LIMIT = 8"), False),
        (("planning", "other"), False),
    ],
)
def test_a_stages_digest_follows_all_that_its_main_uses(edit, matters, tmp_path):
    before = digest(STAGE, tmp_path, "main")
    assert before[1:] == ["onebit.a.used"]
    assert (before != digest(STAGE.replace(*edit), tmp_path, "main")) == matters


def test_planning_loads_no_library_that_only_jobs_need(tmp_path):
    lines = [
        "import json, sys",
        "from onebit.runner.run import plan_or_exit",
        "plan_or_exit({}, [])",
        "print(json.dumps([*sys.modules]))",
    ]
    loaded = json.loads(run([sys.executable, "-c", "\n".join(lines)], tmp_path).stdout)
    slow = {"numba", "cvxpy", "scipy", "pandas", "matplotlib", "h5py", "pyarrow", "sklearn"}
    assert not slow & set(loaded)


def test_imports_follow_the_layers_and_never_circle():
    modules = {}
    for path in PACKAGE.rglob("*.py"):
        dotted = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        modules[dotted.removesuffix(".__init__")] = path
    del modules["onebit"]
    graph = {}
    for module, path in modules.items():
        layer = module.split(".")[1]
        names = set(imported(path))
        ours = names & modules.keys()
        assert parts(map(modules.get, ours)) <= set(LAYERS[: LAYERS.index(layer) + 1]), module
        libraries = {name.split(".")[0] for name in names}
        assert layer == "cache" or "h5py" not in libraries, module
        # `from package import module` needs nothing of what the package itself defines.
        graph[module] = {name for name in ours if not f"{module}.".startswith(f"{name}.")}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_a_stage_depends_on_no_code_that_it_does_not_need():
    assert not parts(tracked("dataset")) & {"solvers", "theory", "metrics", "plots", "readers"}
    assert not parts(tracked("solve")) & {"theory", "metrics", "plots", "readers"}
    assert not parts(tracked("theory")) & {"plots", "readers"}
    # The report follows the figures anyway.
    assert [stage for stage in STAGES if "plots" in parts(tracked(stage))] == ["figure", "report"]
    assert not any({"config", "runner"} & parts(tracked(stage)) for stage in STAGES)


def test_the_rules_run_every_stage_and_leave_snakemakes_internals_alone():
    rules = "".join(path.read_text() for path in RULES.glob("*.smk"))
    assert set(re.findall(r'"{params.run} (\w+)', rules)) == set(STAGES)
    assert set(re.findall(r"\bworkflow\.(\w+)", rules)) == {"configfiles"}
    for path in PACKAGE.rglob("*.py"):
        assert not any(name.startswith("snakemake") for name in imported(path)), path


def test_the_conda_environment_follows_the_lock_file():
    export = runpy.run_path(str(ROOT / "envs" / "export.py"))
    assert export["ENVIRONMENT"].read_text() == export["environment"](), "run envs/export.py"
