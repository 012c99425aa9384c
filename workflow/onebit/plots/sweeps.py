"""A sweep's errors against what was swept: lines for one key, and heat maps for more."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter

from onebit.plots.chart import Chart, Curve, error_axis, least, log_axis, title
from onebit.plots.style import REVERSED_MAP, Look, look_of, percent

_MOST_LINES, _MOST_MAPS, _MOST_TICKS = 5, 3, 5
_MEANINGS = {
    "c": "share of wrong labels, c",
    "d": "features, d",
    "k": "classes, k",
    "n": "training rows, n",
    "r": "correlation of the means, r",
    "sigma": "noise, σ",
}


def sweep(curves: list[Curve]) -> Chart:
    penalties = {c.penalty: [o for o in curves if o.penalty == c.penalty] for c in curves}
    keys = list(curves[0].swept)
    varied = [key for key in keys if len({str(c.swept[key]) for c in curves}) > 1] or keys[:1]
    return _lines(penalties, varied[0]) if len(varied) == 1 else _maps(penalties, varied)


def _shared(curves: list[Curve]) -> list[float]:
    return sorted(set.intersection(*(set(curve.rows["lambda"]) for curve in curves)))


def _across(
    curves: list[Curve], source: str | None, quantity: str, lam: float | None
) -> pd.DataFrame:
    """A row for each experiment, at this λ or else at its best one. `place` is its position."""
    found = [curve.series(source or curve.source(quantity), quantity) for curve in curves]
    found = [least(rows) if lam is None else rows[rows["lambda"] == lam] for rows in found]
    places = [place for place, rows in enumerate(found) if len(rows)]
    about = [{"experiment": c.experiment, "penalty": c.penalty} | c.swept for c in curves]
    rows = pd.concat(found, ignore_index=True).assign(best=lam is None)
    return (
        pd.DataFrame([about[place] for place in places])
        .join(rows, how="right")
        .set_axis(pd.Index(places, int))
    )


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_spelt, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _shown(shared: list[float], most: int) -> list[float]:
    """A few λ, spread over those that all share. The figure's table has the others too."""
    places = (np.arange(most) + 0.5) * len(shared) / most
    return shared if len(shared) <= most else [shared[int(place)] for place in places]


def _lines(penalties: dict[str, list[Curve]], key: str) -> Chart:
    chart = Chart.grid(len(penalties), 1, 0.8 + 1.7 * len(penalties), sharex=True)
    for axes, (penalty, curves) in zip(chart.panels.values(), penalties.items(), strict=True):
        values, shared, errors = [curve.swept[key] for curve in curves], _shared(curves), []
        numeric = all(type(value) in (int, float) for value in values)
        x, own = np.array(values if numeric else range(len(values)), float), look_of(penalty)
        shown = _shown(shared, _MOST_LINES)
        greys = dict(zip(shown, np.linspace(0.75, 0.1, len(shown)), strict=True))
        looks: dict[tuple[str, float | None], Look] = {
            ("error", lam): Look(f"{own.label}, λ = {lam:g}", str(greys.get(lam)), own.marker)
            for lam in shared
        }
        for quantity in curves[0].errors:
            look = look_of(penalty, quantity)
            looks[quantity, None] = look._replace(label=f"{look.label}, best λ")
        for (quantity, lam), look in looks.items():
            theories = dict.fromkeys(filter(None, (curve.theory(quantity) for curve in curves)))
            for source in ("simulation", *theories):
                rows = _across(curves, source, quantity, lam)
                rows = rows.iloc[np.argsort(x[rows.index])]
                chart.record(rows)
                if len(rows) and lam in (None, *shown):
                    errors.append(rows["value"])
                    if source == "simulation":
                        joined = {"linestyle": "none" if theories else "-", "linewidth": 0.3}
                        chart.points(axes, x[rows.index], rows, look, **joined)
                    else:
                        chart.line(axes, x[rows.index], rows, look, source)
        title(axes, own.label)
        error_axis(axes, np.concatenate(errors or [[]]))
    axes.set_xlabel(_MEANINGS.get(key, key))
    if not numeric:
        axes.set_xticks(x, list(map(_spelt, values)), rotation=30, ha="right", parse_math=False)
    elif x.min() > 0 and x.max() > 10 * x.min():
        axes.set_xscale("log")
        log_axis(axes.xaxis, 6)
    return chart.finish()


def _maps(penalties: dict[str, list[Curve]], keys: list[str]) -> Chart:
    """The first key runs across, and the combinations of the others upwards."""
    panels: dict[str, pd.DataFrame] = {}
    for penalty, curves in penalties.items():
        shared = _shared(curves)
        for quantity in curves[0].errors:
            for lam in [None, *_shown(shared, _MOST_MAPS) * (quantity == "error")]:
                at = "best λ" if lam is None else f"λ = {lam:g}"
                panels[f"{look_of(penalty, quantity).label}, {at}"] = _across(
                    curves, None, quantity, lam
                )
    names = list(panels)
    layout = [[*names, "."][first : first + 2] for first in range(0, len(names), 2)]
    chart = Chart(layout if len(names) > 1 else [names], 0.9 + 1.45 * len(layout))
    cells = [tuple(curve.swept[key] for key in keys) for curve in curves]
    across = [_spelt(cell[0]) for cell in cells]
    upwards = [", ".join(map(_spelt, cell[1:])) for cell in cells]
    (columns, xs), (rows, ys) = pd.factorize(np.array(across)), pd.factorize(np.array(upwards))
    errors = pd.concat(panels.values())["value"]
    low, high = max(errors.min(), 1e-4), max(errors.max(), 1e-3)
    norm = LogNorm(low, high, clip=True) if high > 20 * low else Normalize()
    norm.autoscale_None(errors)
    for name, found in panels.items():
        axes, grid = chart.panels[name], np.full((len(ys), len(xs)), np.nan)
        grid[rows[found.index], columns[found.index]] = found["value"].clip(low)
        axes.pcolormesh(
            range(len(xs)), range(len(ys)), grid, norm=norm, cmap=REVERSED_MAP, rasterized=True
        )
        for axis, labels in ((axes.xaxis, xs), (axes.yaxis, ys)):
            step = ceil(len(labels) / (_MOST_TICKS - 1))
            axis.set_ticks(range(0, len(labels), step), labels[::step], parse_math=False)
        axes.set(xlabel=keys[0], ylabel=", ".join(keys[1:]))
        axes.grid(False)
        axes.set_title(name.replace(", best λ", ""), loc="left")
        chart.record(found)
    shade = ScalarMappable(norm, colormaps[REVERSED_MAP])
    bar = chart.figure.colorbar(
        shade,
        ax=list(chart.panels.values()),
        location="bottom",
        label="error, at the best λ unless one is given",
        extend="min" if errors.min() < low else "neither",
        aspect=30,
    )
    bar.ax.minorticks_off()
    bar.ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: percent(share)))
    return chart.finish()
