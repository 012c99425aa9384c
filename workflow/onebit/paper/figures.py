"""The paper's figures, each drawn to show one claim; and three that test its assumptions."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.paper.experiments import BALANCED, EXPERIMENTS, SPARSITY
from onebit.plots.chart import (
    LEAST_ERROR,
    SHARES,
    Chart,
    Curve,
    error_axis,
    lambda_axis,
    least,
    percent_axis,
    title,
)
from onebit.plots.style import THEORIES, look_of, percent


def _sizes(curve: Curve) -> str:
    data = EXPERIMENTS[curve.experiment]
    return f"d = {data.d:,}, n = {data.n}"


def _span(curve: Curve) -> tuple[float, float]:
    """A little more than the published range of λ, or the whole grid if that lies elsewhere."""
    ours, theirs = curve.rows["lambda"], curve.published["lambda"]
    if ours.between(theirs.min(), theirs.max()).any():
        return theirs.min() / 2.2, theirs.max() * 2.2
    return ours.min() / 2, ours.max() * 2


def _seen(curve: Curve, quantity: str = "error") -> pd.DataFrame:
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


def _claim(curve: Curve, errors: Axes, shares: Axes | None) -> None:
    """Mark the λ of the claimed sparsity, or else that of the least error."""
    rows = _seen(curve, curve.errors[-1])
    lam, error = least(rows)[["lambda", "value"]].iloc[0]
    text = f"{'one bit' if shares else 'best'}:\n{_short(error)}"
    if shares and curve.penalty == "l1":
        share = curve.series("paper_theory", "nonzero_share")
        factor = SPARSITY[curve.experiment.removesuffix(BALANCED)]
        if not share["value"].min() < 1 / factor < share["value"].max():
            return
        lam = np.exp(np.interp(-1 / factor, -share["value"], np.log(share["lambda"])))
        logs = np.log(rows[["lambda", "value"]].clip(1e-300))
        error = np.exp(np.interp(np.log(lam), logs["lambda"], logs["value"]))
        text, above = f"at {factor}×:\n{_short(error)}", shares.get_xaxis_transform()
        shares.annotate(f"{factor}×\nfewer", (lam, 0.95), (3, 0), above, "offset points", va="top")
    _point_at(errors, lam, error, text)
    for axes in (errors, shares) if shares else ():
        axes.axvline(lam, color="0.6", linewidth=0.5, zorder=1)


def mixtures(curves: list[Curve]) -> Chart:
    """A column for each mixture: its errors, above the share of weights that is compressed."""
    share, several = curves[0].share, len(curves) > 1
    options = {"height_ratios": [3, 1.7]} if share else {}
    chart = Chart.grid(1 + bool(share), len(curves), 3.6 if share else 2.5, **options)
    seen = np.concatenate([_seen(c, quantity)["value"] for c in curves for quantity in c.errors])
    for column, curve in enumerate(curves):
        errors, shares = chart.panels[0, column], chart.panels.get((1, column))
        for quantity in [*curve.errors, *filter(None, [share])]:
            axes = shares if shares and quantity == share else errors
            # The sparsified weights' points lie on the others, which must show around them.
            size = (2.3 if several else 3.2) * (0.6 if quantity == "error_sparsified" else 1)
            chart.draw(axes, curve, quantity, "simulation", markersize=size)
            chart.draw(axes, curve, quantity, "finite_size_theory", "paper_theory")
        error_axis(errors, seen, "error" * (column == 0))
        lambda_axis(errors, _span(curve), label=not shares)
        errors.tick_params(labelbottom=not shares, labelleft=column == 0)
        title(errors, _sizes(curve))
        if shares and share:
            percent_axis(shares, SHARES[share] * (column == 0))
            lambda_axis(shares, _span(curve))
            shares.set_ylim(-0.04, 1.04)
            shares.tick_params(labelleft=column == 0)
        _claim(curve, errors, shares)
    return chart.finish()


def _on_mnist(chart: Chart, curves: list[Curve]) -> None:
    for axes, curve in zip(chart.panels.values(), curves, strict=True):
        for quantity in curve.errors:
            chart.draw(axes, curve, quantity, "simulation", "moment_theory")
        percent_axis(axes, "test error")
        lambda_axis(axes, _span(curve), label=curve is curves[-1])
        axes.set_ylim(0, 0.87)
        title(axes, look_of(curve.penalty).label)


def mnist(curves: list[Curve]) -> Chart:
    chart = Chart.grid(2, 1, 3.6)
    _on_mnist(chart, curves)
    for axes, curve in zip(chart.panels.values(), curves, strict=True):
        best = {q: least(_seen(curve, q)).iloc[0] for q in curve.errors}
        names = {"error": "best", "error_one_bit": "one bit"}
        text = "\n".join(f"{names[q]}: {row['value']:.1%}" for q, row in best.items())
        last = best[curve.errors[-1]]
        _point_at(axes, last["lambda"], last["value"], text)
    return chart.finish()


def universality(curves: list[Curve]) -> Chart:
    """The curves come in pairs: MNIST, then its Gaussian twin."""
    chart = Chart.grid(2, 1, 3.7)
    for axes, twin in zip(chart.panels.values(), curves[1::2], strict=True):
        for quantity in twin.errors:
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
        percent_axis(axes, "error" * (column == 0))
        lambda_axis(axes, label=row == 1)
        title(axes, "exact counts" if column else "independent labels")
    return chart.finish(3)


def margins(curves: list[Curve]) -> Chart:
    """A panel for each mixture, with every penalty's margin."""
    names = list(dict.fromkeys(curve.experiment for curve in curves))
    layout = [[*names, names[-1]][first : first + 2] for first in range(0, len(names), 2)]
    chart = Chart(layout, 1 + 1.5 * len(layout))
    for curve in curves:
        axes = chart.panels[curve.experiment]
        chart.draw(axes, curve, "margin", "simulation", *list(THEORIES)[2:], markersize=1.6)
        exact = curve.experiment.endswith(BALANCED)
        title(axes, f"d = {EXPERIMENTS[curve.experiment].d:,}{', exact counts' * exact}")
    for place, axes in enumerate(chart.panels.values()):
        axes.set_ylabel("margin" * (place % 2 == 0))
        lambda_axis(axes)
    return chart.finish()


DRAWINGS: dict[str, Callable[[list[Curve]], Chart]] = {
    **{f"figure{number}": mnist if number == 5 else mixtures for number in range(1, 8)},
    "margins": margins,
    "universality": universality,
    "sampling": sampling,
}
