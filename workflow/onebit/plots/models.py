"""Test error against size, for the exported models and for compressed ridge."""

import pandas as pd
from matplotlib.figure import Figure

from onebit.plots.style import BLUE, GREEN, VERMILION, canvas, finish, in_percent, set_title

_LOOKS = {
    "dense": ("dense", BLUE, "s"),
    "sparse": ("sparse, by budget", GREEN, "o"),
    "one_bit": ("one bit", VERMILION, "^"),
    "compact": ("compact", "black", "D"),
    "ridge_pruned": ("ridge pruned by magnitude", "0.4", "o"),
    "ridge_signs": ("signs of ridge", "0.4", "^"),
}


def models(tradeoff: pd.DataFrame, exported: pd.DataFrame, title: str) -> Figure:
    figure, ((axes,),) = canvas(1, 1, height=3.2)
    for name, rows in tradeoff.groupby("model", sort=False):
        label, colour, marker = _LOOKS[str(name)]
        rival = str(name).startswith("ridge")
        rows = rows.sort_values("bytes")
        axes.plot(
            rows["bytes"],
            rows["error"],
            label=label,
            color=colour,
            marker=marker,
            markersize=5,
            markerfacecolor="white" if rival else colour,
            linestyle="none" if len(rows) == 1 else "--" if rival else "-",
        )
    ring = {"marker": "o", "markersize": 12, "markerfacecolor": "none", "color": "black"}
    axes.plot(exported["bytes"], exported["error"], label="exported", linestyle="none", **ring)
    axes.set(xscale="log", xlabel="bytes that inference needs", ylabel="test error")
    in_percent(axes)
    set_title(axes, title)
    return finish(figure)
