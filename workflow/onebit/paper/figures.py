"""The paper's figures, each drawn to show one claim; and those that test its assumptions."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.compression import OneBit, Sparse
from onebit.metrics.quantities import QUANTITIES, NonzeroShare
from onebit.paper.experiments import BALANCED, EXPERIMENTS, SPARSITY
from onebit.paper.growth_figure import as_n_grows
from onebit.paper.recovery_figure import recovery
from onebit.plots.chart import (
    LEAST_ERROR,
    Chart,
    error_axis,
    in_pairs,
    lambda_axis,
    percent_axis,
    symlog_axis,
    title,
)
from onebit.plots.curves import draw_published
from onebit.plots.limits import limits_for, mark_limits
from onebit.plots.looks import look_of
from onebit.plots.series import Curve, least
from onebit.plots.style import percent


def _sizes(curve: Curve) -> str:
    data = EXPERIMENTS[curve.experiment]
    return f"d = {data.d:,}, n = {data.n}"


def _span(curve: Curve) -> tuple[float, float]:
    """A little more than the published range of λ, or the whole grid if that lies elsewhere."""
    ours = curve.rows["lambda"]
    theirs = curve.published["lambda"]
    if ours.between(theirs.min(), theirs.max()).any():
        return theirs.min() / 2.2, theirs.max() * 2.2
    return ours.min() / 2, ours.max() * 2


def _seen(curve: Curve, quantity: str = "error") -> pd.DataFrame:
    """The simulated rows that are in view."""
    rows = curve.series("simulation", quantity)
    return rows[rows["lambda"].between(*_span(curve))]


def _point_at(axes: Axes, lam: float, error: float, text: str) -> None:
    """The lower left corner of a panel is empty, so the text goes there."""
    leader = {
        "arrowstyle": "->",
        "color": "0.3",
        "linewidth": 0.5,
        "shrinkB": 3,
        "relpos": (1, 0.5),
    }
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    target = lam, max(error, axes.get_ylim()[0])
    axes.annotate(
        text, target, (0.03, 0.04), textcoords="axes fraction", bbox=box, arrowprops=leader
    )


def _short(share: float) -> str:
    return f"< {percent(LEAST_ERROR)}" if share < LEAST_ERROR else percent(float(f"{share:.2g}"))


def _mark_claim(curve: Curve, errors: Axes, shares: Axes | None) -> None:
    """Mark the λ of the claimed sparsity, or else that of the least error."""
    rows = _seen(curve, curve.own_errors[-1])
    lam, error = least(rows)[["lambda", "value"]].iloc[0]
    if shares is None:
        _point_at(errors, lam, error, f"best:\n{_short(error)}")
        return
    if curve.share == NonzeroShare.name:
        share = curve.series("simulation", NonzeroShare.name)
        factor = SPARSITY[curve.experiment.removesuffix(BALANCED)]
        if not share["value"].min() < 1 / factor < share["value"].max():
            return
        # Shares are negated, since `interp` needs them to rise.
        lam = np.exp(np.interp(-1 / factor, -share["value"], np.log(share["lambda"])))
        logs = np.log(rows[["lambda", "value"]].clip(1e-300))
        error = np.exp(np.interp(np.log(lam), logs["lambda"], logs["value"]))
        above = shares.get_xaxis_transform()
        shares.annotate(f"{factor}×\nfewer", (lam, 0.95), (3, 0), above, "offset points", va="top")
        _point_at(errors, lam, error, f"at {factor}×:\n{_short(error)}")
    else:
        _point_at(errors, lam, error, f"one bit:\n{_short(error)}")
    for axes in (errors, shares):
        axes.axvline(lam, color="0.6", linewidth=0.5, zorder=1)


def _draw_with_theories(chart: Chart, axes: Axes, curve: Curve, quantity: str, size: float) -> None:
    if quantity == Sparse().error_name:
        # These points lie on those of the whole weights, which must show around them.
        size *= 0.6
    chart.draw(axes, curve, quantity, "simulation", markersize=size)
    chart.draw(axes, curve, quantity, "finite_size_theory", "paper_theory")


def mixtures(curves: list[Curve]) -> Chart:
    """A column for each mixture: its errors, above the share of weights that is compressed."""
    share = curves[0].share
    if share:
        chart = Chart.grid(2, len(curves), 3.6, height_ratios=[3, 1.7])
    else:
        chart = Chart.grid(1, len(curves), 2.5)
    size = 2.3 if len(curves) > 1 else 3.2
    seen = [_seen(curve, name)["value"] for curve in curves for name in curve.own_errors]
    for column, curve in enumerate(curves):
        is_first = column == 0
        errors = chart.panels[0, column]
        for quantity in curve.own_errors:
            _draw_with_theories(chart, errors, curve, quantity, size)
        error_axis(errors, np.concatenate(seen), "error" if is_first else "")
        mark_limits(chart, errors, curve, limits_for(curve.own_errors))
        lambda_axis(errors, _span(curve), label=not share)
        errors.tick_params(labelbottom=not share, labelleft=is_first)
        title(errors, _sizes(curve))
        shares = None
        if share:
            shares = chart.panels[1, column]
            _draw_with_theories(chart, shares, curve, share, size)
            percent_axis(shares, QUANTITIES[share].label if is_first else "")
            lambda_axis(shares, _span(curve))
            shares.set_ylim(-0.04, 1.04)
            shares.tick_params(labelleft=is_first)
        _mark_claim(curve, errors, shares)
    return chart.finish()


def beside_published(curves: list[Curve]) -> Chart:
    """One of the paper's figures with the points that it published, in a column for each curve."""
    share = curves[0].share
    if share not in set(curves[0].published["quantity"]):
        share = None
    chart = Chart.grid(2 if share else 1, len(curves), 4.6 if share else 3.4)
    for column, curve in enumerate(curves):
        errors = chart.panels[0, column]
        quantities = dict.fromkeys(curve.own_errors, errors)
        if share:
            quantities[share] = chart.panels[1, column]
            percent_axis(quantities[share], QUANTITIES[share].label)
        for quantity, axes in quantities.items():
            _draw_with_theories(chart, axes, curve, quantity, 3.5)
            chart.draw(axes, curve, quantity, "moment_theory")
            draw_published(chart, axes, curve, quantity, size=7)
            lambda_axis(axes, _span(curve))
        if curve.published["value"].min() < 0.005:
            symlog_axis(errors)
        percent_axis(errors, "error")
        title(errors, f"{look_of(curve.penalty).label}, {_sizes(curve)}")
    return chart.finish()


