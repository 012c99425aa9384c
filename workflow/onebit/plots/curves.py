"""One experiment's figures: all its curves against λ, and its best error against bits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.compression import Rounded, Sparse
from onebit.metrics.quantities import QUANTITIES, NonzeroShare
from onebit.plots.chart import (
    Chart,
    error_axis,
    in_pairs,
    lambda_axis,
    log_axis,
    percent_axis,
    symlog_axis,
    title,
)
from onebit.plots.limits import limits_for, mark_limits
from onebit.plots.looks import look_of
from onebit.plots.series import Curve, least
from onebit.plots.style import THEORIES

# The bits that a weight takes, by the name of its error.
_BITS = {
    Rounded(1).error_name: 1,
    Rounded("ternary").error_name: 1.6,
    Rounded(2).error_name: 2,
    Rounded(4).error_name: 4,
    Rounded(8).error_name: 8,
    "error": 32,
}
_SPARSE_BITS = 48  # a 32-bit value and a 16-bit index
_BIT_TICKS = [0.5, 1, 1.6, 2, 4, 8, 16, 32]


def everything(curves: list[Curve]) -> Chart:
    """For each penalty, a panel of its errors and one of each other quantity, from every source."""
    layout = []
    for place, curve in enumerate(curves):
        layout += in_pairs([f"{name} {place}" for name in ["error", *curve.other_quantities]])
    chart = Chart(layout, 0.9 + 1.35 * len(layout))
    for place, curve in enumerate(curves):
        _errors_panel(chart, chart.panels[f"error {place}"], curve)
        for position, name in enumerate(curve.other_quantities):
            axes = chart.panels[f"{name} {place}"]
            _draw_all_sources(chart, axes, curve, name)
            label = QUANTITIES[name].label or name
            # Only the first is in the row of the errors, whose title names the penalty.
            if position > 0:
                label = f"{look_of(curve.penalty).label}: {label}"
            title(axes, label)
            if QUANTITIES[name].is_share:
                percent_axis(axes, "")
    for axes in chart.panels.values():
        lambda_axis(axes)
    return chart.finish()


def _errors_panel(chart: Chart, axes: Axes, curve: Curve) -> None:
    for quantity in curve.errors:
        _draw_all_sources(chart, axes, curve, quantity)
    mark_limits(chart, axes, curve, limits_for(curve.errors))
    title(axes, f"{look_of(curve.penalty).label}: error")
    if (curve.series(curve.source())["value"] < 0.005).any():
        symlog_axis(axes)
    percent_axis(axes, "")


def _draw_all_sources(chart: Chart, axes: Axes, curve: Curve, quantity: str) -> None:
    chart.draw(axes, curve, quantity, "simulation", markersize=1.8)
    chart.draw(axes, curve, quantity, *THEORIES)
    _mark(chart, axes, curve, curve.series("cvxpy_check", quantity), "CVXPY, one trial", "+")
    draw_published(chart, axes, curve, quantity)


def draw_published(
    chart: Chart, axes: Axes, curve: Curve, quantity: str, size: float = 4.5
) -> None:
    published = curve.published[curve.published["quantity"] == quantity]
    is_simulated = published["source"] == "simulation"
    simulated = published[is_simulated].assign(source="published")
    predicted = published[~is_simulated].assign(source="published_theory")
    _mark(chart, axes, curve, simulated, "published", "x", size)
    _mark(chart, axes, curve, predicted, "published prediction", "1", size)


def _mark(
    chart: Chart,
    axes: Axes,
    curve: Curve,
    rows: pd.DataFrame,
    label: str,
    marker: str,
    size: float = 4.5,
) -> None:
    """Points that are not ours: in black or, for compressed weights, in grey."""
    if rows.empty:
        return
    style: dict[str, Any] = {"marker": marker, "markersize": size, "linestyle": "none"}
    if rows["quantity"].iloc[0] in curve.errors[1:]:
        style["color"] = "0.5"
        chart.key("grey: compressed", 3, **style)
    else:
        style["color"] = "black"
        chart.key(label, 2, **style)
    axes.plot(rows["lambda"], rows["value"], zorder=4, **style)
    rows = rows[["lambda", "source", "quantity", "value"]]
    chart.record(rows, experiment=curve.experiment, penalty=curve.penalty)


def bits(curves: list[Curve]) -> Chart:
    """Each penalty's least error over λ at each precision, and that of sparse 32-bit weights."""
    chart = Chart([["all"]], 2.9)
    axes = chart.panels["all"]
    errors = []
    for curve in curves:
        theory = curve.theory(Rounded(1).error_name) or curve.theory()
        for source in filter(None, ["simulation", theory]):
            drawn = {
                "error": _best_at_each_precision(curve, source),
                Sparse().error_name: _sparse_frontier(curve, source),
            }
            for quantity, rows in drawn.items():
                if rows.empty:
                    continue
                look = look_of(curve.penalty, quantity)
                chart.record(rows, penalty=curve.penalty)
                errors.append(rows["value"])
                if source == "simulation":
                    chart.points(axes, rows["bits"], rows, look, markersize=4)
                else:
                    chart.line(axes, rows["bits"], rows, look, source)
    axes.set(xscale="log", xlabel="bits a weight")
    log_axis(axes.xaxis, 6)
    axes.set_xticks(_BIT_TICKS, [f"{tick:g}" for tick in _BIT_TICKS])
    errors.append(pd.Series([*curves[0].limits.values()], dtype=float))
    error_axis(axes, np.concatenate(errors), "error at the best λ", near=1)
    mark_limits(chart, axes, curves[0], ["any", "one_bit"])
    return chart.finish()


def _best_at_each_precision(curve: Curve, source: str) -> pd.DataFrame:
    return pd.concat(
        least(curve.series(source, quantity)).assign(bits=size) for quantity, size in _BITS.items()
    )


def _sparse_frontier(curve: Curve, source: str) -> pd.DataFrame:
    """The λ at which no sparser solution errs less."""
    shares = curve.series(source, NonzeroShare.name).set_index("lambda")["value"]
    if shares.empty:
        return pd.DataFrame()
    rows = curve.series(source, "error")
    rows = rows.assign(bits=_SPARSE_BITS * rows["lambda"].map(shares)).sort_values("bits")
    return rows[(rows["value"] <= rows["value"].cummin()) & (rows["bits"] >= 0.45)]
