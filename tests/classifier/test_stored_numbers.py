"""Scales, layouts and exports, on numbers for which the right answer is known without training."""

import numpy as np
import pytest

from exports import in_c, in_onnx
from onebit.classifier.export.c_header import c_header
from onebit.classifier.export.onnx_file import onnx_file
from onebit.classifier.model import Model
from onebit.classifier.packing import BFLOAT16, FLOAT8, pack_scales, unpack_scales


def model_of(**arrays):
    """Of two features and three classes, with no biases."""
    described = {
        "format_version": 3,
        "classes": ["a", "b", "c"],
        "features": ["0", "1"],
        "bias": np.zeros(3, np.float32),
    }
    return Model({name: np.asarray(array) for name, array in (described | arrays).items()})


def exported_answers(model, X, folder):
    (folder / "m.h").write_text(c_header(model, "m"))
    from_c = in_c(folder / "m.h", X, model.classes_)
    from_onnx, _ = in_onnx(onnx_file(model), X)
    return from_c.tolist(), from_onnx.tolist()


@pytest.mark.parametrize(("dtype", "mantissa_bits"), [(BFLOAT16, 7), (FLOAT8, 2)])
def test_a_scale_is_rounded_to_the_nearest_that_can_be_stored(dtype, mantissa_bits):
    scales = np.float32(2 ** np.random.default_rng(0).uniform(-62, 0, 1000)).astype(float)
    spacing = 2 ** (np.floor(np.log2(scales)) - mantissa_bits)
    nearest = np.floor(scales / spacing + 0.5) * spacing
    assert np.array_equal(unpack_scales(pack_scales(scales, dtype)), nearest)


def test_an_exact_tie_goes_to_the_first_class_everywhere(tmp_path):
    model = model_of(kind="dense", weights=np.float32([[1, 1, 0], [0, 1, 1]]))
    X = np.array([[0.0, 0], [1, 0], [0, 1], [-1, -1]])
    expected = [0, 0, 1, 0]
    assert model.scores(X).argmax(axis=1).tolist() == expected
    assert exported_answers(model, X, tmp_path) == (expected, expected)


def test_finite_features_whose_scores_overflow_get_no_answer(tmp_path):
    model = model_of(kind="dense", weights=np.float32([[0, 100, 200], [1, 0, 0]]))
    X = np.array([[1e30, 0], [1e38, 0], [-1e38, 0]])
    expected = [2, -1, -1]
    assert exported_answers(model, X, tmp_path) == (expected, expected)


def test_sparse_weights_of_gaps_belong_to_their_indicators():
    model = model_of(
        kind="sparse",
        indices=np.uint8([0, 4]),
        values=np.float32([2, 3]),
        gap_indices=np.uint8([2]),
        gap_values=np.float32([7]),
        flagged=np.uint8([1]),
        filled=np.uint8([0, 1]),
        fill=np.float32([0, 10]),
    )
    X = np.array([[1, 1], [1, np.nan]])
    assert model.scores(X).tolist() == [[2, 3, 0], [2, 30, 7]]
