"""One figure, as PNG and PDF."""

from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from onebit import storage
from onebit.atomic import atomic
from onebit.describing import describe
from onebit.frames import read_frame
from onebit.plots.curves import DRAWINGS
from onebit.plots.maps import maps
from onebit.plots.models import models
from onebit.plots.panels import Curve
from onebit.plots.style import RC


def _draw(
    drawing: str, experiments: list[dict[str, Any]], published: str | None, file: str
) -> Figure:
    data = experiments[0]["data"]
    if drawing == "maps":
        with storage.read(file) as stored:
            return maps(stored.arrays(), data)
    if drawing == "models":
        return models(read_frame(file, "tradeoff"), read_frame(file), describe(data))
    columns = ["experiment", "penalty", "lambda", "source", "quantity", "value"]
    points = pd.read_csv(published) if published else pd.DataFrame(columns=columns)
    curves = [
        Curve(
            experiment["name"],
            penalty,
            describe(experiment["data"]),
            read_frame(path),
            points[(points["experiment"] == experiment["name"]) & (points["penalty"] == penalty)],
        )
        for experiment in experiments
        for penalty, path in experiment["curves"].items()
    ]
    return DRAWINGS[drawing](curves)


def run(
    png: str,
    pdf: str,
    *,
    drawing: str,
    experiments: list[dict[str, Any]],
    published: str | None = None,
    file: str = "",
) -> None:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(RC)
    figure = _draw(drawing, experiments, published, file)
    with atomic(png) as scratch:
        figure.savefig(scratch)
    # The layout is the slow part, and is already done.
    figure.set_layout_engine("none")
    with atomic(pdf) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
