"""Our own main figure: recovered labels bring the paper's three classifiers near the limits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.paper.experiments import BALANCED, CLASSIFIERS, NOISIER, RECOVERED
from onebit.plots.chart import Chart, error_axis, lambda_axis, percent_axis, title
from onebit.plots.limits import draw_limit
from onebit.plots.looks import look_of
from onebit.plots.series import Curve, least

Curves = dict[tuple[str, str], Curve]

_TITLES = {"l2": "ridge", "linf": "signs of ℓ∞", "l1": "sparse, by ℓ₁"}
_LABELS: dict[str, dict[str, Any]] = {
    "": {"markerfacecolor": "white", "linestyle": ":"},
    RECOVERED: {"linestyle": "-"},
}
_MNIST_LAMBDAS = (5, 3e4)


def recovery(curves: list[Curve]) -> Chart:
    by_name = {(curve.experiment.removesuffix(BALANCED), curve.penalty): curve for curve in curves}
    chart = Chart([["l2", "linf"], ["l1", "mnist"]], 3.9)
    errors = []
    for penalty in CLASSIFIERS:
        errors += _against_noise(chart, chart.panels[penalty], by_name, penalty)
    for penalty in CLASSIFIERS:
        axes = chart.panels[penalty]
        error_axis(axes, np.concatenate(errors), "" if penalty == "linf" else "error at the best λ")
    _on_mnist(chart, chart.panels["mnist"], by_name)
    grey = {"color": "0.2", "marker": "o", "markersize": 4}
    chart.key("given labels", 0, **grey, **_LABELS[""])
    chart.key("recovered labels", 0, **grey, **_LABELS[RECOVERED])
    return chart.finish()


def _against_noise(chart: Chart, axes: Axes, curves: Curves, penalty: str) -> list[Any]:
    """Returns the errors that it draws."""
    quantity = CLASSIFIERS[penalty]
    look = look_of(penalty, quantity)
    sigmas = np.array([mixture.common_sigma for mixture in NOISIER.values()])
    drawn: list[Any] = []
    for suffix, style in _LABELS.items():
        names = [name + suffix for name in NOISIER]
        best = pd.concat(
            least(curves[name, penalty].series("simulation", quantity)) for name in names
        )
        best = best.assign(experiment=names, penalty=penalty, sigma=sigmas)
        chart.points(axes, sigmas, best, look, in_legend=False, markersize=3.5, **style)
        chart.record(best)
        drawn.append(best["value"])
    given = [curves[name, penalty] for name in NOISIER]
    drawn.append(draw_limit(chart, axes, sigmas, given, "one_bit" if penalty == "linf" else "any"))
    axes.set(xlabel="noise, σ", xticks=sigmas)
    title(axes, _TITLES[penalty])
    return drawn


def _on_mnist(chart: Chart, axes: Axes, curves: Curves) -> None:
    for penalty in ("l2", "linf"):
        quantity = CLASSIFIERS[penalty]
        for suffix, style in _LABELS.items():
            curve = curves["mnist" + suffix, penalty]
            rows = curve.series("simulation", quantity)
            rows = rows[rows["lambda"].between(*_MNIST_LAMBDAS)]
            look = look_of(penalty, quantity)
            chart.points(axes, rows["lambda"], rows, look, in_legend=False, markersize=2, **style)
            chart.record(rows, experiment=curve.experiment, penalty=penalty)
    lambda_axis(axes, _MNIST_LAMBDAS)
    percent_axis(axes, "")
    axes.set_ylim(0, 0.3)
    title(axes, "MNIST, c = 0.4")
