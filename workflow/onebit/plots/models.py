"""Test error against size, for the exported models and for compressed ridge."""

import pandas as pd

from onebit.plots.chart import Chart, log_axis, percent_axis
from onebit.plots.style import Look

# Colours and markers are those of the paper's classifier of the same kind.
_LOOKS = {
    "compact": Look("compact", "black", "*"),
    "dense": Look("dense", "#0072B2", "o"),
    "sparse": Look("sparse", "#E69F00", "D"),
    "one_bit": Look("one bit", "#D55E00", "v"),
    "ridge_pruned": Look("ridge, pruned", "0.6", "D"),
    "ridge_signs": Look("ridge's signs", "0.6", "v"),
}


def models(tradeoff: pd.DataFrame) -> Chart:
    chart = Chart([["all"]], 2.7)
    axes = chart.panels["all"]
    for name, look in _LOOKS.items():
        rows = tradeoff[tradeoff["model"] == name].sort_values("bytes")
        if len(rows):
            size = 8 if name == "compact" else 4
            chart.points(
                axes, rows["bytes"], rows.assign(value=rows["error"]), look, markersize=size
            )
    chart.record(tradeoff)
    axes.set(xscale="log", xlabel="bytes that inference needs")
    log_axis(axes.xaxis, 6, "{:,.0f}".format)
    percent_axis(axes, "test error")
    return chart.finish(3)
