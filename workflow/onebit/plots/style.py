"""One look for every figure. Curves differ in line or marker as well as in colour."""

from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, VERMILION, ORANGE, GREEN = "#0072B2", "#56B4E9", "#D55E00", "#E69F00", "#009E73"

RC: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}

_PENALTIES = {"l2": "ℓ₂", "l1": "ℓ₁", "linf": "ℓ∞"}


def penalty_label(penalty: str) -> str:
    return _PENALTIES.get(penalty, penalty)


def in_percent(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def canvas(rows: int, columns: int, height: float = 2.4) -> tuple[Figure, NDArray]:
    """A journal's full width for up to two columns, with room below for the legend."""
    figure = Figure(figsize=(max(7.0, 3.1 * columns), height * rows + 0.9), layout="constrained")
    return figure, np.asarray(figure.subplots(rows, columns, squeeze=False))


def set_title(axes: Axes, text: str) -> None:
    # A file's name may hold dollar signs, which are not mathematics.
    axes.set_title(text, parse_math=False)


def finish(figure: Figure, legend_columns: int = 3) -> Figure:
    """Letter the panels, and give them one legend."""
    panels = [axes for axes in figure.axes if axes.get_title("left")]
    for letter, axes in zip(ascii_lowercase, panels if len(panels) > 1 else [], strict=False):
        set_title(axes, f"({letter}) {axes.get_title('left')}")
    entries = {
        str(line.get_label()): line
        for axes in figure.axes
        for line in axes.lines
        if not str(line.get_label()).startswith("_")
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=legend_columns)
    return figure
