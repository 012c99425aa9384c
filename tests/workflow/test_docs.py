"""The documented examples run. Those that need a finished study are tested beside it."""

import contextlib
import doctest
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from support import ROOT, Project, code_blocks, plan, run, study

PAGES = [ROOT / "README.md", *ROOT.glob("[cdr]*/*.md")]


def follow(page, folder, blocks=(0,)):
    """Type a page's commands, in a folder laid out like a clone."""
    for name in ("Snakefile", "workflow", "profiles"):
        (folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "config", folder / "config")
    for line in "".join(code_blocks(page, "sh")[block] for block in blocks).splitlines():
        program, *arguments = shlex.split(line.removeprefix("uv run "))
        done = run([Path(sys.executable).with_name(program), *arguments], folder)
    return done.stdout


def anchors_of(page):
    """The names that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_table_example(tmp_path):
    labels = follow("docs/own-data.md", tmp_path, (0, 1)).splitlines()
    assert (pd.read_csv(ROOT / "config/examples/flowers.csv")["species"] == labels).mean() > 0.7
    results = tmp_path / "results" / "flowers"
    assert (results / "figures/models_flowers.png").exists()
    assert pd.read_csv(results / "tables/curves.csv")["trials"].max() == 5
    assert "flowers_predict" in (tmp_path / "flowers.h").read_text()
    with contextlib.chdir(tmp_path):
        done = doctest.testfile(str(ROOT / "docs/own-data.md"), module_relative=False)
    assert done.attempted > done.failed == 0


def test_the_sweep_example(tmp_path):
    follow("docs/experiments.md", tmp_path)
    for name in ("sweep_noise", "curves_noise_c0.2"):
        assert (tmp_path / f"results/sweep/figures/{name}.png").exists()


def test_the_theory_example_draws_no_data(tmp_path):
    project = Project(tmp_path, yaml.safe_load(code_blocks("docs/experiments.md", "yaml")[2]))
    assert not {"mixture", "path"} & project.pending().keys()
    project.snakemake("advice")
    assert project.table("advice")["error"].max() <= 0.05


def test_the_python_example():
    names, errors = {}, []
    for trial in range(8):
        exec(code_blocks("docs/experiments.md", "python")[0].replace("trial=0", f"{trial=}"), names)
        errors.append(names["errors"])
    assert np.mean(errors, axis=0) == pytest.approx(names["predicted"]["error"].tolist(), abs=0.05)


def test_the_examples_of_the_mathematics():
    names = {"X": np.eye(3), "Y": np.eye(3)}
    for page in ("docs/theory.md", "docs/solvers.md"):
        exec(code_blocks(page, "python")[0], names)
    assert names["solution"].weights.shape == (3, 3, 3)
    exec(code_blocks("docs/moments.md", "python")[0], moments := {})
    assert moments["curve"]["error"].between(0.1, 0.6).all()
    assert round(names["advice"].best_lambda(**names["mixture"], penalty="l1").lambda_) == 30


def test_a_users_own_rules_build_on_our_tables_and_weights(tmp_path):
    rules, figure, count, *_ = code_blocks("docs/extending.md", "python")
    (tmp_path / "onebit").symlink_to(ROOT)
    (tmp_path / "Snakefile").write_text(rules)
    (tmp_path / "mine.py").write_text(figure)
    (tmp_path / "largest.py").write_text(count)
    project = Project(tmp_path, study(), checkout=tmp_path)
    project.snakemake()
    mine = project.results / "figures/mine.png"
    first = mine.read_bytes()
    assert first.startswith(b"\x89PNG")
    assert pd.read_csv(project.results / "tables/largest.csv")["largest"].min() > 0
    assert project.pending() == {}
    project.configure(study({"l1": [1, 5, 9]}))
    project.snakemake()
    assert mine.read_bytes() != first
    assert not (project.results / "outdated").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_configs_are_valid_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "config/examples/flowers.csv", tmp_path)
    for block in code_blocks(page, "yaml"):
        assert plan(yaml.safe_load(block)).jobs
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors_of(target), f"{path}#{anchor}"
