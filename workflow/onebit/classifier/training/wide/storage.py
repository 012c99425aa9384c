"""The arrays that store a model of wide rows: its non-zero weights, and their positions."""

from dataclasses import dataclass

import numpy as np

from onebit.classifier.packing import (
    BFLOAT16,
    Arrays,
    pack,
    pack_positions,
    packed_bytes,
    position_layout,
)
from onebit.classifier.stored_arrays import Storage
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.wide.problem import Pairs
from onebit.common.arrays import Floats


@dataclass(frozen=True)
class WideStorage(Storage):
    pairs: Pairs

    @property
    def all_weights(self) -> int:
        return len(self.pairs) // 2 if self.k == 2 else len(self.pairs)

    def nbytes(self, size: Size) -> int:
        count = min(size.nonzeros or self.all_weights, self.all_weights)
        _, _, total = position_layout(count, self.d * self.columns)
        total += packed_bytes(count, size.levels)
        total += self.columns * self._bias_type.itemsize
        if size.levels:
            total += np.dtype(BFLOAT16).itemsize
        return total

    def _value_arrays(self, values: Floats, size: Size) -> Arrays:
        kept = np.flatnonzero(values)
        features = self.preparation.spread.used[self.pairs.features[kept]].astype(np.int64)
        stored_classes = self.pairs.classes[kept] - (self.k - self.columns)
        positions = features * self.columns + stored_classes
        arrays = pack_positions(positions, self.d * self.columns)
        return arrays | {"values": pack(values[kept], size.levels)}

    def _input_arrays(self) -> Arrays:
        return {}

    def _needs_float64_inputs(self, W: Floats) -> bool:
        return False  # the features are not centred, so no large terms cancel
