"""Draws the paper's figures and judges its claims, by the curves that have its parameters."""

from dataclasses import dataclass, replace
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.common.locations import PUBLISHED_POINTS, TEMPLATES
from onebit.config.experiments import Study
from onebit.paper.experiments import (
    BALANCED,
    FIGURES,
    PLOTTED,
    PROOFS,
    PUBLISHED_FIGURES,
    other_sampling,
)
from onebit.report.captions import Caption
from onebit.stages import curve, figure, limits, reductions
from onebit.stages.table import Captioned

# By the paper's name for their data, and their penalty.
PapersCurves = dict[tuple[str, str], tuple[Caption, Job[object]]]


_LARGE_WIDTH = 7  # inches


@dataclass(frozen=True)
class Judge:
    """`drawn` has this study's name for each figure that a claim may point to."""

    captions: tuple[Caption, ...]
    drawn: dict[str, str]
    name: str = "claims"
    about: str = "each claim's verdict, number, interval and bounds"


def plan(study: Study) -> list[Job[object]]:
    curves = _papers_curves(study)
    if not curves:
        return []
    sources = [job for _, job in curves.values()]
    figures = _figures(study, curves)
    if any(name == PROOFS for name, _ in curves):
        sources.append(reductions.of(study))
        inputs = [(reductions.CAPTION, sources[-1])]
        figures += figure.of(study, "reductions", "reductions", inputs)
    drawn = {job.wildcards["figure"]: job.wildcards["figure"] for job in figures}
    for experiment in reversed(study.experiments):
        if (name := curve.papers_name(experiment)) and not experiment.is_brief:
            drawn[f"curves_{name}"] = f"curves_{experiment.name}"
    settings = Judge(tuple(caption for caption, _ in curves.values()), drawn)
    reads = [PUBLISHED_POINTS, *TEMPLATES]
    claims = planned(__name__, "claims", settings, gathers=sources, reads=reads, targets=["tables"])
    return [claims, *figures]


def _papers_curves(study: Study) -> PapersCurves:
    found: PapersCurves = {}
    for experiment in study.experiments:
        name = curve.papers_name(experiment)
        if name and experiment.trials:
            for caption, job in curve.of_experiment(study, experiment):
                named = replace(caption, experiment=name, published=name)
                found.setdefault((name, caption.penalty), (named, job))
    return found


def _figures(study: Study, curves: PapersCurves) -> list[Job[object]]:
    figures = []
    for name, needed in FIGURES.items():
        # A study with the other sampling gets the paper's figures too.
        chosen = [(data if (data, p) in curves else other_sampling(data), p) for data, p in needed]
        if len(curves.keys() & chosen) < len(needed):
            continue
        inputs = [curves[each] for each in chosen]
        least = _limits(study, {data for data, _ in chosen})
        figures += figure.of(study, name, name, inputs, limits=least, targets=[name])
        if name in PUBLISHED_FIGURES:
            large = f"{name}_published"
            figures += figure.of(study, large, "published", inputs, least_width=_LARGE_WIDTH)
    mixtures = [curves[data, p] for data, p in curves if data.removesuffix(BALANCED) in PLOTTED]
    return figures + figure.of(study, "margins", "margins", mixtures)


def _limits(study: Study, names: set[str]) -> Captioned:
    """Of the experiments that have these names in the paper."""
    found: dict[str, tuple[Caption, Job[object]]] = {}
    for experiment, (caption, job) in limits.of_study(study).items():
        name = curve.papers_name(experiment)
        if name and name in names:
            found.setdefault(name, (replace(caption, experiment=name), job))
    return list(found.values())


def main(
    settings: Judge, curves: list[Path], reductions: list[Path], csv: Path, page: Path
) -> None:
    import pandas as pd

    from onebit.paper.claims import verdicts
    from onebit.paper.evidence import Evidence
    from onebit.report import tables
    from onebit.report.pages import write_page

    evidence = Evidence(
        tables.stack(settings.captions, curves),
        pd.read_csv(PUBLISHED_POINTS),
        *map(tables.read_frame, reductions),
    )
    rows = verdicts(evidence, settings.drawn)
    tables.write_csv(pd.DataFrame(rows), csv)
    write_page(page, "claims.html", claims=rows)
