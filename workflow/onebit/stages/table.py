"""Stacks a group of columns from the cached files of all experiments into one CSV file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onebit.cache.keys import Job, planned
from onebit.report.captions import Caption, Value

Captioned = Sequence[tuple[Caption, Job[object]]]
Layout = Literal["stacked", "curves", "class_errors", "notes"]


@dataclass(frozen=True)
class Table:
    """`about` is its line in the report. It has a caption for each input, or else its `rows`."""

    name: str
    about: str
    captions: tuple[Caption, ...] = ()
    group: str = "table"
    layout: Layout = "stacked"
    rows: tuple[dict[str, Value], ...] = ()


def of(
    name: str,
    about: str,
    inputs: Captioned,
    *,
    group: str = "table",
    layout: Layout = "stacked",
    targets: Sequence[str] = (),
) -> list[Job[object]]:
    """tables/NAME.csv, from this `group` of each input's file. No inputs give no job."""
    if not inputs:
        return []
    settings = Table(name, about, tuple(caption for caption, _ in inputs), group, layout)
    sources = [job for _, job in inputs]
    return [planned(__name__, name, settings, gathers=sources, targets=["tables", *targets])]


def of_rows(name: str, about: str, rows: Sequence[dict[str, Value]]) -> Job[object]:
    """A table that needs no result."""
    return planned(__name__, name, Table(name, about, rows=tuple(rows)), targets=["tables"])


def main(settings: Table, sources: list[Path], csv: Path) -> None:
    from onebit.report import tables

    if settings.rows:
        tables.write_csv(tables.of_rows(settings.rows), csv)
        return
    frame = tables.stack(settings.captions, sources, settings.group)
    if settings.layout == "curves":
        frame = tables.curves(frame)
    elif settings.layout == "class_errors":
        frame = tables.class_errors(frame, settings.captions, sources)
    elif settings.layout == "notes":
        frame = tables.notes(frame)
    tables.write_csv(frame, csv)
