"""Puts the verdicts, figures and tables on one page that works offline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.cache.logs import ListedFile
from onebit.common.locations import TEMPLATES
from onebit.config.data import keys_of
from onebit.config.experiments import Experiment, Study
from onebit.report.captions import Figure, Value
from onebit.stages import curve, fit, limits, table
from onebit.stages.claims import Judge
from onebit.stages.figure import Draw
from onebit.stages.table import Table


@dataclass(frozen=True)
class Report:
    """`tables` says what each holds."""

    study: str
    figures: tuple[Figure, ...]
    tables: dict[str, str]


def plan(study: Study) -> list[Job[object]]:
    """The tables that describe the study as a whole."""
    fits = [(each.caption, job) for each in study.experiments for job in fit.of(each)]
    noted = [*fits, *curve.of_study(study), *limits.of_study(study).values()]
    rows = [_row(experiment) for experiment in study.experiments]
    return [
        table.of_rows("experiments", "each experiment's parameters", rows),
        *table.of("notes", "what was left out or changed", noted, group="notes", layout="notes"),
    ]


def _row(experiment: Experiment) -> dict[str, Value]:
    row: dict[str, Value] = {"experiment": experiment.name}
    for name, value in keys_of(experiment.data).items():
        # Files go by their names, so that no folder of the user's is published.
        row[name] = value.name if isinstance(value, Path) else value
    mixture = experiment.mixture
    return row | {
        "trials": experiment.trials,
        "corrupted_share": mixture.c if mixture and not mixture.transition else None,
        "seed": experiment.study.seed,
        "solver": experiment.solver,
        "labels": experiment.config.labels,
        "loss": experiment.config.loss,
    }


def of(study: Study, contents: Sequence[Job[object]]) -> Job[Report]:
    shown = [job.settings for job in contents]
    figures = tuple(each.figure for each in shown if isinstance(each, Draw))
    tables = {each.name: each.about for each in shown if isinstance(each, Table | Judge)}
    settings = Report(study.config.study, figures, tables)
    return planned(__name__, "report", settings, gathers=contents, reads=TEMPLATES, targets=["all"])


def main(
    settings: Report,
    tables: list[Path],
    figures: list[Path],
    record: list[Path],
    page: Path,
    listing: list[ListedFile],
) -> None:
    from onebit.report.contents import contents
    from onebit.report.pages import write_page

    csv = {path: settings.tables[path.stem] for path in sorted(tables) if path.suffix == ".csv"}
    png = [path for path in figures if path.suffix == ".png"]
    drawn = list(zip(settings.figures, png, strict=True))
    provenance = next(path for path in record if path.suffix == ".json")
    values = contents(csv, drawn, listing, provenance)
    write_page(page, "report.html", study=settings.study, record_files=record, **values)
