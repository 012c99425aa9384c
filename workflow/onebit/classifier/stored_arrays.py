"""The arrays that store a trained model, as docs/model-format.md lays them out, and their bytes."""

from dataclasses import dataclass

import numpy as np

from onebit.classifier.model import FORMAT_VERSION, LARGEST_32_BIT_TERMS
from onebit.classifier.packing import (
    BFLOAT16,
    FLOAT8,
    Arrays,
    narrowest_floats,
    one_if_equal,
    pack,
    pack_scales,
    packed_bytes,
    unpack_scales,
)
from onebit.classifier.training.candidates import Candidate, Size
from onebit.classifier.training.preparation import Preparation
from onebit.classifier.training.weights import FINAL
from onebit.common.arrays import Floats
from onebit.features.encoding import Encoding


@dataclass(frozen=True)
class Storage:
    """For models of k classes on one preparation of d raw features, used or not."""

    preparation: Preparation
    d: int
    k: int

    @property
    def columns(self) -> int:
        """How many classes' weights are stored. Of two classes, the first has a score of 0."""
        return 1 if self.k == 2 else self.k

    @property
    def rows(self) -> int:
        """How many weights each stored class has."""
        return self.preparation.hidden or len(self.preparation.scale)

    @property
    def all_weights(self) -> int:
        return self.rows * self.columns

    @property
    def _bias_type(self) -> np.dtype:
        return np.dtype(np.float64 if self.preparation.needs_float64_biases else np.float32)

    @property
    def _index_type(self) -> np.dtype:
        return np.min_scalar_type(self.all_weights - 1)

    def nbytes(self, size: Size) -> int:
        """The most that `arrays` gives for a model of this size."""
        total = self.columns * self._bias_type.itemsize
        count = self.all_weights
        if size.nonzeros:
            count = min(count, int(size.nonzeros))
            total += count * self._index_type.itemsize
        total += packed_bytes(count, size.levels)
        if size.levels:
            total += self.columns * np.dtype(BFLOAT16).itemsize
            if size.feature_scales:
                total += self.rows * np.dtype(FLOAT8).itemsize
        for name, array in self._input_arrays().items():
            if name != "hidden":  # it gives a shape, and is not one of the model's numbers
                total += array.nbytes
        return total

    def arrays(
        self,
        candidate: Candidate,
        offset: Floats,
        scale: Floats,
        confidence: float,
        class_weights: Floats,
    ) -> Arrays:
        """The final model of a candidate that was trained on (inputs − offset)·scale."""
        weights = candidate.weights
        size = candidate.size
        calibration = candidate.validation.calibration
        inverse_temperature = confidence * calibration.scales.item()
        stored = slice(-self.columns, None)
        values = weights.values[FINAL, stored].T.astype(float)
        feature_scale = weights.feature_scale[FINAL, 0] * scale
        class_scale = inverse_temperature * weights.class_scale[FINAL, stored, 0]

        arrays: Arrays = {
            "format_version": np.array(FORMAT_VERSION),
            "kind": np.array("compact"),
            "levels": np.array(size.levels),
        }
        # W has the weights as a reader of the file will get them, after rounding.
        if size.levels:
            largest = feature_scale.max()
            arrays["class_scale"] = pack_scales(class_scale * largest, BFLOAT16)
            W = values * unpack_scales(arrays["class_scale"])
            if size.feature_scales:
                arrays["feature_scale"] = pack_scales(feature_scale / largest, FLOAT8)
                W *= unpack_scales(arrays["feature_scale"])[:, None]
        else:
            W = (values * feature_scale[:, None] * class_scale).astype(np.float32).astype(float)
            values = W

        b = inverse_temperature * weights.b[FINAL].astype(float) + confidence * calibration.biases
        b += np.log(class_weights)
        if self.columns == 1:
            b = b[1:] - b[0]
        # The biases take up the offsets. Only the rounded W cancels a large offset exactly.
        arrays["bias"] = (b - offset @ W).astype(self._bias_type)
        if self._needs_float64_inputs(W):
            arrays["input_type"] = np.array("float64")
        return arrays | self._value_arrays(values.ravel(), size) | self._input_arrays()

    def _value_arrays(self, values: Floats, size: Size) -> Arrays:
        if not size.nonzeros:
            return {"values": pack(values, size.levels)}
        indices = np.flatnonzero(values).astype(self._index_type)
        return {"indices": indices, "values": pack(values[indices], size.levels)}

    def _input_arrays(self) -> Arrays:
        """Which features are used, and how any random features are made from them."""
        preparation = self.preparation
        used = preparation.spread.used
        arrays: Arrays = {}
        if len(used) < self.d:
            arrays["used"] = np.packbits(np.isin(np.arange(self.d), used))
        if preparation.hidden:
            arrays["hidden"] = np.array(preparation.hidden)
            arrays["seed"] = np.array(preparation.seed, np.uint32)
            arrays["input_offset"] = narrowest_floats(one_if_equal(preparation.offset))
            arrays["input_scale"] = narrowest_floats(one_if_equal(preparation.scale))
        return arrays

    def _needs_float64_inputs(self, W: Floats) -> bool:
        """Whether rounding a typical row to float32 moves its scores by more than a near tie."""
        preparation = self.preparation
        if preparation.hidden:
            # An input reaches a score through all the random features, with random signs.
            W = preparation.scale[:, None] * np.linalg.norm(W, axis=0)
        terms = np.abs(preparation.spread.mean) @ np.abs(W)
        return bool(terms.max() > LARGEST_32_BIT_TERMS)


def bytes_for_gaps(encoding: Encoding | None) -> int:
    """At the most: a value and an index for each column of numbers, and an index for each flag."""
    if encoding is None or encoding.fill is None:
        return 0
    index = np.min_scalar_type(len(encoding.features) - 1).itemsize
    value = narrowest_floats(np.array(encoding.fill)).itemsize
    numbers = len(encoding.columns) - len(encoding.categories)
    return (value + index) * numbers + index * len(encoding.flagged)
