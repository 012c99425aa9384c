"""From cached results to a figure's two files."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import matplotlib.figure
import pandas as pd

from onebit.common.atomic import atomic
from onebit.paper.experiments import BALANCED
from onebit.pipeline import storage
from onebit.pipeline.settings import Figure
from onebit.pipeline.tables import read_frame
from onebit.plots.curves import DRAWINGS
from onebit.plots.maps import maps
from onebit.plots.models import models
from onebit.plots.panels import Curve
from onebit.plots.style import RC


def draw(
    figure: Figure, sources: Sequence[str], published: Path | None = None
) -> matplotlib.figure.Figure:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(RC)
    if figure.mixture:
        with storage.read(sources[0]) as file:
            return maps(file.arrays(), figure.mixture)
    if figure.drawing == "models":
        tradeoff, exported = read_frame(sources[0], "tradeoff"), read_frame(sources[0])
        return models(tradeoff, exported, figure.captions[0].about)
    columns = ["experiment", "penalty", "lambda", "source", "quantity", "value"]
    points = pd.read_csv(published) if published else pd.DataFrame(columns=columns)
    curves = []
    for caption, path in zip(figure.captions, sources, strict=True):
        own = (points["experiment"] == caption.experiment.removesuffix(BALANCED)) & (
            points["penalty"] == caption.penalty
        )
        rows = read_frame(path)
        curves.append(Curve(caption.experiment, caption.penalty, caption.about, rows, points[own]))
    return DRAWINGS[figure.drawing](curves)


def save(figure: matplotlib.figure.Figure, png: str, pdf: str) -> None:
    with atomic(png) as scratch:
        figure.savefig(scratch)
    # The layout is the slow part, and is already done.
    figure.set_layout_engine("none")
    with atomic(pdf) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
