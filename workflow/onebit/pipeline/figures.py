"""From cached results to a figure's three files."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib.style
import pandas as pd

from onebit.common.atomic import atomic
from onebit.paper import figures
from onebit.paper.experiments import BALANCED
from onebit.pipeline import storage
from onebit.pipeline.settings import Figure
from onebit.pipeline.tables import read_frame, read_frames, write_csv
from onebit.plots.chart import Chart, Curve
from onebit.plots.curves import bits, everything
from onebit.plots.maps import maps
from onebit.plots.models import models
from onebit.plots.style import RC
from onebit.plots.sweeps import sweep

_DRAWINGS = figures.DRAWINGS | {"curves": everything, "bits": bits, "sweep": sweep}


def draw(figure: Figure, sources: Sequence[str], published: Path, style: str | None) -> Chart:
    size = {"figure.figsize": (figure.width, figure.width)}
    matplotlib.style.use(["default", RC, *filter(None, [style]), size])
    if figure.mixture:
        with storage.read(sources[0]) as file:
            return maps(file.arrays(), figure.mixture)
    if figure.drawing == "models":
        return models(read_frame(sources[0], "tradeoff"))
    points, curves = pd.read_csv(published), []
    groups = points.groupby(["experiment", "penalty"]).indices
    frames = read_frames(figure.captions, sources, "table")
    for caption, rows in zip(figure.captions, frames, strict=True):
        own = points.iloc[
            groups.get((caption.published.removesuffix(BALANCED), caption.penalty), [])
        ]
        curves.append(Curve(caption.experiment, caption.penalty, rows, own, dict(caption.swept)))
    return _DRAWINGS[figure.drawing](curves)


def save(chart: Chart, png: str, pdf: str, csv: str) -> None:
    # Laid out once. While it has a layout engine, a figure is drawn twice for each file.
    if engine := chart.figure.get_layout_engine():
        engine.execute(chart.figure)
    chart.figure.set_layout_engine(None)
    with atomic(png) as scratch:
        chart.figure.savefig(scratch)
    with atomic(pdf) as scratch:
        chart.figure.savefig(scratch, metadata={"CreationDate": None})
    write_csv(chart.data.drop(columns="trials", errors="ignore"), csv)
