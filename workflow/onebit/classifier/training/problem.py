"""The training problem: prepared rows, their labels, and the folds that validate every model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.calibration import Calibrator
from onebit.classifier.training.weights import FINAL, Float32s, Stack
from onebit.common.arrays import Floats, Integers

_MOST_FEATURES_TO_WHITEN = 2100
_ROWS_TO_WHITEN = 20_000
_CHUNK_SCORES = 2**18  # few enough to stay in the processor's cache
_LEAST_CHUNK_ROWS = 256
_HELD_OUT_BATCH = 8192  # rows that are copied out of Z at a time
_MOST_MAKE_UP = 2  # times its weight, for a class that a fold has few rows of
_LEAST_LABEL_WEIGHT = 1e-4  # of the largest, so that every class is still learnt


@dataclass(frozen=True)
class Problem:
    """The features are Z − `shift`. Only a sparse Z has a shift, since centring would fill it.

    Row i is in the fold `fold[i]`. Only the first `folds` folds get a model that holds them out.
    `weights` count in training and in validation, and `emphasis` multiplies them in training alone.
    Rows with the same `units` are copies or of one group.
    """

    Z: Any
    shift: Float32s | None
    labels: Integers
    k: int
    fold: Integers
    folds: int
    intercept: bool = True
    weights: Floats | float = 1.0
    emphasis: Floats | float = 1.0
    units: Integers | None = None
    has_random_features: bool = False

    @property
    def n(self) -> int:
        return len(self.labels)

    @property
    def d(self) -> int:
        return int(self.Z.shape[1])

    @property
    def weight_shape(self) -> tuple[int, int]:
        """Of one model."""
        return self.k, self.d

    @cached_property
    def spectrum(self) -> tuple[Float32s, Float32s | None]:
        """The eigenvalues and eigenvectors of the features' second moments.

        For many features, or sparse ones, those cost too much, and the identity stands in.
        """
        if self.d > _MOST_FEATURES_TO_WHITEN or self.shift is not None:
            return np.ones(self.d, np.float32), None
        Z = self.Z[:: self.n // _ROWS_TO_WHITEN + 1]
        eigenvalues, eigenvectors = np.linalg.eigh(Z.T @ Z / np.float32(len(Z)))
        return eigenvalues.clip(0), eigenvectors

    @cached_property
    def training(self) -> Float32s:
        """(folds + 1, n): each model's weight on each row, with mean 1.

        A fold's model gives each class its share of all the rows. With few rows, it would otherwise
        expect least the very classes that it is tested on.
        """
        used = self.fold != np.arange(self.folds + 1)[:, None]
        used[FINAL] = True
        weights = used * self.weights * self.emphasis
        totals = np.array([np.bincount(self.labels, each, self.k) for each in weights])
        make_up = totals[FINAL] / np.maximum(totals, totals[FINAL] / _MOST_MAKE_UP + 1e-30)
        weights *= make_up[:, self.labels]
        return (weights / weights.mean(axis=1, keepdims=True)).astype(np.float32)

    @cached_property
    def held_out(self) -> Integers:
        """The rows that some model has not seen."""
        return np.flatnonzero(self.fold < self.folds)

    @cached_property
    def calibrator(self) -> Calibrator:
        """For the held-out rows' scores."""
        weights = np.broadcast_to(self.weights, self.n)[self.held_out]
        # Random features fit the classes' shares well already, so new biases would only add noise.
        fit_biases = not self.has_random_features
        return Calibrator(self.labels[self.held_out], weights, self.k, self.intercept, fit_biases)

    def label_weights(self, class_weights: Floats) -> Floats:
        return np.maximum(class_weights / class_weights.max(), _LEAST_LABEL_WEIGHT)

    def weighted_by_class(self, class_weights: Floats) -> Problem:
        emphasis = self.emphasis * self.label_weights(class_weights)[self.labels]
        return replace(self, emphasis=emphasis)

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

    def dense_rows(self, rows: Integers) -> Floats:
        X = self.Z[rows]
        if self.shift is not None:
            X = X.toarray() - self.shift
        return X.astype(float)

    def sample(self, rows: Integers) -> tuple[Floats, Floats]:
        """These rows as a dense X, with their one-hot labels."""
        return self.dense_rows(rows), np.eye(self.k)[self.labels[rows]]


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
