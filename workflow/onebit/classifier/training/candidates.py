"""A trained and validated model, before it is packed into bytes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from onebit.classifier.training.validation import Validation
from onebit.classifier.training.weights import Factored, Stack


class Size(NamedTuple):
    """How a model's weights are stored. The default is a dense model of float32.

    Each weight is one of `levels` values, or a float if that is 0. With `feature_scales`, each
    feature's levels have a scale of their own. If `nonzeros` is not 0, it limits their number.
    """

    levels: int = 0
    feature_scales: bool = False
    nonzeros: int = 0


DENSE = Size()


@dataclass(frozen=True)
class Candidate:
    """`strength` is the λ or α of its `penalty`, and `method` says how it was compressed."""

    weights: Factored
    validation: Validation
    penalty: str
    strength: float
    method: str = "as solved"
    size: Size = DENSE

    @cached_property
    def calibrated(self) -> Stack:
        """The weights and biases, with the fitted temperature and biases."""
        return self.validation.calibration.stack(self.weights.stack)
