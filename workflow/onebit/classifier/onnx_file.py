"""A model as an ONNX graph, which unpacks its weights once as it is loaded."""

import json
from typing import Any

import numpy as np

from onebit import __version__
from onebit.classifier.model import Model
from onebit.classifier.packing import DIGITS, lengthen, place_values
from onebit.classifier.random_features import random_layer
from onebit.errors import OnebitError

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise OnebitError("ONNX export needs the package onnx: pip install onnx") from error

_ABOUT = (
    "X has the features that the metadata names, in that order and in their own units. A feature "
    "COLUMN=VALUE is 1 if that column holds that category, and otherwise 0; an empty VALUE stands "
    "for a gap. label is an index into the metadata's classes."
)


class _Graph:
    def __init__(self, dtype: np.dtype) -> None:
        self.nodes, self.constants, self.dtype = list[Any](), list[Any](), dtype

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. An input is another node's name, or else a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(
            numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}")
        )
        return self.constants[-1].name

    def real(self, value: Any) -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(self.dtype))

    def unpacked(self, packed: np.ndarray, count: int, levels: int) -> str:
        if not levels:
            return self.real(packed)
        digits = self(
            "Div", self("Cast", packed[:, None], to=TensorProto.INT32), place_values(levels)
        )
        digits = self("Reshape", self("Mod", digits, np.int32(DIGITS[levels][0])), [-1])
        return self(
            "Sub", self.real(self("Slice", digits, [0], [count])), self.real((levels - 1) / 2)
        )


def onnx_file(model: Model) -> bytes:
    parts, (rows, columns), k = model.parts, model.shape, len(model.classes_)
    graph = _Graph(parts["bias"].dtype)
    x = graph.real("X")
    if model.encoding.fill is not None:
        x = graph(
            "Where", graph("IsNaN", x), graph.real(np.array(model.encoding.fill, np.float32)), x
        )
    if "used" in parts:
        x = graph("Gather", x, model.used.astype(np.int32), axis=1)
    if model.hidden:
        signs, shift = random_layer(int(parts["seed"]), len(model.used), model.hidden)
        R = graph("Reshape", graph.unpacked(np.packbits(signs > 0), signs.size, 2), signs.shape)
        z = graph("Mul", graph("Sub", x, parts["input_offset"]), 2 * parts["input_scale"])
        x = graph("Relu", graph("Add", graph("MatMul", z, R), shift))

    count = len(parts["indices"]) if "indices" in parts else rows * columns
    W = graph.unpacked(parts["values"], count, int(parts["levels"]))
    if "indices" in parts:
        zeros = graph.real(graph("ConstantOfShape", [rows * columns]))
        W = graph(
            "ScatterElements", zeros, graph("Cast", parts["indices"], to=TensorProto.INT64), W
        )
    W = graph("Reshape", W, [rows, columns])
    for name, shape in {"feature_scale": (-1, 1), "class_scale": (-1,)}.items():
        if name in parts:
            W = graph("Mul", W, graph.real(lengthen(parts[name]).reshape(shape)))
    scores = graph(
        "Pad", graph("Add", graph("MatMul", x, W), parts["bias"]), [0, k - columns, 0, 0]
    )
    graph("ArgMax", scores, axis=1, keepdims=0, output="label")
    graph("Cast", graph("Softmax", scores, axis=1), to=TensorProto.FLOAT, output="probabilities")

    value = helper.make_tensor_value_info
    inputs = [value("X", TensorProto.FLOAT, ["rows", len(model.features)])]
    outputs = [
        value("label", TensorProto.INT64, ["rows"]),
        value("probabilities", TensorProto.FLOAT, ["rows", k]),
    ]
    about = _ABOUT + (
        " No feature may be NaN." if model.encoding.fill is None else " NaN is a missing number."
    )
    built = helper.make_model(
        helper.make_graph(graph.nodes, "onebit", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
        producer_name="onebit",
        producer_version=__version__,
        doc_string=about
        + (" The probabilities are not calibrated." * (parts["kind"] != "compact").item()),
    )
    names = {"classes": model.classes_.tolist(), "features": model.features}
    helper.set_model_props(
        built, {key: json.dumps(each, default=str) for key, each in names.items()}
    )
    return built.SerializeToString()
