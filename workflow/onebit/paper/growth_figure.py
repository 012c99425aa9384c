"""How simulation approaches the theorems as n grows, under both samplings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from onebit.paper import growth
from onebit.paper.evidence import PENALTIES, Evidence, Untested
from onebit.paper.experiments import BALANCED, GROWTH
from onebit.paper.growth import TYPICAL
from onebit.paper.intervals import Estimates
from onebit.plots.chart import Chart, percent_axis, title
from onebit.plots.looks import look_of
from onebit.plots.series import Curve

_SAMPLINGS = {BALANCED: "exact counts", "": "independent labels"}
_BOUND: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.7}
_MEAN_ERROR: dict[str, Any] = {"markerfacecolor": "white"}


def as_n_grows(curves: list[Curve]) -> Chart:
    rows = [
        curve.rows.assign(experiment=curve.experiment, penalty=curve.penalty) for curve in curves
    ]
    evidence = Evidence(pd.concat(rows, ignore_index=True))
    chart = Chart.grid(3, 2, 5, sharex=True)
    for row in range(3):
        chart.panels[row, 1].sharey(chart.panels[row, 0])
        chart.panels[row, 1].tick_params(labelleft=False)
    for column, (suffix, sampling) in enumerate(_SAMPLINGS.items()):
        best, errors, ratios = (chart.panels[row, column] for row in range(3))
        for penalty in PENALTIES:
            _best_margins(chart, best, evidence, suffix, penalty)
            _at_large_lambdas(chart, errors, ratios, evidence, suffix, penalty)
        best.plot(list(GROWTH), list(map(growth.bound, GROWTH.values())), **_BOUND)
        ratios.axhspan(0.85, 1.15, color="0.92", linewidth=0, zorder=0)
        ratios.set_ylim(0, 1.2)
        ratios.axhline(1, **_BOUND)
        ratios.set(xscale="log", xlabel="training rows, n")
        ratios.set_xticks(list(GROWTH), list(map(str, GROWTH)))
        ratios.minorticks_off()
        title(best, sampling)
        title(errors, sampling)
        title(ratios, sampling)
    chart.panels[0, 0].set_ylabel("typical margin")
    percent_axis(chart.panels[1, 0], "distance from the\npredicted error")
    percent_axis(chart.panels[2, 0], "margin, as a share\nof the prediction")
    chart.key("the paper's limit", 1, **_BOUND)
    chart.key("open: of the mean error", 1, color="0.2", marker="o", linestyle="", **_MEAN_ERROR)
    return chart.finish()


def _best_margins(chart: Chart, axes: Axes, evidence: Evidence, suffix: str, penalty: str) -> None:
    """Ridge at its largest λ, and the others at their best."""
    found = []
    for name in GROWTH.values():
        margins = evidence.series(name + suffix, penalty, TYPICAL)
        found.append(margins.singly()[-1 if penalty == "l2" else margins.value.argmax()])
    _draw(chart, axes, list(GROWTH), found, (suffix, penalty, TYPICAL), linestyle="-")


def _at_large_lambdas(
    chart: Chart, errors: Axes, ratios: Axes, evidence: Evidence, suffix: str, penalty: str
) -> None:
    """A size whose grid has too few large λ is left out."""
    sizes = [
        n for n, name in GROWTH.items() if _has_large_lambdas(evidence, name + suffix, penalty)
    ]
    names = [GROWTH[n] + suffix for n in sizes]
    distances = [growth.distance(evidence, name, penalty) for name in names]
    _draw(chart, errors, sizes, distances, (suffix, penalty, "distance"), linestyle="-")
    for quantity, style in ("error", _MEAN_ERROR), (TYPICAL, {"linestyle": "-"}):
        farthest = []
        for name in names:
            shares = growth.margin_ratios(evidence, name, penalty, quantity)
            farthest.append(shares.singly()[np.abs(shares.value - 1).argmax()])
        about = (suffix, penalty, f"{quantity}_ratio")
        _draw(chart, ratios, sizes, farthest, about, in_legend=False, **style)


def _has_large_lambdas(evidence: Evidence, experiment: str, penalty: str) -> bool:
    try:
        evidence.large_lambdas(experiment, penalty)
    except Untested:
        return False
    return True


def _draw(
    chart: Chart,
    axes: Axes,
    sizes: Sequence[int],
    found: Sequence[Estimates],
    about: tuple[str, str, str],
    **style: Any,
) -> None:
    """`about` has the sampling's suffix, the penalty, and the quantity's name in the table."""
    suffix, penalty, quantity = about
    rows = pd.DataFrame(
        {
            "experiment": [GROWTH[n] + suffix for n in sizes],
            "n": sizes,
            "value": [each.value[0] for each in found],
            "stderr": [each.stderr[0] for each in found],
        }
    )
    chart.points(axes, sizes, rows, look_of(penalty), **style)
    chart.record(rows, penalty=penalty, quantity=quantity)
