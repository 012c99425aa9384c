"""Stratified splits, samples and folds, as row numbers."""

import numpy as np

from onebit.common.arrays import Integers
from onebit.datasets.labels import Labels

FOLDS = 5
ENOUGH_VALIDATION = 10_000  # rows; more would hardly change a choice


def _shuffled_by_class(labels: Labels, rng: np.random.Generator) -> Integers:
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def split(labels: Labels, count: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """`count` rows with each class in proportion, and the rest."""
    rows, sizes = _shuffled_by_class(labels, rng), np.bincount(labels)
    # Spread each class evenly over (0, 1): then every initial stretch is stratified.
    place = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes if size])
    order = rows[np.argsort(place, kind="stable")]
    return np.sort(order[:count]), np.sort(order[count:])


def folds(labels: Labels, rng: np.random.Generator) -> list[tuple[Integers, Integers]]:
    """(training, held-out) rows of five-fold validation, stopping once enough are held out."""
    rows, count = _shuffled_by_class(labels, rng), min(FOLDS, len(labels))
    used = min(count, int(np.ceil(count * ENOUGH_VALIDATION / len(labels))))
    held = [np.sort(rows[fold::count]) for fold in range(used)]
    return [(np.setdiff1d(rows, each), each) for each in held]
