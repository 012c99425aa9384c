"""Marks the least error that a mixture allows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.common.arrays import Floats
from onebit.compression import OneBit
from onebit.plots.chart import Chart
from onebit.plots.series import Curve

_STYLES: dict[str, dict[str, Any]] = {
    "any": {"color": "black", "linestyle": (0, (5, 1.5, 1, 1.5)), "linewidth": 0.7},
    "one_bit": {"color": "0.55", "linestyle": (0, (5, 1.5, 1, 1.5)), "linewidth": 0.7},
}
_LABELS = {"any": "least error", "one_bit": "least error at one bit"}


def limits_for(quantities: Sequence[str]) -> list[str]:
    """Which limits belong beside these errors."""
    return ["any", "one_bit"] if OneBit().error_name in quantities else ["any"]


def mark_limits(chart: Chart, axes: Axes, curve: Curve, which: Sequence[str]) -> None:
    """A horizontal rule for each. One that is below a logarithmic axis is left out."""
    lowest, _ = axes.get_ylim()
    for weights in which:
        error = curve.limits.get(weights)
        if error is None or (axes.get_yscale() == "log" and error < lowest):
            continue
        axes.axhline(error, zorder=2, **_STYLES[weights])
        _note(chart, weights, [curve])


def draw_limit(
    chart: Chart, axes: Axes, x: Floats, curves: Sequence[Curve], weights: str
) -> Floats:
    """A line through the limit of each curve, which lies at its x. Returns the errors drawn."""
    places = [place for place in np.argsort(x) if weights in curves[place].limits]
    errors = np.array([curves[place].limits[weights] for place in places])
    if places:
        marker = "_" if len(places) == 1 else ""
        axes.plot(x[places], errors, zorder=2, marker=marker, **_STYLES[weights])
        _note(chart, weights, [curves[place] for place in places])
    return errors


def _note(chart: Chart, weights: str, curves: Sequence[Curve]) -> None:
    """In the legend, and in the figure's table."""
    chart.key(_LABELS[weights], 1, **_STYLES[weights])
    quantity = "error" if weights == "any" else OneBit().error_name
    rows = [
        {"experiment": curve.experiment, **curve.swept, "value": curve.limits[weights]}
        for curve in curves
    ]
    chart.record(pd.DataFrame(rows).assign(source="least_error", quantity=quantity))
