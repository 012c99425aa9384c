"""A declared quantity or compression is measured, and routed by what it declares."""

import numpy as np
import pytest

from declarations import declared
from onebit.compression import Compression, OneBit, usual_compressions
from onebit.datasets.gaussians import Gaussians
from onebit.errors import InputError
from onebit.metrics.curves import predicted
from onebit.metrics.evaluation import on_mixture, on_test_set
from onebit.metrics.quantities import Quantity, class_table_entry, meanings
from onebit.theory import predict

MIXTURE = {"d": 20, "n": 40, "k": 3, "r": 0.5, "c": 0.1, "sigma": 2, "penalty": "l2"}
IDENTITY = np.eye(3)[None]
# One of the four rows of class 0 is wrong, and one of the two of class 1. Class 2 has none.
X = np.eye(3)[[0, 0, 0, 1, 1, 2]]
LABELS = np.array([0, 0, 0, 0, 1, 1])


class WorstClassError(Quantity):
    """The error on the worst class."""

    name = "error_balanced_worst"
    label = "worst class's error"
    is_share = True

    def measure(self, trial):
        return np.nanmax(trial.class_errors, axis=1)


class HalfPrecision(Compression):
    """After rounding the weights to 16-bit floats."""

    name = "float16"
    label = "16 bits"

    def compress(self, W, predicted_share):
        return W.astype(np.float16).astype(float)


def quantity_named(name, measure=lambda trial: np.ones(len(trial.weights))):
    return type("StandIn", (Quantity,), {"name": name, "measure": staticmethod(measure)})


def on_rows(compressions=()):
    measured = on_test_set(IDENTITY, X, LABELS, np.zeros(3), compressions)
    return {name: values.item() for name, values in measured.items()}


def test_the_errors_on_a_test_set_leave_out_a_class_without_rows():
    expected = {
        "error": 2 / 6,
        "error_balanced": (1 / 4 + 1 / 2) / 2,
        "error_class_0": 1 / 4,
        "error_class_1": 1 / 2,
        "error_class_2": np.nan,
    }
    assert on_rows() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "general",
    [{"sigma": (1.0, 2.0, 1.0)}, {"priors": np.array([0.5, 0.3, 0.2])}, {"roots": IDENTITY}],
)
def test_only_equal_isotropic_classes_have_a_margin(general):
    assert "margin" in on_mixture(IDENTITY, Gaussians(np.eye(3)), ())
    assert "margin" not in on_mixture(IDENTITY, Gaussians(np.eye(3), **general), ())


def test_a_new_quantity_is_measured_in_simulation_and_by_the_theories_that_draw():
    with declared(WorstClassError):
        assert on_rows()["error_balanced_worst"] == 1 / 2
        for theory in ("finite_size", "moment"):
            row = predict(**MIXTURE, lambdas=[10], theory=theory).iloc[0]
            assert row["error"] < row["error_balanced_worst"] < 3 * row["error"]
            assert row["error_balanced_worst_stderr"] > 0
    assert "error_balanced_worst" not in on_rows()


def test_only_what_declares_it_goes_to_the_table_of_classes():
    with declared(WorstClassError, quantity_named("error_class_gap")):
        assert class_table_entry("error_balanced") == ("balanced_error", None)
        assert class_table_entry("error_class_0") == ("class_error", 0)
        assert class_table_entry("error_class_12") == ("class_error", 12)
        for name in ("error", "error_balanced_worst", "error_class_gap", "error_bits_2"):
            assert class_table_entry(name) is None


def test_the_reference_has_every_quantity_of_the_curves():
    with declared(WorstClassError, HalfPrecision):
        compressions = usual_compressions("l1", extra=["one_bit", "float16"])
        measured = on_mixture(IDENTITY, Gaussians(np.eye(3)), compressions, by_class=False)
        found = meanings()
    assert set(found) == {*measured, "error_bits_…", "typical_margin"}
    assert found["error_balanced_worst"] == "the error on the worst class"
    assert found["error_float16"] == "after rounding the weights to 16-bit floats"
    assert all(found.values())


def test_a_quantity_may_end_in_stderr():
    with declared(quantity_named("weight_stderr")):
        columns = dict(predict(**MIXTURE, lambdas=[10], theory="finite_size"))
    points = {point["quantity"]: point for point in predicted("finite_size", columns)}
    assert set(points) == {"error", "margin", "weight_stderr"}
    assert points["weight_stderr"]["value"] == 1


def test_a_name_that_is_taken_is_refused():
    with declared(quantity_named("error_stderr")), pytest.raises(InputError, match="error_stderr"):
        predict(**MIXTURE, lambdas=[10], theory="finite_size")
    with declared(quantity_named("error_one_bit")), pytest.raises(InputError, match="one_bit"):
        on_rows([OneBit()])


def test_a_quantity_must_have_a_value_for_each_lambda():
    single = quantity_named("largest", lambda trial: trial.weights.max())
    with declared(single), pytest.raises(InputError, match=r"largest must have shape \(1,\)"):
        on_rows()
