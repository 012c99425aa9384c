"""The report: Snakemake's own, opening on a page of this study's results."""

import base64
import json
import os
import platform
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from onebit import __version__
from onebit.atomic import atomic
from onebit.describing import describe
from onebit.errors import OnebitError
from onebit.locations import SNAKEFILE
from onebit.pages import render
from onebit.usage import read_usage

_LIBRARIES = ("snakemake", "numpy", "scipy", "numba", "cvxpy", "h5py", "pandas", "matplotlib")
_MOST_ROWS = 60


def _figure(file: str, drawing: str, experiments: list[dict[str, Any]]) -> dict[str, Any]:
    settings = [
        f"{e['name']}: {describe(e['data'])}; trials: {e['trials'] or 'none'}" for e in experiments
    ]
    image = base64.b64encode(Path(file).read_bytes()).decode()
    return {"name": Path(file).stem, "drawing": drawing, "image": image, "settings": settings}


def _run_times(logs: list[str]) -> pd.DataFrame:
    """A result from the cache counts what it once took."""
    usage = pd.DataFrame(read_usage(map(Path, logs)), columns=["rule", "seconds", "peak_mb"])
    by_rule = usage.groupby("rule", as_index=False).agg(
        jobs=("seconds", "count"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    return by_rule.sort_values("seconds", ascending=False)


def _html(table: pd.DataFrame) -> str:
    return table.head(_MOST_ROWS).to_html(
        index=False, na_rep="", float_format="{:.4g}".format, border=0, justify="left"
    )


def _overview(
    study: str,
    tables: dict[str, str],
    figures: list[dict[str, Any]],
    text: dict[str, str],
    logs: list[str],
) -> str:
    read = {
        name: pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"experiment": str})
        for name, path in tables.items()
    }
    claims = read.pop("claims", pd.DataFrame())
    times = _run_times(logs)
    versions = {"onebit": __version__, "Python": platform.python_version()}
    return render(
        "overview.html",
        text,
        study=study,
        claims=claims.to_dict("records"),
        figures=[_figure(**figure) for figure in figures],
        captions=tomllib.loads(Path(text["captions.toml"]).read_text(encoding="utf-8")),
        tables=[
            {"name": name, "html": _html(table), "rows": len(table), "shown": _MOST_ROWS}
            for name, table in read.items()
        ],
        certificates=read.get("certificates"),
        times=_html(times),
        seconds=times["seconds"].sum(),
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )


def run(output: str, *, config: dict[str, Any], text: dict[str, str], **contents: Any) -> None:
    with TemporaryDirectory() as folder, atomic(output) as scratch:
        page, opening, settings = (
            Path(folder, n) for n in ("page.html", "page.rst", "config.json")
        )
        page.write_text(_overview(text=text, **contents), encoding="utf-8")
        opening.write_text(f".. raw:: html\n   :file: {page}\n   :encoding: utf-8\n")
        settings.write_text(json.dumps(config, indent=2))
        command = [sys.executable, "-m", "snakemake", "contents", "--snakefile", str(SNAKEFILE)]
        command += ["--configfile", str(settings), "--workflow-profile", "none", "--nolock"]
        command += ["--report", str(scratch), "--report-stylesheet", text["style.css"]]
        # A profile that the user exported is for running jobs, and this runs none.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("SNAKEMAKE_")}
        environment["ONEBIT_OPENING_PAGE"] = str(opening)
        if subprocess.call(command, stderr=subprocess.STDOUT, env=environment):
            raise OnebitError("Snakemake could not build the report; this job's log says why.")
