"""Draws curves, maps or models, as PNG and PDF, and lists what is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.common.locations import PUBLISHED_POINTS
from onebit.config.experiments import Study
from onebit.datasets.mixture import Mixture
from onebit.report.captions import Figure
from onebit.stages.table import Captioned


@dataclass(frozen=True)
class Draw:
    """`style` is a Matplotlib style's name or file, and `width` is in inches."""

    figure: Figure
    width: float
    style: str | Path | None


def of(
    study: Study,
    name: str,
    drawing: str,
    inputs: Captioned,
    *,
    limits: Captioned = (),
    mixture: Mixture | None = None,
    targets: Sequence[str] = (),
    least_width: float = 0,
) -> list[Job[object]]:
    """figures/NAME.png, drawn as report/figures.py draws a `drawing`. No inputs give no job.

    `limits` are those of the inputs' experiments, to be marked beside their errors.
    """
    if not inputs:
        return []
    style = study.config.matplotlib_style()
    reads = [PUBLISHED_POINTS, style] if isinstance(style, Path) else [PUBLISHED_POINTS]
    figure = Figure(
        name,
        drawing,
        tuple(caption for caption, _ in inputs),
        tuple(caption for caption, _ in limits),
        mixture,
    )
    settings = Draw(figure, max(study.config.figure_width, least_width), style)
    sources = [job for _, job in [*inputs, *limits]]
    return [
        planned(
            __name__, name, settings, gathers=sources, reads=reads, targets=["figures", *targets]
        )
    ]


def main(settings: Draw, sources: list[Path], png: Path, pdf: Path, csv: Path) -> None:
    from onebit.report import figures

    figures.use_style(settings.width, settings.style)
    figures.save(figures.draw(settings.figure, sources), png, pdf, csv)
