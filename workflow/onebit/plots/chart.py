"""A figure's panels and legend, with a record of the rows that are drawn on it."""

from string import ascii_lowercase
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from onebit.plots.looks import look_of
from onebit.plots.series import Curve
from onebit.plots.style import THEORIES, Look, percent, power_of_ten

_COLUMN = 3.4  # inches
LEAST_ERROR = 1e-10  # below it, a few draws decide any average


class Chart:
    """`height` is in inches at one column's width. Panels in `layout` are as for a mosaic."""

    def __init__(self, layout: list[list[Any]], height: float, **options: Any) -> None:
        width = rcParams["figure.figsize"][0]
        size = width, height * (width / _COLUMN) ** 0.35 * max(rcParams["font.size"] / 8, 1)
        self.figure = Figure(figsize=size, layout="constrained")
        self.panels: dict[Any, Axes] = self.figure.subplot_mosaic(layout, **options)
        self._keys: dict[str, tuple[int, Line2D]] = {}
        self._drawn: list[pd.DataFrame] = []

    @classmethod
    def grid(cls, rows: int, columns: int, height: float, **options: Any) -> Self:
        """Its panels are named (row, column)."""
        chart = cls([[f"{r} {c}" for c in range(columns)] for r in range(rows)], height, **options)
        chart.panels = {tuple(map(int, name.split())): axes for name, axes in chart.panels.items()}
        return chart

    def record(self, rows: pd.DataFrame, **about: Any) -> None:
        """Add rows to the figure's table, led by the columns of `about`."""
        others = [column for column in rows.columns if column not in about]
        self._drawn.append(rows.assign(**about)[[*about, *others]])

    @property
    def data(self) -> pd.DataFrame:
        return pd.concat(self._drawn, ignore_index=True) if self._drawn else pd.DataFrame()

    def key(self, label: str, rank: int, **style: Any) -> None:
        """An entry of the legend, which lists the lowest ranks first."""
        self._keys[label] = rank, Line2D([], [], **style)

    def points(
        self,
        axes: Axes,
        x: Any,
        rows: pd.DataFrame,
        look: Look,
        in_legend: bool = True,
        **style: Any,
    ) -> None:
        """With bars of one standard error each way."""
        style = {"color": look.colour, "marker": look.marker, "linestyle": "none"} | style
        axes.plot(x, rows["value"], zorder=3, **style)
        if "stderr" in rows:
            low = rows["value"] - rows["stderr"]
            high = rows["value"] + rows["stderr"]
            axes.vlines(x, low, high, color=look.colour, linewidth=0.6, zorder=3)
        if in_legend:
            self.key(look.label, 0, **style | {"markersize": 4})

    def line(self, axes: Axes, x: Any, rows: pd.DataFrame, look: Look, source: str) -> None:
        label, dashes = THEORIES[source]
        marker = "_" if len(rows) == 1 else ""
        axes.plot(
            x, rows["value"], color=look.colour, linestyle=dashes, marker=marker, markersize=8
        )
        self.key(label, 1, color="0.2", linestyle=dashes)
        if look.label not in self._keys:
            self.key(look.label, 0, color=look.colour, linewidth=3)

    def draw(self, axes: Axes, curve: Curve, quantity: str, *sources: str, **style: Any) -> None:
        """A quantity against λ, from each of these sources that has it."""
        look = look_of(curve.penalty, quantity)
        for source in dict.fromkeys(sources):
            rows = curve.series(source, quantity)
            if rows.empty:
                continue
            self.record(rows, experiment=curve.experiment, penalty=curve.penalty)
            if source == "simulation":
                self.points(axes, rows["lambda"], rows, look, **style)
            else:
                self.line(axes, rows["lambda"], rows, look, source)

    def finish(self, legend_columns: int = 2) -> Self:
        """Letter the panels that have titles, and give them one legend."""
        titled = [axes for axes in self.panels.values() if axes.get_title("left")]
        if len(titled) > 1:
            for letter, axes in zip(ascii_lowercase, titled, strict=False):
                title(axes, f"({letter}) {axes.get_title('left')}")
        if self._keys:
            labels = sorted(self._keys, key=lambda label: self._keys[label][0])
            lines = [self._keys[label][1] for label in labels]
            page_columns = max(int(self.figure.get_figwidth() // _COLUMN), 1)
            self.figure.legend(
                lines, labels, loc="outside lower center", ncols=legend_columns * page_columns
            )
        return self


def in_pairs(names: list[str]) -> list[list[str]]:
    """A layout of two panels a row. An odd last one takes a whole row."""
    padded = [*names, names[-1]]
    return [padded[first : first + 2] for first in range(0, len(names), 2)]


def title(axes: Axes, text: str) -> None:
    # A user's text may hold dollar signs, which are not mathematics.
    axes.set_title(text, loc="left", parse_math=False)


def log_axis(axis: Any, ticks: int, label: Any = None) -> None:
    """Whole powers of ten, in plain text, which is quick to draw and matches the other labels."""
    low, high = np.log10(axis.get_view_interval())
    narrow = high - low < 1.7

    def power(value: float) -> str:
        if narrow or 0.05 < value < 2000:
            return f"{value:g}"
        return power_of_ten(round(np.log10(value)))

    axis.set_major_locator(LogLocator(numticks=ticks, subs=(1, 2, 5) if narrow else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: (label or power)(value)))


def lambda_axis(axes: Axes, span: tuple[float, float] | None = None, label: bool = True) -> None:
    axes.set_xscale("log")
    if label:
        axes.set_xlabel("λ")
    if span:
        axes.set_xlim(span)
    log_axis(axes.xaxis, 6 if axes.get_position().width > 0.5 else 4)


def percent_axis(axes: Axes, label: str) -> None:
    axes.set_ylabel(label)
    axes.yaxis.set_major_formatter(lambda share, _: percent(share))


def symlog_axis(axes: Axes) -> None:
    """For errors. It is linear below 1%, where published points were read as zero."""
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.6)
    axes.set_ylim(-0.001, 1.1)


def error_axis(axes: Axes, errors: Any, label: str = "error", near: float = 0.01) -> None:
    """Logarithmic if these errors, which must all be in view, fall far and to below `near`."""
    errors = np.asarray(errors, float)
    if not len(errors) or not 0 < errors.min() < min(near, errors.max() / 8):
        percent_axis(axes, label)
        return
    # Room below and above the errors, as factors.
    below, above = (4, 3) if near < 1 else (1.5, 1.5)
    axes.set(yscale="log", ylabel=label)
    axes.set_ylim(max(errors.min() / below, LEAST_ERROR), min(errors.max() * above, 1.3))
    log_axis(axes.yaxis, 6, percent)
