"""What compression costs, over corruption and d/n."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm, Normalize
from numpy.typing import NDArray

from onebit.datasets.mixture import Mixture
from onebit.plots.chart import Chart, log_axis, title
from onebit.plots.style import MAP, REVERSED_MAP, percent


def maps(arrays: Mapping[str, NDArray], mixture: Mixture) -> Chart:
    """A star marks the experiment's own mixture. A map with no value in reach is left out."""
    x = arrays["d_over_n"]
    y = arrays["c"]
    target = percent(float(arrays["target_error"]))
    extra = 100 * (arrays["one_bit_error"] - arrays["ridge_error"])
    panels = [
        ("Error that one bit adds to ridge's", "points", extra, REVERSED_MAP),
        ("Margin that one bit keeps", "share of ridge's", arrays["margin_ratio"], MAP),
        (f"Sparsity at {target} error", "times fewer weights", arrays["sparsification"], MAP),
    ]
    panels = [panel for panel in panels if np.isfinite(panel[2]).any()] or panels[:1]
    chart = Chart.grid(len(panels), 1, 0.6 + 1.3 * len(panels), sharex=True)
    star: dict[str, Any] = {
        "marker": "*",
        "markersize": 8,
        "color": "white",
        "markeredgecolor": "black",
    }
    for axes, (name, unit, values, colours) in zip(chart.panels.values(), panels, strict=True):
        log = values is arrays["sparsification"]
        axes.set(xscale="log", ylabel="wrong labels, c")
        axes.grid(False)
        title(axes, name)
        low, high = _colour_range(values)
        norm = LogNorm(low, high) if log else Normalize(low, high)
        mesh = axes.pcolormesh(x, y, values, norm=norm, cmap=colours, rasterized=True)
        bar = chart.figure.colorbar(mesh, label=unit, aspect=12, extend="both")
        if log:
            log_axis(bar.ax.yaxis, 5)
        axes.plot(mixture.d / mixture.n, mixture.c, clip_on=False, **star)
        axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    axes.set_xlabel("features over training rows, d/n")
    log_axis(axes.xaxis, 6)
    chart.key("this experiment", 0, linestyle="none", **star)
    cells = {name: values.ravel() for name, values in arrays.items() if values.ndim == 2}
    chart.record(pd.DataFrame({"c": np.repeat(y, len(x)), "d_over_n": np.tile(x, len(y))} | cells))
    return chart.finish()


def _colour_range(values: NDArray) -> tuple[float | None, float | None]:
    """The cells at the edges are the noisiest, so the extreme tenths do not set the scale."""
    known = values[np.isfinite(values)]
    if not len(known):
        return None, None
    low, high = np.quantile(known, [0.1, 0.9])
    return (low, high) if low < high else (None, None)
