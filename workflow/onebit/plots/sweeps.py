"""A sweep's errors against what was swept: lines along one key, or else heat maps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter

from onebit.common.arrays import Floats
from onebit.common.words import some_of, spelt
from onebit.plots.chart import Chart, error_axis, log_axis, title
from onebit.plots.limits import draw_limit, limits_for
from onebit.plots.looks import look_of
from onebit.plots.series import Curve, least
from onebit.plots.style import REVERSED_MAP, Look, percent

_MOST_LINES = 5
_MOST_MAPS = 3
_MOST_TICKS = 5
_ROOM_FOR_LIMITS = 100  # a limit that is farther below the errors does not stretch the axis
_METHODS = ("labels", "loss")  # keys that change the method, and not the data
_METHOD_STYLES: list[dict[str, Any]] = [
    {"markerfacecolor": "white", "linestyle": ":"},
    {"linestyle": "-"},
    {"fillstyle": "left", "linestyle": "--"},
    {"fillstyle": "top", "linestyle": "-."},
]
_MEANINGS = {
    "c": "share of wrong labels, c",
    "d": "features, d",
    "k": "classes, k",
    "n": "training rows, n",
    "r": "correlation of the means, r",
    "sigma": "noise, σ",
}


def sweep(curves: list[Curve]) -> Chart:
    by_penalty = defaultdict(list)
    for curve in curves:
        by_penalty[curve.penalty].append(curve)
    layout = layout_of([curve.swept for curve in curves])
    if layout.is_map:
        return _maps(by_penalty, layout.keys)
    return _lines(by_penalty, layout.keys, layout.methods)


class Layout(NamedTuple):
    """Lines run along `keys`, which move together, with one for each choice of `methods`."""

    is_map: bool
    keys: list[str]
    methods: list[str]


def layout_of(points: Sequence[Mapping[str, Any]]) -> Layout:
    def choices(*keys: str) -> int:
        return len({str([point[key] for key in keys]) for point in points})

    varied = [key for key in points[0] if choices(key) > 1] or list(points[0])[:1]
    methods = [key for key in varied if key in _METHODS]
    others = [key for key in varied if key not in _METHODS]
    if others and choices(*others) == choices(others[0]):
        return Layout(False, others, methods)
    return Layout(choices(*varied) > choices(varied[0]), varied, [])


def _shared_lambdas(curves: list[Curve]) -> list[float]:
    return sorted(set.intersection(*(set(curve.rows["lambda"]) for curve in curves)))


def _spread(lambdas: list[float], most: int) -> list[float]:
    """A few of these λ, evenly spread."""
    if len(lambdas) <= most:
        return lambdas
    places = (np.arange(most) + 0.5) * len(lambdas) / most
    return [lambdas[int(place)] for place in places]


def _across(
    curves: list[Curve], source: str | None, quantity: str, lam: float | None
) -> pd.DataFrame:
    """A row for each experiment, at this λ or else at its best one, indexed by its position."""
    found = []
    places = []
    about = []
    for place, curve in enumerate(curves):
        series = curve.series(source or curve.source(quantity), quantity)
        found.append(least(series) if lam is None else series[series["lambda"] == lam])
        if len(found[-1]):
            places.append(place)
            about.append({"experiment": curve.experiment, "penalty": curve.penalty} | curve.swept)
    rows = pd.concat(found, ignore_index=True).assign(best=lam is None)
    return pd.DataFrame(about).join(rows, how="right").set_axis(pd.Index(places, int))


def _lines(by_penalty: dict[str, list[Curve]], keys: list[str], methods: list[str]) -> Chart:
    """A panel for each penalty. Any `methods` that were swept too get a line each."""
    key, *moving_along = keys
    chart = Chart.grid(len(by_penalty), 1, 0.8 + 1.7 * len(by_penalty), sharex=True)
    for axes, curves in zip(chart.panels.values(), by_penalty.values(), strict=True):
        values = [curve.swept[key] for curve in curves]
        is_numeric = all(type(value) in (int, float) for value in values)
        x = np.array(values if is_numeric else [values.index(each) for each in values], float)
        if methods:
            errors = _methods_panel(chart, axes, curves, x, methods)
        else:
            errors = _lines_panel(chart, axes, curves, x)
        # Clean labels have a limit of their own, which is marked only if all are clean.
        marked = [at for at, curve in enumerate(curves) if curve.swept.get("labels") != "clean"]
        if key == "labels" or not marked:
            marked = list(range(len(curves)))
        least_drawn = min(map(np.min, errors), default=0)
        for weights in limits_for(curves[0].errors):
            limits = draw_limit(chart, axes, x[marked], [curves[at] for at in marked], weights)
            errors.append(limits.clip(least_drawn / _ROOM_FOR_LIMITS))
        title(axes, look_of(curves[0].penalty).label)
        error_axis(axes, np.concatenate(errors))
    # The panels share the x axis of the last.
    label = _MEANINGS.get(key, key)
    axes.set_xlabel(f"{label}, with {some_of(moving_along)}" if moving_along else label)
    if not is_numeric:
        axes.set_xticks(x, list(map(spelt, values)), rotation=30, ha="right", parse_math=False)
    elif x.min() > 0 and x.max() > 10 * x.min():
        axes.set_xscale("log")
        log_axis(axes.xaxis, 6)
    return chart.finish()


def _lines_panel(chart: Chart, axes: Axes, curves: list[Curve], x: Floats) -> list[Any]:
    """The error at a few λ in grey, and each error at its best λ. The table has all shared λ."""
    penalty = curves[0].penalty
    own = look_of(penalty)
    shared = _shared_lambdas(curves)
    shown = _spread(shared, _MOST_LINES)
    greys = dict(zip(shown, np.linspace(0.75, 0.1, len(shown)), strict=True))
    # A line is a quantity at one λ, or at the best. One without a look is only recorded.
    lines: list[tuple[str, float | None, Look | None]] = []
    for lam in shared:
        grey = None
        if lam in greys:
            grey = Look(f"{own.label}, λ = {lam:g}", str(greys[lam]), own.marker)
        lines.append(("error", lam, grey))
    for quantity in curves[0].errors:
        best = look_of(penalty, quantity)
        lines.append((quantity, None, best._replace(label=f"{best.label}, best λ")))

    errors = []
    for quantity, at, look in lines:
        theories = dict.fromkeys(filter(None, (curve.theory(quantity) for curve in curves)))
        for source in ("simulation", *theories):
            rows = _across(curves, source, quantity, at)
            rows = rows.iloc[np.argsort(x[rows.index])]
            chart.record(rows)
            if rows.empty or look is None:
                continue
            errors.append(rows["value"])
            if source == "simulation":
                # Points are joined only where no theory's line runs through them.
                linestyle = "none" if theories else "-"
                chart.points(axes, x[rows.index], rows, look, linestyle=linestyle, linewidth=0.3)
            else:
                chart.line(axes, x[rows.index], rows, look, source)
    return errors


def _methods_panel(
    chart: Chart, axes: Axes, curves: list[Curve], x: Floats, methods: list[str]
) -> list[Any]:
    """Each error at its best λ, for each method. Returns the errors that it draws."""
    places = defaultdict(list)
    for place, curve in enumerate(curves):
        places[", ".join(f"{curve.swept[key]} {key}" for key in methods)].append(place)
    errors = []
    for (method, own), style in zip(places.items(), cycle(_METHOD_STYLES)):
        chart.key(method, 0, color="0.2", marker="o", markersize=4, **style)
        # Sparsifying needs a theory, which only some methods have.
        for quantity in min((curve.errors for curve in curves), key=len):
            rows = _across([curves[place] for place in own], "simulation", quantity, None)
            rows = rows.iloc[np.argsort(x[own][rows.index])]
            look = look_of(curves[0].penalty, quantity)
            chart.points(axes, x[own][rows.index], rows, look, in_legend=False, **style)
            chart.key(
                f"{look.label}, best λ", -1, color=look.colour, marker=look.marker, linestyle="none"
            )
            chart.record(rows)
            errors.append(rows["value"])
    return errors


def _maps(by_penalty: dict[str, list[Curve]], keys: list[str]) -> Chart:
    """The first key runs across, and the combinations of the others upwards."""
    panels = _map_panels(by_penalty)
    names = list(panels)
    if len(names) == 1:
        layout = [names]
    else:
        # In a mosaic, a dot is an empty place.
        layout = [[*names, "."][first : first + 2] for first in range(0, len(names), 2)]
    chart = Chart(layout, 0.9 + 1.45 * len(layout))

    # Every penalty has the same experiments.
    curves = next(iter(by_penalty.values()))
    across = [spelt(curve.swept[keys[0]]) for curve in curves]
    upwards = [", ".join(spelt(curve.swept[key]) for key in keys[1:]) for curve in curves]
    columns, x_labels = pd.factorize(np.array(across))
    rows, y_labels = pd.factorize(np.array(upwards))

    errors = pd.concat(panels.values())["value"]
    low = max(errors.min(), 1e-4)
    high = max(errors.max(), 1e-3)
    norm = LogNorm(low, high, clip=True) if high > 20 * low else Normalize()
    norm.autoscale_None(errors)
    for name, found in panels.items():
        axes = chart.panels[name]
        grid = np.full((len(y_labels), len(x_labels)), np.nan)
        grid[rows[found.index], columns[found.index]] = found["value"].clip(low)
        x = range(len(x_labels))
        y = range(len(y_labels))
        axes.pcolormesh(x, y, grid, norm=norm, cmap=REVERSED_MAP, rasterized=True)
        _few_ticks(axes.xaxis, x_labels)
        _few_ticks(axes.yaxis, y_labels)
        axes.set(xlabel=keys[0], ylabel=", ".join(keys[1:]))
        axes.grid(False)
        title(axes, name)
        chart.record(found)
    bar = chart.figure.colorbar(
        ScalarMappable(norm, colormaps[REVERSED_MAP]),
        ax=list(chart.panels.values()),
        location="bottom",
        label="error, at the best λ unless one is given",
        extend="min" if errors.min() < low else "neither",
        aspect=30,
    )
    bar.ax.minorticks_off()
    bar.ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: percent(share)))
    return chart.finish()


def _map_panels(by_penalty: dict[str, list[Curve]]) -> dict[str, pd.DataFrame]:
    """By their titles: each error at its best λ, and the whole weights' error at a few λ."""
    panels = {}
    for penalty, curves in by_penalty.items():
        label = look_of(penalty).label
        panels[label] = _across(curves, None, "error", None)
        for lam in _spread(_shared_lambdas(curves), _MOST_MAPS):
            panels[f"{label}, λ = {lam:g}"] = _across(curves, None, "error", lam)
        for quantity in curves[0].errors[1:]:
            panels[look_of(penalty, quantity).label] = _across(curves, None, quantity, None)
    return panels


def _few_ticks(axis: Any, labels: Any) -> None:
    step = ceil(len(labels) / (_MOST_TICKS - 1))
    axis.set_ticks(range(0, len(labels), step), labels[::step], parse_math=False)
