"""HTML pages from the templates in workflow/report. Each is one file that works offline."""

import base64
import mimetypes
import platform
import tomllib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import DictLoader, Environment, StrictUndefined

from onebit import __version__
from onebit.common.atomic import atomic
from onebit.pipeline.job import read_log
from onebit.pipeline.settings import Report

_LIBRARIES = ("snakemake", "numpy", "scipy", "numba", "cvxpy", "h5py", "pandas", "matplotlib")
_MOST_ROWS = 60


def write_page(page: str, template: str, templates: Sequence[Path], **values: Any) -> None:
    """Values are escaped, so users' text stays text."""
    sources = {path.name: path.read_text(encoding="utf-8") for path in templates}
    environment = Environment(
        loader=DictLoader(sources), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["embedded"] = _embedded
    values["captions"] = tomllib.loads(sources["captions.toml"])
    with atomic(page) as scratch:
        scratch.write_text(environment.get_template(template).render(values), encoding="utf-8")


def contents(
    report: Report, tables: Sequence[Path], figures: Sequence[Path], logs: Sequence[str]
) -> dict[str, Any]:
    """The values of report.html. `figures` are the PNG files, beside which the PDF files lie."""
    read = {
        path.stem: pd.read_csv(
            path, keep_default_na=False, na_values=[""], dtype={"experiment": str}
        )
        for path in tables
    }
    times = _run_times(logs)
    versions = {"onebit": __version__, "Python": platform.python_version()}
    return {
        "study": report.study,
        "claims": read.get("claims", pd.DataFrame()).to_dict("records"),
        "figures": list(zip(report.figures, figures, strict=True)),
        "tables": [(path, _html(read[path.stem]), len(read[path.stem])) for path in tables],
        "most_rows": _MOST_ROWS,
        "certificates": read.get("certificates"),
        "times": _html(times),
        "seconds": times["seconds"].sum(),
        "versions": versions | {name: version(name) for name in _LIBRARIES},
    }


def _embedded(path: Path) -> str:
    content = base64.b64encode(path.read_bytes()).decode()
    return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"


def _run_times(logs: Sequence[str]) -> pd.DataFrame:
    """A result from the cache counts what it once took."""
    rows = [(log.rule, *log.usage) for log in map(read_log, logs) if log and log.usage]
    usage = pd.DataFrame(rows, columns=["rule", "seconds", "cpu_seconds", "peak_mb"])
    by_rule = usage.groupby("rule", as_index=False).agg(
        jobs=("seconds", "count"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    return by_rule.sort_values("seconds", ascending=False)


def _html(table: pd.DataFrame) -> str:
    return table.head(_MOST_ROWS).to_html(
        index=False, na_rep="", float_format="{:.4g}".format, border=0, justify="left"
    )
