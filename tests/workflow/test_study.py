"""One small study through every rule, in a folder with spaces and accents."""

import hashlib
import importlib
import json
import re
import shlex
import shutil
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.optimize import brentq

from onebit.cache.code import code_files
from onebit.cache.keys import with_sources
from onebit.cache.logs import read_log
from onebit.common.locations import PACKAGE
from onebit.datasets.mixture import draw_mixture
from onebit.metrics import gmm_error, q_k
from onebit.runner.dispatcher import _by_name
from onebit.runner.task import Task
from onebit.solvers import solve_path
from support import BALANCED, MIXTURE, ROOT, Project, code_blocks, onebit, opened, plan, run, study

# The tests share one run, so they go to one worker.
pytestmark = pytest.mark.xdist_group("study")

GRIDS = {"l2": [1, 100], "l1": [1, 5, 1e4], "linf": {"from": 10, "to": 1e5, "points": 3}}
PAPER = {"kind": "gmm", "d": 600, "n": 300, "k": 5, "r": 0.7, "c": 0.2}
TABLE = {"kind": "table", "train": "<b>$(touch x)$ {a}'.csv", "label": "species", "c": 0.1}
CONFIG = {
    "trials": 2,
    "experiments": [
        {"name": "été 1", "data": MIXTURE, "lambdas": GRIDS, "maps": True},
        {"name": "again", "data": MIXTURE, "lambdas": {"l2": GRIDS["l2"]}, "bits": [1, 2]},
        {"name": "s", "data": BALANCED, "lambdas": {"l2": [1, 100]}, "sweep": {"n": [24, 25]}}
        | {"simulate": False},
        {"name": "paper", "data": PAPER, "lambdas": {"l1": [30, 100]}, "cross_check": False},
        {"name": "twin", "lambdas": {"l2": [100]}, "cross_check": False}
        | {"data": {"kind": "mnist", "digits": [0, 1], "per_class": 20, "gaussian": True}},
        {"name": "own", "data": TABLE, "lambdas": {"l1": "auto"}, "cross_check": True},
    ],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("study") / "dossier d'été", CONFIG)
    shutil.copy(ROOT / "config/examples/flowers.csv", project.folder / TABLE["train"])
    project.output = project.snakemake(OPENBLAS_NUM_THREADS="64").stdout
    return project


def test_the_run_says_where_its_results_are_and_leaves_nothing_else(project):
    assert project.output.splitlines()[-1].startswith(f"Results are in {project.results}")
    assert "(100%) done" in project.output
    assert len(project.output) < 5000
    made = {path.name for path in project.folder.iterdir()}
    assert made == {".snakemake", "results", "my.yaml", TABLE["train"]}
    assert all((project.folder / path).exists() for path in project.table("files")["file"])
    assert project.pending() == {}


def test_curves_are_means_and_standard_errors_of_the_trials(project):
    curves = project.table("curves")
    assert ",".join(curves) == "experiment,penalty,lambda,source,quantity,value,stderr,trials"
    curves = curves.set_index(["experiment", "penalty", "source", "quantity", "lambda"])
    errors = []
    for trial in range(2):
        drawn = draw_mixture(**{k: MIXTURE[k] for k in list(MIXTURE)[1:]}, seed=0, trial=trial)
        W = solve_path(drawn.X, np.eye(3)[drawn.labels], "l1", [5]).weights[0]
        errors.append(gmm_error(W, drawn.means, 1))
    row = curves.loc["été 1", "l1", "simulation", "error", 5]
    assert row.tolist() == pytest.approx([np.mean(errors), np.ptp(errors) / 2, 2])
    assert curves.loc[("été 1", "l1", "simulation", "error", 1e4), "value"] == pytest.approx(2 / 3)
    sources = curves.reset_index().groupby("experiment")["source"].agg(set)
    theories = {"paper_theory", "all_lambda_theory", "finite_size_theory"}
    assert sources["été 1"] == {"simulation", "cvxpy_check"} | theories
    assert sources["s_n25"] == theories


def test_theory_is_given_the_share_really_corrupted(project):
    shares = project.table("experiments").set_index("experiment")["corrupted_share"]
    assert shares["s_n25"] == pytest.approx(3 / 25)


def test_everything_is_certified_and_cross_checked(project):
    table = project.table("certificates").set_index(["experiment", "penalty"])
    assert table.loc["été 1", "solutions"].tolist() == [12, 18, 18]
    assert table["worst_gap"].max() <= 1e-8
    assert (table.loc[["été 1", "own"], "worst_disagreement"] <= 1e-6).all()


def test_claims_that_the_study_cannot_judge_say_so(project):
    verdicts = project.table("claims").set_index("claim")["verdict"]
    assert verdicts["16× sparsification keeps the error low (gmm_600)"] == "not tested"
    assert set(verdicts) == {"not tested"}
    assert "not tested" in (project.results / "claims.html").read_text()


