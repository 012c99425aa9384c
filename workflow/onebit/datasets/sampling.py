"""Stratified splits, samples and folds, as row numbers."""

from typing import Any

import numpy as np

from onebit.common.arrays import Integers
from onebit.datasets.labels import Labels

_BY_CHANCE = 0.1  # the expected number of a row's twins below which a twin is taken to be a copy


def copies(X: Any) -> Integers:
    """For each row, the first row that it is a copy of, or else itself.

    Copies must stay on one side of a split, or a model is tested on what it has seen. Where the
    features have so few values that rows are equal by chance, equal rows are not copies.
    """
    rows = np.arange(X.shape[0])
    if not isinstance(X, np.ndarray):
        parts = (slice(*X.indptr[row : row + 2]) for row in rows)
        keys = [hash((X.indices[part].tobytes(), X.data[part].tobytes())) for part in parts]
    else:
        keys = [hash((row + 0).tobytes()) for row in X]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) == len(rows) or len(first) < 10:
        return rows
    if not isinstance(X, np.ndarray):
        return first[group]
    sample = X[:: len(X) // 2000 + 1]
    counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
    twins = len(rows) * np.prod([np.sum((count / len(sample)) ** 2) for count in counts])
    return first[group] if twins < _BY_CHANCE else rows


def _shuffled_by_class(labels: Labels, rng: np.random.Generator) -> Integers:
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def split(
    labels: Labels, count: int, rng: np.random.Generator, originals: Integers | None = None
) -> tuple[Integers, Integers]:
    """`count` rows with each class in proportion, and the rest. Copies follow their `originals`."""
    originals = np.arange(len(labels)) if originals is None else originals
    distinct, group, weights = np.unique(originals, return_inverse=True, return_counts=True)
    rows, sizes = _shuffled_by_class(labels[distinct], rng), np.bincount(labels[distinct])
    # Spread each class evenly over (0, 1): then every initial stretch is stratified.
    place = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes if size])
    order = rows[np.argsort(place, kind="stable")]
    chosen = np.isin(group, order[np.cumsum(weights[order]) - weights[order] < count])
    return np.flatnonzero(chosen), np.flatnonzero(~chosen)


def fold_numbers(
    labels: Labels, originals: Integers, folds: int, rng: np.random.Generator
) -> Integers:
    """The fold that holds out each row. Folds are stratified, and copies follow their originals."""
    distinct, fold = np.unique(originals), np.empty(len(labels), np.int64)
    fold[distinct[_shuffled_by_class(labels[distinct], rng)]] = np.arange(len(distinct)) % folds
    return fold[originals]
