"""The training problem: prepared rows, their labels, and the folds that validate every model.

All candidates are trained as a stack of models at once, one for each fold and then one on all the
rows. Their products with the data then make one large matrix product.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers

Singles = NDArray[Any]  # 32-bit floats, whose arithmetic NumPy's stubs cannot follow
Rows = slice | Integers

_CHUNK = 2**18  # scores at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class Stack:
    """Weights (models, k, d) and biases (models, k)."""

    W: Singles
    b: Singles

    def __getitem__(self, models: Any) -> "Stack":
        return Stack(self.W[models], self.b[models])


@dataclass(frozen=True)
class Problem:
    """The features are Z − `shift`; only a sparse Z needs one. Row i is held out in `fold[i]`."""

    Z: Any
    shift: Singles | None
    labels: Integers
    k: int
    fold: Integers
    folds: int
    intercept: bool = True
    row_weights: Floats | float = 1.0

    @property
    def n(self) -> int:
        return len(self.labels)

    @property
    def d(self) -> int:
        return int(self.Z.shape[1])

    @cached_property
    def training(self) -> Singles:
        """(folds + 1, n): each model's weight on each row, with mean 1."""
        used = self.fold != np.arange(self.folds + 1)[:, None]
        used[-1] = True
        weights = used * self.row_weights
        return (weights / weights.mean(axis=1, keepdims=True)).astype(np.float32)

    @cached_property
    def held_out(self) -> Integers:
        return np.flatnonzero(self.fold < self.folds)

    def chunks(self) -> list[slice]:
        step = max(_CHUNK // (self.k * (self.folds + 1)), 256)
        return [slice(start, start + step) for start in range(0, self.n, step)]

    def scores(self, stack: Stack, Z: Any) -> Singles:
        """(models, k, rows), for some rows of Z."""
        b = stack.b if self.shift is None else stack.b - stack.W @ self.shift
        products = np.ascontiguousarray(stack.W.reshape(-1, self.d) @ Z.T)
        products += b.reshape(-1, 1)
        return products.reshape(*b.shape, -1)

    def held_out_scores(self, stack: Stack) -> Singles:
        """(k, held-out rows), each from the model that has not seen it."""
        scores = np.empty((self.k, len(self.held_out)), np.float32)
        for fold in range(self.folds):
            places = np.flatnonzero(self.fold[self.held_out] == fold)
            for part in np.array_split(places, len(places) // 8192 + 1):
                scores[:, part] = self.scores(stack[[fold]], self.Z[self.held_out[part]])[0]
        return scores

    def loss(self, stack: Stack, floor: float, rows: Rows) -> tuple[float, Stack]:
        """−log((1 − floor)·p_y + floor/k), summed over models and these rows; and its gradient."""
        Z, labels, weight = self.Z[rows], self.labels[rows], self.training[:, rows]
        P = self.scores(stack, Z)
        P -= P.max(axis=1, keepdims=True)
        total, flat = exponentials(P).sum(axis=1), P.reshape(-1)
        own = (np.arange(len(P))[:, None] * self.k + labels) * len(labels) + np.arange(len(labels))
        chosen = flat.take(own)
        right = (1 - floor) * chosen / total + 1e-30
        seen = right + np.float32(floor / self.k)
        flat[own] = chosen - total
        P *= (weight * right / (seen * total))[:, None, :]
        return -float(np.sum(weight * np.log(seen), dtype=float)), self.gradient(P, Z)

    def gradient(self, slopes: Singles, Z: Any) -> Stack:
        """From the slopes (models, k, rows) of a loss in the scores of these rows of Z."""
        flat = slopes.reshape(-1, Z.shape[0])
        b = (flat @ np.ones(Z.shape[0], np.float32)).reshape(slopes.shape[:2])
        W = np.asarray(flat @ Z).reshape(*b.shape, -1)
        if self.shift is not None:
            W -= b[..., None] * self.shift
        return Stack(W, b * self.intercept)

    def sample(self, rows: Integers) -> tuple[Floats, Floats]:
        """These rows as a dense X, with their one-hot labels."""
        X = self.Z[rows] if self.shift is None else self.Z[rows].toarray() - self.shift
        return X.astype(float), np.eye(self.k)[self.labels[rows]]


def exponentials(behind: NDArray) -> NDArray:
    """In place, of scores that are at most 0. Smaller results would be subnormal, and very slow."""
    return np.exp(behind.clip(-40, 0, out=behind), out=behind)


def softmax(scores: NDArray) -> NDArray:
    """Over the second-last axis, in place."""
    scores -= scores.max(axis=-2, keepdims=True)
    scores *= 1 / exponentials(scores).sum(axis=-2, keepdims=True)
    return scores
