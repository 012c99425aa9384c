"""The problems by which the proofs replace the real one, beside it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.paper import reduced
from onebit.paper.evidence import Series
from onebit.plots.chart import Chart, lambda_axis, percent_axis, title
from onebit.plots.looks import look_of

_QUANTILES = np.linspace(0.05, 0.95, 10)


def reductions(table: pd.DataFrame) -> Chart:
    chart = Chart([["lemma", "lemma"], ["place", "gain"]], 3.6)
    _quantiles(chart, chart.panels["lemma"], table)
    _against_lambda(chart, "place", reduced.places(table))
    title(chart.panels["place"], "optimum")
    percent_axis(chart.panels["place"], "from lower to upper")
    chart.panels["place"].set_ylim(-0.05, 1.1)
    _against_lambda(chart, "gain", reduced.margin_gains(table))
    title(chart.panels["gain"], "margin")
    percent_axis(chart.panels["gain"], "upper problem's gain")
    return chart.finish(3)


def _quantiles(chart: Chart, axes: Axes, table: pd.DataFrame) -> None:
    for penalty, lam, name, *draws in reduced.samples(table):
        original = draws[0]
        x, y = (
            (np.quantile(each, _QUANTILES) - original.mean()) / original.std() for each in draws
        )
        rows = pd.DataFrame({"lambda": lam, "quantile": _QUANTILES, "original": x, "value": y})
        chart.points(axes, x, rows, look_of(penalty), markersize=1.6)
        chart.record(rows, penalty=penalty, quantity=name)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.5)
    axes.set(xlabel="real problem, in its deviations", ylabel="reduced problem")
    title(axes, "quantiles of the solutions")


def _against_lambda(chart: Chart, name: str, by_penalty: dict[str, Series]) -> None:
    axes = chart.panels[name]
    for penalty, series in by_penalty.items():
        columns = {"lambda": series.lambdas, "value": series.value, "stderr": series.stderr}
        rows = pd.DataFrame(columns)
        chart.points(axes, series.lambdas, rows, look_of(penalty), linestyle="-")
        chart.record(rows, penalty=penalty, quantity=name)
    lambda_axis(axes)
