from pathlib import Path

from onebit.pipeline.job import script
from onebit.pipeline.pages import write_page
from onebit.pipeline.report import contents
from onebit.pipeline.settings import Report


@script
def main(
    tables: list[str],
    figures: list[str],
    templates: list[Path],
    logs: list[str],
    cached: list[str],
    page: str,
    report: Report,
) -> None:
    csv = [Path(path) for path in tables if path.endswith(".csv")]
    png = [Path(path) for path in figures if path.endswith(".png")]
    write_page(page, "report.html", templates, **contents(report, csv, png, logs, cached))
