"""What compression costs, over corruption and d/n."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from numpy.typing import NDArray

from onebit.datasets.parameters import Mixture
from onebit.plots.style import canvas, finish, set_title


def maps(arrays: Mapping[str, NDArray], mixture: Mixture) -> Figure:
    """A star marks the experiment's own mixture."""
    figure, axes = canvas(1, 3, height=2.5)
    extra = 100 * (arrays["one_bit_error"] - arrays["ridge_error"])
    target = f"{100 * float(arrays['target_error']):g}%"
    panels = [
        ("Cost of one bit, in error", "points above ridge's error", extra, False),
        (
            "Cost of one bit, in margin",
            "share of ridge's margin kept",
            arrays["margin_ratio"],
            False,
        ),
        (f"Sparsity at {target} error", "d over non-zero weights", arrays["sparsification"], True),
    ]
    for each, (title, unit, values, log) in zip(axes.flat, panels, strict=True):
        each.set(xscale="log", xlabel="d / n", ylabel="corruption c", facecolor="0.85")
        each.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        each.grid(False)
        set_title(each, title)
        if np.isfinite(values).any():
            mesh = each.pcolormesh(
                arrays["d_over_n"],
                arrays["c"],
                values,
                norm=LogNorm() if log else None,
                cmap="cividis",
                rasterized=True,
            )
            figure.colorbar(mesh, label=unit)
        star = {"marker": "*", "markersize": 9, "color": "white", "markeredgecolor": "black"}
        label = "this experiment (grey: out of reach)"
        each.plot(mixture.d / mixture.n, mixture.c, linestyle="none", label=label, **star)
        each.set(xlim=arrays["d_over_n"][[0, -1]], ylim=arrays["c"][[0, -1]])
    return finish(figure)
