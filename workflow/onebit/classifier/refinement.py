"""Ways to make weights (L, d, k) sparse or one-bit, some of which look at the training loss."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.common.jit import kernel
from onebit.compression import one_bit, sparsify

_MAX_SWEEPS = 30


@dataclass(frozen=True)
class Loss:
    """‖Xw − y‖² up to a constant, as ‖Fᵀw‖² − 2wᵀXᵀy, where F has at most d columns."""

    F: Floats
    XtY: Floats

    @classmethod
    def of(cls, X: Floats, Y: Floats) -> Self:
        if len(X) <= X.shape[1]:
            return cls(np.ascontiguousarray(X.T), X.T @ Y)
        values, vectors = np.linalg.eigh(X.T @ X)
        return cls(np.ascontiguousarray(vectors * np.sqrt(values.clip(0))), X.T @ Y)

    def best_scale(self, signs: Floats, shared: bool) -> Floats:
        """The least-squares multiple of each column, or one for all the classes."""
        axes = (1, 2) if shared else (1,)
        fit = np.sum(signs * self.XtY, axis=axes, keepdims=True)
        size = np.sum((self.F.T @ signs) ** 2, axis=axes, keepdims=True)
        return np.divide(fit.clip(0), size, out=np.zeros_like(fit), where=size > 0)


def prune(W: Floats, budget: int) -> Floats:
    """Keep the `budget` largest magnitudes over all classes."""
    flat = W.reshape(len(W), -1, 1)
    return sparsify(flat, np.full(len(W), min(1, budget / W[0].size))).reshape(W.shape)


def scaled_signs(W: Floats, loss: Loss, shared: bool) -> Floats:
    signs = one_bit(W)
    return signs * loss.best_scale(signs, shared)


@kernel
def _flip(F: Floats, norms: Floats, Xty: Floats, signs: Floats, order: NDArray[np.int64]) -> None:
    """Flip any sign that lowers the loss at the current scale, refit the scale, and repeat."""
    fitted = np.zeros(F.shape[1])
    for j in order:
        for i in range(F.shape[1]):
            fitted[i] += signs[j] * F[j, i]
    for _ in range(_MAX_SWEEPS):
        scale = (Xty * signs).sum() / (fitted * fitted).sum()
        if not scale > 0:
            return
        flips = 0
        for j in order:
            overlap = 0.0
            for i in range(F.shape[1]):
                overlap += F[j, i] * fitted[i]
            if signs[j] * (scale * overlap - Xty[j]) > scale * norms[j] * (1 + 1e-9):
                signs[j] = -signs[j]
                flips += 1
                for i in range(F.shape[1]):
                    fitted[i] += 2 * signs[j] * F[j, i]
        if flips == 0:
            return


def flipped_signs(W: Floats, loss: Loss) -> Floats:
    """Greedy sign flips on the training loss, trying the least decided weights first."""
    norms, varies = np.sum(loss.F**2, axis=1), np.abs(loss.XtY).sum(axis=1) > 0
    signs = np.ascontiguousarray(one_bit(W).transpose(0, 2, 1))
    for point, label in np.ndindex(signs.shape[:2]):
        order = np.argsort(np.abs(W[point, :, label]), kind="stable")
        _flip(loss.F, norms, loss.XtY[:, label].copy(), signs[point, label], order[varies[order]])
    return scaled_signs(signs.transpose(0, 2, 1), loss, shared=False)
