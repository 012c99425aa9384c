"""The tracked code is the real code, and imports run one way."""

import ast
import json
import re
import runpy
import sys
from graphlib import TopologicalSorter
from modulefinder import ModuleFinder
from pathlib import Path

import pytest

from onebit.cache.code import code_digest, code_files
from onebit.common.locations import PACKAGE, SCRIPTS
from support import ROOT, run

SCRIPT_NAMES = sorted(path.stem for path in SCRIPTS.glob("*.py"))
# A part may import only those before it.
LAYERS = ["errors", "common", "datasets", "solvers", "compression", "metrics", "theory", "plots"]
LAYERS += ["readers", "classifier", "paper", "pipeline", "cli"]


def parts(path):
    """The top-level parts of the package that this file can reach."""
    inside = (file.relative_to(PACKAGE) for file in code_files(path) if PACKAGE in file.parents)
    return {file.parts[0].removesuffix(".py") for file in inside}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


@pytest.mark.parametrize("name", SCRIPT_NAMES)
def test_tracking_agrees_with_the_imports_in_the_bytecode(name):
    finder = ModuleFinder(path=[str(ROOT / "workflow")])
    finder.run_script(str(SCRIPTS / f"{name}.py"))
    found = {module.__file__ for key, module in finder.modules.items() if key != "onebit"}
    tracked = set(map(str, code_files(SCRIPTS / f"{name}.py")))
    assert tracked <= found
    # Anything else is reached only through an __init__ from which the script takes no name.
    for path in tracked:
        sources = {module for module in imported(Path(path)) if module.startswith("onebit.")}
        assert {finder.modules[m].__file__ for m in sources & finder.modules.keys()} <= tracked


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
    for name, source in {"a": text, "b": text.replace(*edit)}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "s.py").write_text(source)
    assert (code_digest(tmp_path / "a/s.py") != code_digest(tmp_path / "b/s.py")) == matters


@pytest.mark.parametrize(
    ("path", "unused"),
    [
        (PACKAGE / "pipeline/resources.py", "numba cvxpy scipy pandas matplotlib h5py pyarrow"),
        (SCRIPTS / "mixture.py", "numba cvxpy scipy pandas matplotlib pydantic"),
        (SCRIPTS / "solve.py", "numba cvxpy pandas matplotlib pydantic"),
        (SCRIPTS / "evaluate.py", "numba cvxpy pandas matplotlib pydantic"),
        (SCRIPTS / "figure.py", "numba cvxpy scipy pydantic"),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_start_up_loads_only_what_is_used(path, unused, tmp_path):
    code = "import json, runpy, sys; runpy.run_path(sys.argv[1]); print(json.dumps([*sys.modules]))"
    loaded = json.loads(run([sys.executable, "-c", code, path], tmp_path).stdout)
    assert not set(loaded) & set(unused.split())
    # What is loaded is tracked, unless only a package's __init__ brought it in.
    ours = [PACKAGE.parent.joinpath(*name.split(".")) for name in loaded if "onebit." in name]
    starts = [path, *(each / "__init__.py" for each in ours if each.is_dir())]
    tracked = {file for start in starts for file in code_files(start)}
    assert {each.with_suffix(".py") for each in ours if not each.is_dir()} <= tracked


def test_imports_follow_the_layers_and_never_circle():
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {}
    for module, path in modules.items():
        if module != "onebit":
            layer = module.split(".")[1]
            assert parts(path) <= set(LAYERS[: LAYERS.index(layer) + 1]), module
            names = set(imported(path))
            libraries = {name.split(".")[0] for name in names}
            assert layer == "pipeline" or not libraries & {"h5py", "snakemake"}, module
            # `from package import module` needs nothing of what the package itself defines.
            graph[module] = {
                n for n in names & modules.keys() if not f"{module}.".startswith(f"{n}.")
            }
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_a_stage_depends_on_no_code_that_it_does_not_need():
    assert not parts(SCRIPTS / "mixture.py") & {"solvers", "theory", "metrics", "plots"}
    assert not parts(SCRIPTS / "solve.py") & {"theory", "metrics", "plots", "readers"}
    assert not parts(SCRIPTS / "theory.py") & {"solvers", "plots"}
    assert [s for s in SCRIPT_NAMES if "plots" in parts(SCRIPTS / f"{s}.py")] == ["figure"]


def test_each_rule_runs_the_script_that_its_key_hashes():
    from onebit.cache.keys import script_of

    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    pairs = re.findall(
        r'rule (\w+):\n    """.*"""\n(?:    .*\n)*?        "\.\./scripts/(\w+)\.py"', text
    )
    assert {script for _, script in pairs} == set(SCRIPT_NAMES)
    assert all(script_of(rule).stem == script for rule, script in pairs)


def test_the_conda_environment_follows_the_lock_file():
    export = runpy.run_path(str(ROOT / "envs" / "export.py"))
    assert export["ENVIRONMENT"].read_text() == export["environment"](), "run envs/export.py"
