"""The training problem: prepared rows, their labels, and the folds that validate every model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.weights import FINAL, Float32s, Stack
from onebit.common.arrays import Floats, Integers

_CHUNK_SCORES = 2**18  # few enough to stay in the processor's cache
_LEAST_CHUNK_ROWS = 256
_HELD_OUT_BATCH = 8192  # rows that are copied out of Z at a time


@dataclass(frozen=True)
class Problem:
    """The features are Z − `shift`. Only a sparse Z has a shift, since centring would fill it.

    Row i is in the fold `fold[i]`. Only the first `folds` folds get a model that holds them out.
    """

    Z: Any
    shift: Float32s | None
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
    def training(self) -> Float32s:
        """(folds + 1, n): each model's weight on each row, with mean 1."""
        used = self.fold != np.arange(self.folds + 1)[:, None]
        used[FINAL] = True
        weights = used * self.row_weights
        return (weights / weights.mean(axis=1, keepdims=True)).astype(np.float32)

    @cached_property
    def held_out(self) -> Integers:
        """The rows that some model has not seen."""
        return np.flatnonzero(self.fold < self.folds)

    def chunks(self) -> list[slice]:
        scores_per_row = self.k * (self.folds + 1)
        step = max(_CHUNK_SCORES // scores_per_row, _LEAST_CHUNK_ROWS)
        return [slice(start, start + step) for start in range(0, self.n, step)]

    def scores(self, stack: Stack, Z: Any) -> Float32s:
        """(models, k, rows), for some rows of Z."""
        b = stack.b
        if self.shift is not None:
            b = b - stack.W @ self.shift
        products = np.ascontiguousarray(stack.W.reshape(-1, self.d) @ Z.T)
        products += b.reshape(-1, 1)
        return products.reshape(*b.shape, -1)

    def held_out_scores(self, stack: Stack) -> Float32s:
        """(k, held-out rows), each from the model that has not seen it."""
        scores = np.empty((self.k, len(self.held_out)), np.float32)
        for fold in range(self.folds):
            places = np.flatnonzero(self.fold[self.held_out] == fold)
            for batch in np.array_split(places, len(places) // _HELD_OUT_BATCH + 1):
                Z = self.Z[self.held_out[batch]]
                scores[:, batch] = self.scores(stack[[fold]], Z)[0]
        return scores

    def loss(self, stack: Stack, floor: float, rows: slice) -> tuple[float, Stack]:
        """−log((1 − floor)·p_y + floor/k), summed over models and these rows; and its gradient.

        Its slope in the scores is p − onehot(y), as for plain softmax, times the probability that
        the label is not noise. One array holds the scores, their exponentials and then the slopes.
        """
        Z = self.Z[rows]
        labels = self.labels[rows]
        weights = self.training[:, rows]

        P = self.scores(stack, Z)
        P -= P.max(axis=1, keepdims=True)
        total = clipped_exp(P).sum(axis=1)

        # Flat positions of P[model, label, row], which NumPy follows faster than three indices.
        models, k, n = P.shape
        at_label = (np.arange(models)[:, None] * k + labels) * n + np.arange(n)
        flat = P.reshape(-1)
        label_exp = flat.take(at_label)
        clean = (1 - floor) * label_exp / total + 1e-30
        likelihood = clean + np.float32(floor / k)
        loss = -float(np.sum(weights * np.log(likelihood), dtype=float))

        flat[at_label] = label_exp - total
        P *= (weights * clean / (likelihood * total))[:, None, :]
        return loss, self.gradient(P, Z)

    def gradient(self, slopes: Float32s, Z: Any) -> Stack:
        """From the slopes (models, k, rows) of a loss in the scores of these rows of Z."""
        models, k, n = slopes.shape
        flat = slopes.reshape(-1, n)
        b = (flat @ np.ones(n, np.float32)).reshape(models, k)
        W = np.asarray(flat @ Z).reshape(models, k, -1)
        if self.shift is not None:
            W -= b[..., None] * self.shift
        if not self.intercept:
            b = np.zeros_like(b)
        return Stack(W, b)

    def sample(self, rows: Integers) -> tuple[Floats, Floats]:
        """These rows as a dense X, with their one-hot labels."""
        X = self.Z[rows]
        if self.shift is not None:
            X = X.toarray() - self.shift
        return X.astype(float), np.eye(self.k)[self.labels[rows]]


def clipped_exp(scores: NDArray) -> NDArray:
    """exp, in place, of scores that are at most 0.

    They are clipped at −40, because products of smaller results are subnormal, and very slow.
    """
    scores.clip(-40, 0, out=scores)
    return np.exp(scores, out=scores)


def softmax(scores: NDArray) -> NDArray:
    """Over the second-last axis, in place."""
    scores -= scores.max(axis=-2, keepdims=True)
    clipped_exp(scores)
    scores *= 1 / scores.sum(axis=-2, keepdims=True)
    return scores
