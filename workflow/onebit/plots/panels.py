"""Single panels: one penalty's quantities against λ, from every source that has them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from onebit.plots.style import BLUE, GREEN, VERMILION, in_percent, penalty_label, set_title

_COMPRESSED = {"error_sparsified": "sparsified", "error_one_bit": "one bit"}
_SHARES = {"nonzero_share": "non-zero weights", "boundary_share": "weights on the boundary"}
_LOG_FLOOR = 1e-20


@dataclass(frozen=True)
class Curve:
    """The rows of curves.csv for one experiment and penalty, and any published points."""

    experiment: str
    penalty: str
    about: str
    rows: pd.DataFrame
    published: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{penalty_label(self.penalty)}: {self.about}"

    def series(self, source: str, quantity: str) -> pd.DataFrame:
        return self.rows[(self.rows["source"] == source) & (self.rows["quantity"] == quantity)]

    def having(self, quantities: dict[str, str]) -> str | None:
        return next((name for name in quantities if (self.rows["quantity"] == name).any()), None)

    @property
    def compressed(self) -> str | None:
        """The quantity that is the compressed error, unless compressing changed nothing."""
        name = self.having(_COMPRESSED)
        own_sparsity = name == "error_sparsified" and self.series("paper_theory", "error").empty
        return None if own_sparsity else name

    @property
    def share(self) -> str | None:
        return self.having(_SHARES)


def compressed_label(quantity: str) -> str:
    return _COMPRESSED[quantity]


def line(axes: Axes, series: pd.DataFrame, label: str, **style: Any) -> None:
    if len(series) == 1:
        style = {"marker": "o"} | style
    if len(series):
        axes.plot(series["lambda"], series["value"], label=label, **style)


def line_with_band(axes: Axes, series: pd.DataFrame, label: str, **style: Any) -> None:
    """The band is two standard errors each way."""
    line(axes, series, label, **style)
    if series["stderr"].notna().any():
        low, high = (series["value"] + side * 2 * series["stderr"] for side in (-1, 1))
        axes.fill_between(series["lambda"], low, high, color=style["color"], alpha=0.2, linewidth=0)


def lambda_axes(axes: Axes, title: str, quantity: str, percent: bool = True) -> None:
    axes.set(xscale="log", xlabel="λ", ylabel=quantity)
    axes.xaxis.set_minor_locator(NullLocator())
    set_title(axes, title)
    if percent:
        in_percent(axes)


def _all_sources(axes: Axes, curve: Curve, quantity: str) -> None:
    form = f", {_COMPRESSED[quantity]}" if quantity in _COMPRESSED else ""
    colour, marker = (VERMILION, "^") if form else (BLUE, "o")

    def of(source: str) -> pd.DataFrame:
        return curve.series(source, quantity)

    width = 1.0 if form else 1.8
    line_with_band(axes, of("simulation"), f"simulation{form}", color=colour, linewidth=width)
    line(axes, of("paper_theory"), "paper's prediction", color="black", dashes=(5, 2))
    line(axes, of("all_lambda_theory"), "all-λ theory", color=GREEN, dashes=(6, 1.5, 1, 1.5))
    shade, dots = ("#7A3300", (1, 3)) if form else ("#00304D", (1, 1.2))
    line(axes, of("finite_size_theory"), f"finite-size theory{form}", color=shade, dashes=dots)
    points = {"linestyle": "none", "markerfacecolor": "none", "zorder": 3}
    line(axes, of("cvxpy_check"), "CVXPY, first trial", color="black", marker="x", **points)
    published = curve.published[curve.published["quantity"] == quantity]
    simulated = published["source"] == "simulation"
    line(axes, published[simulated], f"published*{form}", color=colour, marker=marker, **points)
    line(axes, published[~simulated], "published* prediction", color="black", marker="s", **points)


def error_panel(axes: Axes, curve: Curve) -> None:
    for quantity in filter(None, ["error", curve.compressed]):
        _all_sources(axes, curve, quantity)
    lambda_axes(axes, curve.title, "error")


def log_error_panel(axes: Axes, curve: Curve) -> None:
    _all_sources(axes, curve, "error")
    lambda_axes(axes, curve.title, "error", percent=False)
    errors = curve.rows.loc[curve.rows["quantity"] == "error", "value"]
    axes.set_ylim(max(errors.min() / 3, _LOG_FLOOR), 2)
    axes.set_yscale("log")
    axes.yaxis.set_minor_locator(NullLocator())


def margin_panel(axes: Axes, curve: Curve) -> None:
    _all_sources(axes, curve, "margin")
    lambda_axes(axes, curve.title, "margin", percent=False)


def share_panel(axes: Axes, curve: Curve) -> None:
    assert curve.share
    _all_sources(axes, curve, curve.share)
    lambda_axes(axes, curve.title, _SHARES[curve.share])
