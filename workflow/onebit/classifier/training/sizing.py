"""Which sizes of model a budget allows, and which of them is chosen."""

import math
from bisect import bisect_right

from onebit.classifier.stored_arrays import Storage
from onebit.classifier.training.candidates import DENSE, Candidate, Size
from onebit.classifier.training.preparation import DIFFERENT_UNITS, Preparation
from onebit.classifier.training.trainer import Trainer
from onebit.classifier.training.wide.storage import WideStorage
from onebit.common.sizes import LEVELS, Budget

_DEFAULT_SPARSE_SHARES = (0.01, 0.05)  # of the weights, in the default search for a size
_WIDE_SHARES = (1 / 64, 1 / 16, 1 / 6, 1 / 3, 1)  # the same for wide rows
_FEWER_WIDE_WEIGHTS = 1 / 8


def sizes_to_try(storage: Storage, budget: Budget, limit: float, scale: bool) -> list[Size]:
    """The sizes that are worth trying, the smallest first. Some may be over the limit on bytes.

    `scale` is False if the features share a unit.
    """
    if isinstance(storage, WideStorage):
        return _wide_sizes(storage, budget, limit)
    all_weights = storage.all_weights
    nonzeros = budget.nonzeros or 0
    if nonzeros >= all_weights:
        nonzeros = 0

    if budget.bits != "auto":
        level_counts = [LEVELS[budget.bits]]
    elif nonzeros and not budget.max_bytes:
        level_counts = [0]
    else:
        level_counts = list(LEVELS.values())

    sizes = []
    for levels in level_counts:
        # If the bits are ours to choose, fewer bits meet the limit, and only floats are pruned.
        may_prune = budget.bits != "auto" or not levels
        for feature_scales in _feature_scale_options(storage.preparation, levels, scale):
            size = Size(levels, feature_scales, nonzeros)
            sizes.append(size)
            if may_prune and storage.nbytes(size) > limit:
                sizes.append(_pruned_to_fit(storage, size, limit))

    if leaves_size_open(budget):
        for share in _DEFAULT_SPARSE_SHARES:
            count = int(share * all_weights)
            if count >= storage.columns:
                sizes.append(Size(nonzeros=count))
    return sorted(sizes, key=storage.nbytes)


def _wide_sizes(storage: WideStorage, budget: Budget, limit: float) -> list[Size]:
    """A weight's position takes about two bytes, so fewer than eight bits save little."""
    most = min(budget.nonzeros or storage.all_weights, storage.all_weights)
    floats = Size(nonzeros=most) if most < storage.all_weights else DENSE
    if leaves_size_open(budget):
        sizes = [Size(LEVELS[8], nonzeros=math.ceil(share * most)) for share in _WIDE_SHARES]
        return [*sizes, DENSE]

    if budget.bits == 32 or (budget.bits == "auto" and storage.nbytes(floats) <= limit):
        size = floats
    else:
        # Zeros are not stored, so a ternary weight needs only its sign.
        bits = {"auto": 8, "ternary": 1}.get(str(budget.bits), budget.bits)
        size = Size(LEVELS[bits], nonzeros=most)
        if not budget.nonzeros and not budget.max_bytes:
            # Few levels cannot tell small weights from large ones, so fewer may be better.
            return [size._replace(nonzeros=math.ceil(_FEWER_WIDE_WEIGHTS * most)), size]
    return [size if storage.nbytes(size) <= limit else _pruned_to_fit(storage, size, limit)]


def _feature_scale_options(preparation: Preparation, levels: int, scale: bool) -> list[bool]:
    """Whether to store a scale for each feature: no, yes, or try both."""
    if not levels or preparation.hidden or not scale:
        return [False]
    if preparation.spread.units_ratio > DIFFERENT_UNITS:
        return [True]
    return [False, True]


def leaves_size_open(budget: Budget) -> bool:
    return budget.bits == "auto" and not budget.nonzeros and not budget.max_bytes


def smallest_as_good(trainer: Trainer, sizes: list[Size]) -> Candidate:
    """The first of these sizes that is as good as the dense model."""
    for size in sizes:
        candidate = trainer.train_if_as_good(size)
        if candidate:
            return candidate
    return trainer.reference


def most_accurate(trainer: Trainer, sizes: list[Size], margin: float) -> Candidate:
    """A later, larger size wins if it is better by the margin, or finds a class that was lost."""
    best = trainer.train(sizes[0])
    for size in sizes[1:]:
        larger = trainer.train(size)
        finds_lost_class = not best.validation.keeps_classes_of(larger.validation)
        if finds_lost_class or larger.validation.beats(best.validation, margin):
            best = larger
    return best


def _pruned_to_fit(storage: Storage, size: Size, limit: float) -> Size:
    """The same size with as many weights as fit the limit, but at least one."""

    def nbytes(nonzeros: int) -> int:
        return storage.nbytes(size._replace(nonzeros=nonzeros))

    counts = range(1, size.nonzeros or storage.all_weights)
    most = bisect_right(counts, limit, key=nbytes)
    return size._replace(nonzeros=max(most, 1))
