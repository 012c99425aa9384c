"""Single panels: one penalty's quantities against λ, from every source that has them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from onebit.plots.style import BLUE, ORANGE, SKY, VERMILION, in_percent, penalty_label, set_title

_COMPRESSED = {"error_sparsified": "sparsified", "error_one_bit": "one bit"}
_SHARES = {"nonzero_share": "non-zero weights", "boundary_share": "weights on the boundary"}
_LOG_FLOOR = 1e-40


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
        return f"{penalty_label(self.penalty)}: {self.about.replace(' = ', '=')}"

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
    """Simulation is a broad pale line, so that the theories that lie on it stay visible."""
    form = f", {_COMPRESSED[quantity]}" if quantity in _COMPRESSED else ""
    pale, dark, width = (ORANGE, VERMILION, 1.8) if form else (SKY, BLUE, 3.4)

    def of(source: str) -> pd.DataFrame:
        return curve.series(source, quantity)

    def points(series: pd.DataFrame, label: str, colour: str, marker: str, size: float) -> None:
        fill = colour if marker == "." else "none"
        style = {"marker": marker, "markersize": size, "markerfacecolor": fill, "zorder": 3}
        line(axes, series, label, color=colour, linestyle="none", **style)

    line_with_band(axes, of("simulation"), f"simulation{form}", color=pale, linewidth=width)
    theory = {"color": "black", "zorder": 2.5}
    line(axes, of("paper_theory"), "paper's prediction", dashes=(5, 2), **theory)
    line(axes, of("all_lambda_theory"), "all-λ theory", linewidth=0.6, **theory)
    points(of("finite_size_theory"), f"finite-size theory{form}", dark, "+" if form else ".", 3)
    points(of("cvxpy_check"), f"CVXPY, one trial{form}", "#7A3300" if form else "black", "x", 5)
    published = curve.published[curve.published["quantity"] == quantity]
    simulated = published["source"] == "simulation"
    points(published[simulated], f"published*{form}", dark, "^" if form else "o", 5.5)
    points(published[~simulated], "published* prediction", "black", "s", 4)


def _errors(axes: Axes, curve: Curve) -> None:
    for quantity in filter(None, ["error", curve.compressed]):
        _all_sources(axes, curve, quantity)


def error_panel(axes: Axes, curve: Curve) -> None:
    _errors(axes, curve)
    lambda_axes(axes, curve.title, "error")
    published = curve.published[curve.published["quantity"] == "error"]
    # The return to chance at λ_max would flatten a published range of a few percent.
    if published["value"].max() < axes.get_ylim()[1] / 10:
        inset = axes.inset_axes((0.16, 0.42, 0.58, 0.52))
        _errors(inset, curve)
        lambda_axes(inset, "", "")
        lambdas, top = published["lambda"], 2 * published["value"].max()
        inset.set(xlim=(lambdas.min() / 2, lambdas.max() * 1.5), ylim=(-top / 15, top), xlabel="")
        inset.tick_params(labelsize=6)


def log_error_panel(axes: Axes, curve: Curve) -> None:
    _all_sources(axes, curve, "error")
    lambda_axes(axes, curve.title, "error", percent=False)
    errors = curve.rows.loc[curve.rows["quantity"] == "error", "value"]
    axes.set_ylim(max(errors.min() / 3, _LOG_FLOOR), 2)
    axes.set_yscale("log")
    axes.yaxis.set_minor_locator(NullLocator())


def margin_panel(axes: Axes, curve: Curve) -> None:
    _all_sources(axes, curve, "margin")
    lambda_axes(axes, penalty_label(curve.penalty), "margin", percent=False)


def share_panel(axes: Axes, curve: Curve) -> None:
    assert curve.share
    _all_sources(axes, curve, curve.share)
    lambda_axes(axes, penalty_label(curve.penalty), _SHARES[curve.share])
