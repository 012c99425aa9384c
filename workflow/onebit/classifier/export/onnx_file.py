"""A model as an ONNX graph, which unpacks its weights once as it is loaded."""

import json
from typing import Any

import numpy as np

from onebit import __version__
from onebit.classifier.model import Model
from onebit.classifier.packing import DIGITS, place_values, unpack_scales
from onebit.classifier.random_features import random_layer
from onebit.errors import OnebitError

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise OnebitError(
        'ONNX export needs the package onnx. In a clone of onebit, run: pip install ".[onnx]"'
    ) from error

_ABOUT = (
    "X has the features that the metadata names, in that order and in their own units. A feature "
    "COLUMN=VALUE is 1 if that column holds that category, and otherwise 0; an empty VALUE stands "
    "for a gap. label is an index into the metadata's classes, or -1 for a row with no answer."
)


class _Graph:
    def __init__(self, dtype: np.dtype) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.dtype = dtype

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. An input is another node's name, or else a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def real(self, value: Any) -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(self.dtype))

    def unpacked(self, packed: np.ndarray, count: int, levels: int) -> str:
        if not levels:
            return self.real(packed)
        base, _ = DIGITS[levels]
        whole = self("Cast", packed[:, None], to=TensorProto.INT32)
        digits = self("Mod", self("Div", whole, place_values(levels)), np.int32(base))
        digits = self("Slice", self("Reshape", digits, [-1]), [0], [count])
        return self("Sub", self.real(digits), self.real((levels - 1) / 2))

    def scattered(self, values: str, indices: np.ndarray, size: int) -> str:
        """Zeros, but for these values."""
        zeros = self.real(self("ConstantOfShape", [size]))
        return self("ScatterElements", zeros, self("Cast", indices, to=TensorProto.INT64), values)

    def has_non_finite(self, rows: str) -> str:
        """For each row. NaN and infinity both give NaN when multiplied by zero."""
        zeros = self("Mul", rows, self.real(0.0))
        return self("IsNaN", self("ReduceSum", zeros, [1], keepdims=0))


def onnx_file(model: Model) -> bytes:
    graph = _Graph(model.score_type)
    k = len(model.classes_)
    W = _weights(graph, model)
    inputs = _inputs(graph, model)
    if model.hidden:
        x = _random_features(graph, model, inputs)
    else:
        # An input with no weight must not count, whatever it holds.
        zero = graph.real(0.0)
        largest = graph("ReduceMax", graph("Abs", W), axes=[1], keepdims=0)
        inputs = graph("Where", graph("Greater", largest, zero), inputs, zero)
        x = inputs
    stored = graph("Add", graph("MatMul", x, W), graph.real(model.parts["bias"]))
    scores = graph("Pad", stored, [0, k - model.shape[1], 0, 0])
    unanswered = graph("Or", graph.has_non_finite(inputs), graph.has_non_finite(scores))
    graph("Where", unanswered, -1, graph("ArgMax", scores, axis=1, keepdims=0), output="label")
    graph("Cast", graph("Softmax", scores, axis=1), to=TensorProto.FLOAT, output="probabilities")

    input_type = helper.np_dtype_to_tensor_dtype(model.input_type)
    given = [helper.make_tensor_value_info("X", input_type, ["rows", model.feature_count])]
    outputs = [
        helper.make_tensor_value_info("label", TensorProto.INT64, ["rows"]),
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["rows", k]),
    ]
    built = helper.make_model(
        helper.make_graph(graph.nodes, "onebit", given, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
        producer_name="onebit",
        producer_version=__version__,
        doc_string=_about(model),
    )
    names = {
        "classes": model.classes_.tolist(),
    }
    if not model.is_wide:
        names["features"] = model.features
    helper.set_model_props(
        built, {key: json.dumps(each, default=str) for key, each in names.items()}
    )
    return built.SerializeToString()


def _inputs(graph: _Graph, model: Model) -> str:
    """The used features with their gaps filled, and the used indicators of gaps."""
    tables = model.tables
    x = graph.real("X")
    if "fill" in tables:
        gaps = graph("IsNaN", x)
        fill = graph.scattered(graph.real(tables["fill"]), tables["filled"], model.feature_count)
        x = graph("Where", gaps, fill, x)
        if "flagged" in tables:
            indicators = graph("Gather", gaps, tables["flagged"].astype(np.int32), axis=1)
            x = graph("Concat", x, graph.real(indicators), axis=1)
    if "used" in tables or model.takes_sparse_rows:
        x = graph("Gather", x, model.used.astype(np.int32), axis=1)
    return x


def _random_features(graph: _Graph, model: Model, inputs: str) -> str:
    tables = model.tables
    signs, shift = random_layer(int(tables["seed"]), len(model.used), model.hidden)
    # The unpacked signs are ±1/2, so the scale is doubled.
    R = graph("Reshape", graph.unpacked(np.packbits(signs > 0), signs.size, 2), signs.shape)
    centred = graph("Sub", inputs, graph.real(tables["input_offset"]))
    z = graph("Mul", centred, graph.real(2 * tables["input_scale"]))
    return graph("Relu", graph("Add", graph("MatMul", z, R), graph.real(shift)))


def _weights(graph: _Graph, model: Model) -> str:
    tables = model.tables
    rows, columns = model.shape
    if "indices" in tables:
        values = graph.unpacked(tables["values"], len(tables["indices"]), model.levels)
        places = model.places.astype(np.min_scalar_type(rows * columns))
        W = graph.scattered(values, places, rows * columns)
    else:
        W = graph.unpacked(tables["values"], rows * columns, model.levels)
    W = graph("Reshape", W, [rows, columns])
    if "feature_scale" in tables:
        W = graph("Mul", W, graph.real(unpack_scales(tables["feature_scale"])[:, None]))
    if "class_scale" in tables:
        W = graph("Mul", W, graph.real(unpack_scales(tables["class_scale"])))
    return W


def _about(model: Model) -> str:
    sentences = [_ABOUT]
    if not model.fills_gaps:
        sentences.append("A row has none if a feature that the model needs is NaN.")
    else:
        sentences.append("NaN is a missing number.")
    if not model.is_wide and "%" in model.encoding.units.values():
        sentences.append("A percentage is given as a share: 0.15 for 15%.")
    if model.kind != "compact":
        sentences.append("The probabilities are not calibrated.")
    return " ".join(sentences)
