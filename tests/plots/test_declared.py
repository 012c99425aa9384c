"""Figures follow what is declared."""

from io import BytesIO

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.markers import MarkerStyle

from declarations import declared
from onebit.compression import COMPRESSIONS, Compression
from onebit.datasets.mixture import Mixture
from onebit.metrics.quantities import Quantity
from onebit.paper.figures import DRAWINGS
from onebit.plots.chart import Curve
from onebit.plots.curves import everything
from onebit.plots.looks import look_of
from onebit.plots.maps import maps
from onebit.plots.style import RC
from onebit.plots.sweeps import sweep
from onebit.solvers.penalties import PENALTIES, Ridge

LAMBDAS = [1.0, 10.0, 100.0]
PUBLISHED = pd.DataFrame(columns=["lambda", "source", "quantity", "value"])


class Halved(Compression):
    name = "halved"
    label = "cut in half"

    def compress(self, W, predicted_share):
        return W / 2


class Worst(Quantity):
    name = "worst"
    label = "worst class"
    is_share = True

    def measure(self, trial):
        return trial.class_errors.max(axis=1)


@pytest.fixture(autouse=True)
def style():
    with matplotlib.style.context([RC, {"figure.figsize": (3.4, 3.4)}]):
        yield


def new_penalties(count):
    return [
        type("StandIn", (Ridge,), {"name": f"new{number}", "label": f"New {number}"})
        for number in range(count)
    ]


def curve(penalty, quantities, experiment="mine", **swept):
    rows = [
        {"lambda": lam, "source": "simulation", "quantity": quantity, "value": 0.1 * (place + 1)}
        for place, quantity in enumerate(quantities)
        for lam in LAMBDAS
    ]
    return Curve(experiment, penalty, pd.DataFrame(rows).assign(stderr=0.01), PUBLISHED, swept)


def legend(chart):
    return [text.get_text() for text in chart.figure.legends[0].get_texts()]


def titles(chart):
    return [axes.get_title("left")[4:] for axes in chart.panels.values()]


def test_every_classifier_has_its_own_label_colour_and_marker():
    with declared(*new_penalties(12), Halved):
        errors = ["error", *(each.error_name for each in COMPRESSIONS.values())]
        looks = [look_of(penalty, error) for penalty in PENALTIES for error in errors]
        assert look_of("new1", "error_halved").label == "New 1, cut in half"
    for feature in zip(*looks, strict=True):
        assert len(set(feature)) == len(looks)
    assert all(len(MarkerStyle(look.marker).get_path()) for look in looks)


def test_the_curves_figure_draws_a_new_penalty_compression_and_quantity():
    quantities = ["error", "error_halved", "margin", "worst", "error_balanced"]
    with declared(*new_penalties(2), Halved, Worst):
        chart = everything([curve("new0", quantities), curve("new1", quantities[:1])])
    chart.figure.savefig(BytesIO(), format="png", dpi=50)
    assert legend(chart) == ["New 0", "New 0, cut in half", "New 1"]
    assert titles(chart) == ["New 0: error", "margin", "New 0: worst class", "New 1: error"]
    assert set(chart.data["quantity"]) == set(quantities) - {"error_balanced"}
    assert chart.panels["worst 0"].lines[0].get_ydata() == pytest.approx([0.4] * 3)
    assert chart.panels["worst 0"].yaxis.get_major_formatter()(0.4) == "40%"


def test_weights_that_nothing_sparsified_are_not_drawn_twice():
    chart = everything([curve("l1", ["error", "error_sparsified", "nonzero_share", "margin"])])
    assert legend(chart) == ["ℓ₁"]
    assert titles(chart) == ["ℓ₁: error", "non-zero weights"]


def test_both_kinds_of_sweep_draw_a_new_compression():
    quantities = ["error", "error_halved"]
    with declared(Halved):
        lines = sweep([curve("l2", quantities, c=c) for c in (0.1, 0.2)])
        mapped = sweep([curve("l2", quantities, c=c, n=n) for c in (0.1, 0.2) for n in (10, 20)])
    assert "ridge, cut in half, best λ" in legend(lines)
    assert "ridge, cut in half" in titles(mapped)


def test_keys_that_move_together_are_drawn_along_the_first():
    chart = sweep([curve("l2", ["error"], n=n, d=2 * n) for n in (10, 20, 40)])
    (axes,) = chart.panels.values()
    assert axes.get_xlabel() == "training rows, n, with d"
    assert axes.lines[0].get_xdata().tolist() == [10, 20, 40]


def test_a_few_wild_cells_do_not_set_a_maps_colours():
    smooth = np.linspace(1, 2, 81).reshape(9, 9)
    wild = smooth.copy()
    wild[-1, :3] = 50
    arrays = {"c": np.linspace(0, 0.7, 9), "d_over_n": np.geomspace(0.1, 10, 9)}
    arrays |= {"ridge_error": smooth / 100, "one_bit_error": wild / 50, "margin_ratio": wild}
    arrays |= {"sparsification": wild, "target_error": np.array(0.01)}
    chart = maps(arrays, Mixture(10, 10, 2))
    for axes in chart.panels.values():
        assert 1.7 < axes.collections[0].norm.vmax < 2.1


def test_the_papers_figures_keep_to_the_papers_compressions():
    quantities = ["error", "error_one_bit", "error_halved", "boundary_share"]
    with declared(Halved):
        chart = DRAWINGS["figure5"]([curve(name, quantities, "mnist") for name in ("linf", "l2")])
    assert legend(chart) == ["ℓ∞", "ℓ∞, one bit", "ridge"]


def test_bars_reach_one_standard_error_each_way():
    chart = everything([curve("l2", ["error"])])
    bars = np.array(chart.panels["error 0"].collections[0].get_segments())
    assert bars[:, :, 1] == pytest.approx(np.array([[0.09, 0.11]] * 3))