def _on_mnist(chart: Chart, curves: list[Curve]) -> None:
    for axes, curve in zip(chart.panels.values(), curves, strict=True):
        for quantity in curve.own_errors:
            chart.draw(axes, curve, quantity, "simulation", "moment_theory")
        percent_axis(axes, "test error")
        lambda_axis(axes, _span(curve), label=curve is curves[-1])
        axes.set_ylim(0, 0.87)
        title(axes, look_of(curve.penalty).label)


def mnist(curves: list[Curve]) -> Chart:
    chart = Chart.grid(2, 1, 3.6)
    _on_mnist(chart, curves)
    names = {"error": "best", OneBit().error_name: OneBit.label}
    for axes, curve in zip(chart.panels.values(), curves, strict=True):
        lines = []
        for quantity in curve.own_errors:
            best = least(_seen(curve, quantity)).iloc[0]
            lines.append(f"{names[quantity]}: {best['value']:.1%}")
        # The arrow points at the last of them.
        _point_at(axes, best["lambda"], best["value"], "\n".join(lines))
    return chart.finish()


def universality(curves: list[Curve]) -> Chart:
    """The curves come in pairs: MNIST, then its Gaussian twin."""
    chart = Chart.grid(2, 1, 3.7)
    for axes, twin in zip(chart.panels.values(), curves[1::2], strict=True):
        for quantity in twin.own_errors:
            chart.draw(axes, twin, quantity, "simulation", markerfacecolor="none", markersize=4.2)
    _on_mnist(chart, curves[::2])
    chart.key(
        "open: Gaussian rows",
        2,
        color="0.2",
        marker="o",
        markersize=4,
        fillstyle="none",
        linestyle="none",
    )
    return chart.finish()


def sampling(curves: list[Curve]) -> Chart:
    """The curves come in pairs: independent draws, then exact counts."""
    chart = Chart.grid(2, 2, 3.5, sharey=True)
    for ((row, column), axes), curve in zip(chart.panels.items(), curves, strict=True):
        chart.draw(axes, curve, "error", "simulation", "finite_size_theory", markersize=2.1)
        percent_axis(axes, "error" if column == 0 else "")
        lambda_axis(axes, label=row == 1)
        title(axes, "exact counts" if column else "independent labels")
    return chart.finish(3)


def margins(curves: list[Curve]) -> Chart:
    """A panel for each mixture, with every penalty's margin."""
    names = list(dict.fromkeys(curve.experiment for curve in curves))
    layout = in_pairs(names)
    chart = Chart(layout, 1 + 1.5 * len(layout))
    for curve in curves:
        axes = chart.panels[curve.experiment]
        chart.draw(axes, curve, "margin", "simulation", markersize=1.6)
        chart.draw(axes, curve, "margin", "paper_theory", "all_lambda_theory")
        text = f"d = {EXPERIMENTS[curve.experiment].d:,}"
        if curve.experiment.endswith(BALANCED):
            text += ", exact counts"
        title(axes, text)
    for place, axes in enumerate(chart.panels.values()):
        if place % 2 == 0:
            axes.set_ylabel("margin")
        lambda_axis(axes)
    return chart.finish()


DRAWINGS: dict[str, Callable[[list[Curve]], Chart]] = {
    "recovery": recovery,
    "growth": as_n_grows,
    "published": beside_published,
    "figure1": mixtures,
    "figure2": mixtures,
    "figure3": mixtures,
    "figure4": mixtures,
    "figure5": mnist,
    "figure6": mixtures,
    "figure7": mixtures,
    "margins": margins,
    "universality": universality,
    "sampling": sampling,
}
