"""From cached results to a figure's three files."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib.style
import pandas as pd

from onebit.cache import storage
from onebit.common.atomic import atomic
from onebit.common.locations import PUBLISHED_POINTS
from onebit.paper import figures
from onebit.paper.experiments import BALANCED
from onebit.paper.reductions_figure import reductions
from onebit.plots.chart import Chart, Curve
from onebit.plots.curves import bits, everything
from onebit.plots.maps import maps
from onebit.plots.models import models
from onebit.plots.style import RC
from onebit.plots.sweeps import sweep
from onebit.report.captions import Figure
from onebit.report.tables import read_frame, read_frames, write_csv

_DRAWINGS = figures.DRAWINGS | {"curves": everything, "bits": bits, "sweep": sweep}


def use_style(width: float, style: str | Path | None) -> None:
    """Ours, then the user's, and then the width in inches."""
    size = {"figure.figsize": (width, width)}
    matplotlib.style.use(["default", RC, *filter(None, [style]), size])


def draw(figure: Figure, sources: Sequence[Path]) -> Chart:
    if figure.mixture:
        with storage.read(sources[0]) as file:
            return maps(file.arrays(), figure.mixture)
    if figure.drawing == "models":
        return models(read_frame(sources[0], "tradeoff"))
    if figure.drawing == "reductions":
        return reductions(read_frame(sources[0]))
    return _DRAWINGS[figure.drawing](_curves(figure, sources))


def _curves(figure: Figure, sources: Sequence[Path]) -> list[Curve]:
    """Each with the points that the paper published for it, if there are any."""
    points = pd.read_csv(PUBLISHED_POINTS)
    rows_of = points.groupby(["experiment", "penalty"]).indices
    count = len(figure.captions)
    frames = read_frames(figure.captions, sources[:count], "table")
    limits = {}
    for caption, frame in zip(
        figure.limits, read_frames(figure.limits, sources[count:], "table"), strict=True
    ):
        limits[caption.experiment] = dict(zip(frame["weights"], frame["error"], strict=True))
    curves = []
    for caption, frame in zip(figure.captions, frames, strict=True):
        rows = rows_of.get((caption.published.removesuffix(BALANCED), caption.penalty), [])
        published = points.iloc[rows]
        curves.append(
            Curve(
                caption.experiment,
                caption.penalty,
                frame,
                published,
                dict(caption.swept),
                limits.get(caption.experiment, {}),
            )
        )
    return curves


def save(chart: Chart, png: Path, pdf: Path, csv: Path) -> None:
    # Laid out once. While it has a layout engine, a figure is drawn twice for each file.
    if engine := chart.figure.get_layout_engine():
        engine.execute(chart.figure)
    chart.figure.set_layout_engine(None)
    with atomic(png) as scratch:
        chart.figure.savefig(scratch)
    with atomic(pdf) as scratch:
        chart.figure.savefig(scratch, metadata={"CreationDate": None})
    write_csv(chart.data.drop(columns="trials", errors="ignore"), csv)
