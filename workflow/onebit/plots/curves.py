"""Figures of curves against λ: the paper's, each experiment's, and comparisons."""

from collections.abc import Callable
from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from onebit.plots import panels
from onebit.plots.panels import Curve
from onebit.plots.style import BLUE, VERMILION, canvas, finish, penalty_label

_MOST_LEGEND_ENTRIES = 24
_BEST_SOURCES = ("simulation", "finite_size_theory", "all_lambda_theory")
_DASHES = ["-", (0, (6, 1)), (0, (3, 1, 1, 1))]


def _credited(figure: Figure, curves: list[Curve]) -> Figure:
    finish(figure)
    if any(len(curve.published) for curve in curves):
        note = "* read by a model off the plots of arXiv 2402.10474v2, to about one point"
        figure.legends[0].set_title(note, prop=FontProperties(size=6.5))
    return figure


def errors_only(curves: list[Curve]) -> Figure:
    """Figures 1, 4 and 5."""
    figure, axes = canvas(1, len(curves), height=2.8)
    for each, curve in zip(axes.flat, curves, strict=True):
        panels.error_panel(each, curve)
    return _credited(figure, curves)


def standard(curves: list[Curve]) -> Figure:
    """A row for each curve: its errors, beside its share of weights or else its margin."""
    figure, axes = canvas(len(curves), 2, height=2.8 if len(curves) == 1 else 2.3)
    for (left, right), curve in zip(axes, curves, strict=True):
        panels.error_panel(left, curve)
        if curve.share:
            panels.share_panel(right, curve)
        elif (curve.rows["quantity"] == "margin").any():
            panels.margin_panel(right, curve)
        else:
            right.remove()
    return _credited(figure, curves)


def margins(curves: list[Curve]) -> Figure:
    figure, axes = canvas(ceil(len(curves) / 2), 4 if len(curves) > 1 else 2, height=2.1)
    pairs = axes.reshape(-1, 2)
    for (left, right), curve in zip(pairs, curves, strict=False):
        panels.log_error_panel(left, curve)
        panels.margin_panel(right, curve)
    for unused in pairs[len(curves) :].flat:
        unused.remove()
    return finish(figure, legend_columns=5)


def universality(curves: list[Curve]) -> Figure:
    """The curves come in pairs: MNIST, then its Gaussian twin."""
    figure, axes = canvas(1, 2, height=2.8)
    for each, real, twin in zip(axes.flat, curves[::2], curves[1::2], strict=True):
        for curve, name, dashes in [(real, "MNIST", "-"), (twin, "Gaussians", "--")]:
            for quantity in filter(None, ["error", curve.compressed]):
                whole = quantity == "error"
                panels.line_with_band(
                    each,
                    curve.series("simulation", quantity),
                    name if whole else f"{name}, {panels.compressed_label(quantity)}",
                    color=BLUE if whole else VERMILION,
                    linewidth=1.8 if whole else 1.0,
                    linestyle=dashes,
                )
        panels.lambda_axes(each, real.title, "error")
    return finish(figure, legend_columns=4)


def sampling(curves: list[Curve]) -> Figure:
    """The curves come in pairs: independent draws, then exact counts."""
    figure, axes = canvas(1, 2, height=2.6)
    for each, iid, balanced in zip(axes.flat, curves[::2], curves[1::2], strict=True):
        for curve, name, colour in [(iid, "eq. 1", VERMILION), (balanced, "exact counts", BLUE)]:
            theory, simulated = (
                curve.series(s, "error") for s in ("finite_size_theory", "simulation")
            )
            panels.line_with_band(each, theory, f"{name}: finite-size theory", color=colour)
            each.errorbar(
                simulated["lambda"],
                simulated["value"],
                2 * simulated["stderr"],
                fmt="none",
                color=colour,
                linewidth=0.6,
            )
            panels.line(
                each,
                simulated,
                f"{name}: simulation",
                color=colour,
                marker="o",
                markersize=2.5,
                linestyle="none",
            )
        panels.lambda_axes(each, iid.title, "error")
    return finish(figure, legend_columns=2)


def sweep(curves: list[Curve]) -> Figure:
    """A panel for each penalty's error and each compressed error, with a line an experiment."""
    names = list(dict.fromkeys(curve.experiment for curve in curves))
    shown = list(
        dict.fromkeys((c.penalty, q) for c in curves for q in filter(None, ["error", c.compressed]))
    )
    columns = 1 if len(shown) == 1 else 2
    figure, axes = canvas(ceil(len(shown) / columns), columns)
    # With an odd count the first panel stands alone, so that each pair shares a row.
    slots = list(axes.flat)
    if len(slots) > len(shown):
        slots.pop(1).remove()
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    every = ceil(len(names) / _MOST_LEGEND_ENTRIES)
    for each, (penalty, quantity) in zip(slots, shown, strict=True):
        for index, curve in enumerate(c for c in curves if c.penalty == penalty):
            available = (curve.series(source, quantity) for source in _BEST_SOURCES)
            series = next((s for s in available if len(s)), curve.rows[:0])
            # The space keeps a name that starts with an underscore in the legend.
            label = f" {curve.experiment}" if index % every == 0 else "_"
            style = {"color": colours[index], "linestyle": _DASHES[index % len(_DASHES)]}
            panels.line_with_band(each, series, label, **style)
        form = "" if quantity == "error" else f", {panels.compressed_label(quantity)}"
        panels.lambda_axes(each, f"{penalty_label(penalty)}{form}", "error")
    return finish(figure, legend_columns=4)


DRAWINGS: dict[str, Callable[[list[Curve]], Figure]] = {
    **dict.fromkeys(["figure1", "figure4", "figure5"], errors_only),
    **dict.fromkeys(["figure2", "figure3", "figure6", "figure7", "curves"], standard),
    "margins": margins,
    "universality": universality,
    "sampling": sampling,
    "sweep": sweep,
}
