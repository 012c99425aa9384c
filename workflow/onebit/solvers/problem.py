"""What is to be minimised, and the signature of every way to do so."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.solvers.losses import Loss
from onebit.solvers.penalties import Penalty


@dataclass(frozen=True)
class Problem:
    """Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w), for each column y of Y and its own offset."""

    X: Floats  # (n, d)
    Y: Floats  # (n, k)
    offset: Floats  # (k,)
    loss: Loss
    penalty: Penalty

    @property
    def shifted_targets(self) -> Floats:
        """The targets that pose the same least-squares problem with no offset."""
        return self.Y - self.offset if self.offset.any() else self.Y

    def of_classes(self, classes: NDArray[np.bool_]) -> Problem:
        return replace(self, Y=self.Y[:, classes], offset=self.offset[classes])

    def lambda_max(self) -> Floats:
        """The λ from which each class's weights are zero, (k,)."""
        XtE = self.X.T @ self.loss.residual(self.offset, self.Y)
        return np.where(XtE.any(axis=0), self.penalty.lambda_max(XtE), 0.0)


# (problem, distinct λ in descending order, threads) -> weights (L, d, k)
Strategy = Callable[[Problem, Floats, int], Floats]
