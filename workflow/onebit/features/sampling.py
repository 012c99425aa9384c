"""Stratified splits, samples and folds, as row numbers."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Integers, Labels

_BY_CHANCE = 0.1  # the expected number of a row's twins below which a twin is taken to be a copy
# A common value has at least so many rows, and so many times as many as its class's next value.
_COMMON_ROWS = 10
_COMMON_RATIO = 5
_FEW_DISTINCT = 10  # so few different rows are a table's possible values
_MANY_FEATURES = 20
_MOST_COMMON_VALUES = 2  # in one class


def copies(X: Any, labels: Labels) -> Integers:
    """For each row, the first row that it is a copy of, or else itself.

    Copies must stay on one side of a split, or a model is tested on what it has seen. Equal rows
    are not copies if fresh data would repeat them too: where the features have so few values that
    rows are equal by chance, and where they hold a common value, such as an idle sensor's zeros.
    """
    rows = np.arange(X.shape[0])
    _, first, group = np.unique(_hashes(X), return_index=True, return_inverse=True)
    if len(first) == len(rows):
        return rows
    if len(first) < _FEW_DISTINCT and not _are_measurements(X[first]):
        return rows
    common = np.isin(group, _common_groups(group, labels))
    if _are_equal_by_chance(X, rows[~common]):
        return rows
    return np.where(common, rows, first[group])


def _hashes(X: Any) -> list[int]:
    if isinstance(X, np.ndarray):
        return [hash((row + 0).tobytes()) for row in X]  # adding 0 turns −0 into 0
    parts = (slice(start, end) for start, end in pairwise(X.indptr))
    return [hash((X.indices[part].tobytes(), X.data[part].tobytes())) for part in parts]


def _are_measurements(distinct: Any) -> bool:
    """Whether these rows have many features, and no two of them share a value in any."""
    count, d = distinct.shape
    if not isinstance(distinct, np.ndarray) or count < 5 or d < _MANY_FEATURES:
        return False
    return bool(np.diff(np.sort(distinct, axis=0), axis=0).all())


def _common_groups(group: Integers, labels: Labels) -> list[int]:
    """The groups of equal rows that stand out in their class. Oversampling repeats many alike."""
    common = []
    for label in np.unique(labels):
        groups, counts = np.unique(group[labels == label], return_counts=True)
        order = np.argsort(-counts)
        counts = np.append(counts[order], 0)
        for rank in range(min(_MOST_COMMON_VALUES, len(groups))):
            if counts[rank] >= max(_COMMON_ROWS, _COMMON_RATIO * counts[rank + 1]):
                common += groups[order[: rank + 1]].tolist()
    return common


def _are_equal_by_chance(X: Any, rows: Integers) -> bool:
    """Whether one of these rows would often have a twin if its features were independent."""
    if not len(rows):
        return True
    sample = X[rows[:: len(rows) // 2000 + 1]]
    if not isinstance(sample, np.ndarray):
        return len(rows) * _sparse_chance_of_twin(sample) >= _BY_CHANCE
    twins = float(len(rows))
    for column in sample.T:
        _, counts = np.unique(column, return_counts=True)
        twins *= float(np.sum((counts / len(sample)) ** 2))
    return twins >= _BY_CHANCE


def _sparse_chance_of_twin(sample: Any) -> float:
    """That two rows agree in every column. Only the columns with a non-zero are visited."""
    # A complex number sorts as the pair of a column and a value.
    pairs, counts = np.unique(sample.indices + 1j * sample.data, return_counts=True)
    _, column = np.unique(pairs.real, return_inverse=True)
    shares = counts / sample.shape[0]
    share_of_zeros = 1 - np.bincount(column, shares)
    return math.prod((np.bincount(column, shares**2) + share_of_zeros**2).tolist())


def _shuffled_by_class(labels: Labels, rng: np.random.Generator) -> Integers:
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def split(
    labels: Labels, count: int, rng: np.random.Generator, originals: Integers | None = None
) -> tuple[Integers, Integers]:
    """`count` rows with each class in proportion, and the rest. Copies follow their `originals`."""
    originals = np.arange(len(labels)) if originals is None else originals
    distinct, group, weights = np.unique(originals, return_inverse=True, return_counts=True)
    rows = _shuffled_by_class(labels[distinct], rng)
    sizes = np.bincount(labels[distinct])
    # Spread each class evenly over (0, 1): then every initial stretch is stratified.
    place = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes if size])
    order = rows[np.argsort(place, kind="stable")]
    chosen = np.isin(group, order[np.cumsum(weights[order]) - weights[order] < count])
    return np.flatnonzero(chosen), np.flatnonzero(~chosen)


def groups_of(groups: Integers | None, rows: Integers) -> Integers | None:
    """The groups of these rows, if they are known. A test file without any has −1."""
    if groups is None or np.any(groups[rows] < 0):
        return None
    return groups[rows]


def first_rows(units: NDArray) -> Integers:
    """For each row, the first row of its unit."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    return first[unit]


def fold_numbers(labels: Labels, units: Integers, folds: int, rng: np.random.Generator) -> Integers:
    """The fold that holds out each row. Folds are stratified, and a unit follows its first row."""
    originals = first_rows(units)
    distinct = np.unique(originals)
    fold = np.empty(len(labels), np.int64)
    fold[distinct[_shuffled_by_class(labels[distinct], rng)]] = np.arange(len(distinct)) % folds
    return fold[originals]


def group_folds(labels: Labels, groups: Integers, folds: int, rng: np.random.Generator) -> Integers:
    """As `fold_numbers`, for groups of any sizes and mixtures of classes.

    The largest group goes first, and each joins the fold that has least of its classes so far.
    """
    _, group, sizes = np.unique(first_rows(groups), return_inverse=True, return_counts=True)
    members = np.split(labels[np.argsort(group, kind="stable")], np.cumsum(sizes)[:-1])
    class_sizes = np.bincount(labels)
    held = np.zeros((folds, len(class_sizes)))
    rows_held = np.zeros(folds)
    fold = np.empty(len(sizes), np.int64)
    for each in np.lexsort((rng.random(len(sizes)), -sizes)):
        shares = np.bincount(members[each], minlength=len(class_sizes)) / class_sizes.clip(1)
        fold[each] = np.lexsort((rows_held, held @ shares))[0]
        held[fold[each]] += shares
        rows_held[fold[each]] += sizes[each]
    return fold[group]