def test_cvxpy_alone_gives_the_same_curves_and_layout(project, tmp_path):
    other = Project(tmp_path, study({name: [10] for name in GRIDS}) | {"solver": "cvxpy"})
    other.snakemake("tables")
    assert "path" not in set(other.table("files")["rule"])
    ours, theirs = (p.table("curves").query("source == 'simulation'") for p in (other, project))
    theirs = theirs[theirs["experiment"] == "été 1"]
    both = ours.merge(theirs, on=["penalty", "lambda", "quantity"])
    assert len(both) == 5
    assert both["value_x"].tolist() == pytest.approx(both["value_y"].tolist(), rel=1e-4)
    for path in [*other.cached("weights"), *project.cached("weights")]:
        with h5py.File(path) as file:
            assert list(file[f"{list(file)[1]}/0"]) == ["weights", "gap", "objective"]


def test_a_repeated_job_gives_the_same_bytes(project, tmp_path):
    shutil.copytree(project.folder, tmp_path / "copy")
    copy = Project(tmp_path / "copy", CONFIG)
    path = min(copy.cached("evaluation"))
    before, date = path.read_bytes(), path.stat().st_mtime
    copy.snakemake(path.relative_to(copy.folder), "--force")
    assert path.stat().st_mtime > date
    assert path.read_bytes() == before


