"""One experiment's figures: all its curves against λ, and its best error against bits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.plots.chart import (
    SHARES,
    Chart,
    Curve,
    error_axis,
    lambda_axis,
    least,
    log_axis,
    percent_axis,
    title,
)
from onebit.plots.style import THEORIES, look_of

_BITS = {"1": 1, "ternary": 1.6, "2": 2, "4": 4, "8": 8}
_SPARSE_BITS = 48  # a 32-bit value and a 16-bit index


def everything(curves: list[Curve]) -> Chart:
    """A row for each penalty: its errors, and its share or margin, from every source."""
    beside = [curve.share or "margin" * curve.has("margin") for curve in curves]
    layout = [[f"error {row}", f"{name or 'error'} {row}"] for row, name in enumerate(beside)]
    chart = Chart(layout, 0.9 + 1.35 * len(curves))
    for row, (curve, name) in enumerate(zip(curves, beside, strict=True)):
        for quantity in [*curve.errors, *filter(None, [name])]:
            axes = chart.panels[f"{quantity if quantity == name else 'error'} {row}"]
            chart.draw(axes, curve, quantity, "simulation", markersize=1.8)
            chart.draw(axes, curve, quantity, *THEORIES)
            _checks(chart, axes, curve, quantity)
        axes, label = chart.panels[f"error {row}"], look_of(curve.penalty).label
        title(axes, f"{label}: error")
        if (curve.series(curve.source())["value"] < 0.005).any():
            # Linear below 1%, where published points were read as zero.
            axes.set_yscale("symlog", linthresh=0.01, linscale=0.6)
            axes.set_ylim(-0.001, 1.1)
        percent_axis(axes, "")
        if name:
            title(axes := chart.panels[f"{name} {row}"], SHARES.get(name, name))
        if name in SHARES:
            percent_axis(axes, "")
    for axes in chart.panels.values():
        lambda_axis(axes)
    return chart.finish()


def _checks(chart: Chart, axes: Axes, curve: Curve, quantity: str) -> None:
    published = curve.published[curve.published["quantity"] == quantity]
    compressed = quantity in curve.errors[1:]
    for label, marker, source, rows in [
        ("CVXPY, one trial", "+", "cvxpy_check", curve.series("cvxpy_check", quantity)),
        ("published", "x", "published", published[published["source"] == "simulation"]),
        (
            "published prediction",
            "1",
            "published_theory",
            published[published["source"] != "simulation"],
        ),
    ]:
        if len(rows):
            style: dict[str, Any] = {
                "marker": marker,
                "markersize": 4.5,
                "linestyle": "none",
                "color": "0.5" if compressed else "black",
            }
            axes.plot(rows["lambda"], rows["value"], zorder=4, **style)
            chart.key("grey: compressed" if compressed else label, 2 + compressed, **style)
            rows = rows[["lambda", "source", "quantity", "value"]].assign(source=source)
            chart.record(rows, experiment=curve.experiment, penalty=curve.penalty)


def bits(curves: list[Curve]) -> Chart:
    """Each penalty's least error over λ at each precision, and that of sparse 32-bit weights."""
    chart, errors = Chart([["all"]], 2.9), []
    axes, sizes = chart.panels["all"], {f"error_bits_{name}": size for name, size in _BITS.items()}
    for curve in curves:
        for source in filter(None, ["simulation", curve.theory("error_bits_1") or curve.theory()]):
            best = (
                least(curve.series(source, q)).assign(bits=s)
                for q, s in (sizes | {"error": 32}).items()
            )
            drawn = [("error", pd.concat(best)), ("error_sparsified", _sparse(curve, source))]
            for quantity, rows in drawn:
                if len(rows):
                    look = look_of(curve.penalty, quantity)
                    chart.record(rows, penalty=curve.penalty)
                    errors += [rows["value"]]
                    if source == "simulation":
                        chart.points(axes, rows["bits"], rows, look, markersize=4)
                    else:
                        chart.line(axes, rows["bits"], rows, look, source)
    axes.set(xscale="log", xlabel="bits a weight")
    log_axis(axes.xaxis, 6)
    axes.set_xticks([0.5, 1, 1.6, 2, 4, 8, 16, 32], ["0.5", "1", "1.6", "2", "4", "8", "16", "32"])
    error_axis(axes, np.concatenate(errors or [[]]), "error at the best λ", near=1)
    return chart.finish()


def _sparse(curve: Curve, source: str) -> pd.DataFrame:
    """The λ at which no sparser solution errs less."""
    shares = curve.series(source, "nonzero_share").set_index("lambda")["value"]
    rows = curve.series(source, "error").iloc[: None if len(shares) else 0]
    rows = rows.assign(bits=_SPARSE_BITS * rows["lambda"].map(shares)).sort_values("bits")
    return rows[(rows["value"] <= rows["value"].cummin()) & (rows["bits"] >= 0.45)]
