"""The weights of several models that are trained together.

A stack has one model for each fold, trained without that fold, and last the final model, which is
trained on all the rows. Their products with the data then make one large matrix product.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

# The dtype is left open, because NumPy's stubs take arithmetic on float32 to give float64.
Float32s = NDArray[Any]

FINAL = -1  # the final model's position in a stack


@dataclass(frozen=True)
class Stack:
    """Weights (models, k, d) and biases (models, k)."""

    W: Float32s
    b: Float32s

    def __getitem__(self, models: list[int]) -> Stack:
        return Stack(self.W[models], self.b[models])

    def shifted(self, biases: NDArray) -> Stack:
        """With these added to every model's biases."""
        return Stack(self.W, self.b + biases.astype(np.float32))

    def normalised(self) -> Stack:
        """With two classes, make the first one's score 0, so that it need not be stored."""
        if self.W.shape[1] != 2:
            return self
        return Stack(self.W - self.W[:, :1], self.b - self.b[:, :1])


@dataclass(frozen=True)
class Factored:
    """Weights that are values (models, k, d) times scales (models, 1, d) and (models, k, 1)."""

    values: Float32s
    feature_scale: Float32s
    class_scale: Float32s
    b: Float32s
    levels: int = 0

    @classmethod
    def of(cls, stack: Stack) -> Self:
        """The same models, with scales of 1."""
        models, k, d = stack.W.shape
        stack = stack.normalised()
        feature_scale = np.ones((models, 1, d), np.float32)
        class_scale = np.ones((models, k, 1), np.float32)
        return cls(stack.W, feature_scale, class_scale, stack.b)

    def __getitem__(self, models: list[int]) -> Factored:
        return Factored(
            self.values[models],
            self.feature_scale[models],
            self.class_scale[models],
            self.b[models],
            self.levels,
        )

    @property
    def stack(self) -> Stack:
        return Stack(self.values * self.feature_scale * self.class_scale, self.b)