def test_a_key_covers_all_the_code_that_its_job_runs(project, tmp_path, monkeypatch):
    """One job of each stage is run again here, and each function that it calls is noted."""
    shutil.copytree(project.folder, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    planned = plan(CONFIG, ["my.yaml"])
    commands = (
        Project(Path.cwd(), CONFIG)
        .snakemake("-np", "--forceall", "--workflow-profile", "none")
        .stdout
    )
    logs = {read_log(path).key: str(path) for path in Path("results").rglob("*.log")}
    ran = set()

    def note(frame, event, _):
        ran.add(Path(frame.f_code.co_filename))

    for job in {
        (job.rule, job.code): job for job in with_sources([planned.report]).values()
    }.values():
        line = next(
            line for line in commands.splitlines() if f"--log {shlex.quote(logs[job.key])}" in line
        )
        stage, *words = shlex.split(line.partition("}; job ")[2])
        task = Task(
            stage, job.rule, job.key, job.settings, _by_name(words), [], {}, {}, job.cost, []
        )
        main = importlib.import_module(f"onebit.stages.{stage}").main
        arguments = task._arguments_for(main)
        # Loaded first, since a package's __init__ loads neighbours that the job never calls.
        for path in code_files(job.code):
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            importlib.import_module(".".join(parts).removesuffix(".__init__"))
        ran.clear()
        sys.settrace(note)
        try:
            main(job.settings, **arguments)
        finally:
            sys.settrace(None)
        ours = {path for path in ran if PACKAGE in path.parents}
        assert PACKAGE / f"stages/{stage}.py" in ours <= code_files(job.code), stage


def test_snakemakes_own_report_still_works(project, tmp_path):
    project.snakemake("--report", tmp_path / "theirs.html")
    assert "curves_own.png" in (tmp_path / "theirs.html").read_text()


def test_the_plan_and_the_rules_agree_on_every_input(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    output = project.snakemake("--d3dag", "--forceall").stdout
    graph = json.JSONDecoder().raw_decode(output, output.index('{"nodes"'))[0]
    rule = {node["id"]: node["value"]["rule"] for node in graph["nodes"]}
    edges = Counter(
        (rule[e["u"]], rule[e["v"]]) for e in graph["edges"] if rule[e["v"]] != "default"
    )
    expected = Counter()
    for key in with_sources(plan(CONFIG).targets["all"]).values():
        sources = key.sources + ([key.inside.inside] if key.rule == "evaluate" else [])
        expected.update((rule, key.rule) for rule, _ in {(s.rule, s.key) for s in sources})
    assert edges == expected


def test_the_report_shows_every_figure_and_counts_a_solution_once(project):
    with opened(project.results / "report.html") as page:
        widths = page.eval_on_selector_all(".onebit img", "all => all.map(i => i.naturalWidth)")
        text = page.locator(".onebit").inner_text()
    assert len(widths) == len(list(project.results.glob("figures/*.png")))
    assert min(widths) >= 1000
    assert TABLE["train"] in text
    certificates = project.table("certificates")
    assert f"{certificates['worst_gap'].max():.1e}" in text
    distinct = certificates.query("experiment != 'again'")["solutions"].sum()
    assert f"rest on {distinct:,} different solutions" in text


def test_each_classes_error_is_listed_under_its_name(project):
    rows = project.table("class_errors").query("experiment == 'own' and source == 'simulation'")
    balanced = rows[rows["quantity"] == "balanced_error"]["value"]
    assert set(rows["class"].dropna()) == {"aster", "dahlia", "iris", "poppy"}
    rows = rows[rows["quantity"] == "class_error"]
    assert rows.groupby("lambda")["value"].mean().tolist() == pytest.approx(balanced.tolist())


def test_the_typical_margin_is_the_mean_of_each_trials(project):
    rows = project.table("curves").query("experiment == 'été 1' and quantity == 'typical_margin'")
    row = rows.query("penalty == 'l2' and `lambda` == 100").iloc[0]
    margins = []
    for trial in range(2):
        keys = {name: value for name, value in MIXTURE.items() if name != "kind"}
        data = draw_mixture(**keys, seed=0, trial=trial)
        W = np.linalg.solve(data.X.T @ data.X + 100 * np.eye(30), data.X.T @ np.eye(3)[data.labels])
        error = gmm_error(W, data.means, sigma=1)
        margins.append(brentq(lambda margin, error=error: q_k(margin, 3) - error, 0, 30))
    assert row["value"] == pytest.approx(np.mean(margins), rel=2e-3)


def test_the_record_lets_another_person_check_and_repeat_the_study(project, tmp_path):
    record = project.results / "record"
    checked = run(["sha256sum", "--check", "record/checksums.sha256"], project.results).stdout
    tables = {f"tables/{path.name}: OK" for path in project.results.glob("tables/*.csv")}
    assert set(checked.splitlines()) == tables

    made_with = json.loads((record / "provenance.json").read_text())
    head = run(["git", "rev-parse", "HEAD"], ROOT, check=False)
    assert made_with["commit"] == (head.stdout.strip() if head.returncode == 0 else None)
    for name in ("snakemake", "clarabel", "osqp", "piqp"):
        assert made_with["versions"][name] == [version(name)]
    digest = hashlib.sha256((project.folder / TABLE["train"]).read_bytes()).hexdigest()
    assert made_with["data"] == [{"file": TABLE["train"], "sha256": digest}]

    shutil.copy(project.folder / TABLE["train"], tmp_path)
    resolved = Path(shutil.copy(record / "config.yaml", tmp_path))
    assert str(project.folder) not in resolved.read_text()
    again = plan(yaml.safe_load(resolved.read_text()), [resolved])
    assert again.record.key == read_log(project.results / "logs/record/record.log").key


def test_a_sweeps_caption_tells_its_conclusion_and_only_what_is_drawn(project):
    curves = project.table("curves").query("experiment.str.startswith('s_n')")
    predicted = curves.query("source == 'finite_size_theory' and quantity == 'error'")
    best = predicted.groupby("experiment")["value"].min()
    with opened(project.results / "report.html") as page:
        caption = page.locator("#sweep_s figcaption").inner_text()
        lead = page.locator(".lead").first.inner_text()
    assert lead.startswith("Sweep s. At the best λ, the predicted error runs from")
    assert f"from {100 * best.min():.2g}% at n = {best.idxmin()[-2:]} to" in lead
    assert "Lines are predictions" in caption
    assert not re.search("colours|Points are|Bars", caption)


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_the_documented_lines_load_a_weight_matrix(project, monkeypatch, tmp_path, is_elsewhere):
    code = code_blocks("docs/outputs.md", "python")[0].replace("gmm_750", "paper")
    monkeypatch.chdir(tmp_path if is_elsewhere else project.folder)
    study = str(project.results) if is_elsewhere else "results/my"
    names = {}
    exec(code.replace('"results/paper"', repr(study)), names)
    assert names["W"].shape == (600, 5)
    assert 0 < np.count_nonzero(names["W"]) < 600


def test_classify_refuses_a_table_that_lacks_a_feature(project, tmp_path):
    table = pd.read_csv(ROOT / "config/examples/flowers.csv")
    table.drop(columns="mass_g_2").to_csv(tmp_path / "t.csv")
    model = project.results / "models/own/sparse.npz"
    done = onebit("classify", model, "t.csv", cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout) == (1, "onebit: t.csv has no columns named 'mass_g_2'.\n")


def test_bad_input_ends_with_its_cause_and_no_traceback(tmp_path):
    project = Project(tmp_path, study({"l1": [1, "fifty"]}))
    done = project.snakemake(check=False)
    assert done.returncode == 1
    assert "lambdas.l1[1]" in done.stdout
    assert not (tmp_path / "results").exists()

    (tmp_path / "t.csv").write_text("a,y\n1,p\ninf,q\n")
    project.configure(study(data={"kind": "table", "train": "t.csv", "label": "y"}))
    outputs = [done.stdout, *(project.snakemake(t, check=False).stdout for t in ("all", "figure2"))]
    assert "t.csv, row 3, column 'a'" in outputs[1][-800:]
    assert "has no figure2: it needs the paper's gmm_750 with l1" in outputs[2]
    assert not any("Traceback" in output for output in outputs)


def test_a_retry_asks_for_twice_the_memory_and_time(tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1,p\nx,q\n")
    project = Project(tmp_path, study(data={"kind": "table", "train": "t.csv", "label": "y"}))
    output = project.snakemake("models", "--retries", "1", "-p", check=False).stdout
    for resource in ("mem_mb", "runtime"):
        first, second = map(int, re.findall(rf"resources: .*\b{resource}=(\d+)", output))
        assert second == 2 * first
