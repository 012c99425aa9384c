"""The work of one prediction, and the sizes that a limit on it allows.

An operation is the handling of one input, one sign or bias of a random feature, one stored weight
or one class's score. Each is one turn of a loop in the C header. For sparse rows the count is that
of a row with every feature that has a weight.
"""

from dataclasses import replace

from onebit.classifier.model import Model
from onebit.classifier.stored_arrays import Storage
from onebit.classifier.training.wide.storage import WideStorage
from onebit.common.sizes import Budget
from onebit.errors import InputError


def operations(model: Model) -> int:
    _, columns = model.shape
    return _count(len(model.used), model.hidden, len(model.places), columns)


def within_operations(budget: Budget, storage: Storage) -> Budget:
    """The same budget, with as few non-zero weights as its limit on operations demands."""
    if budget.max_operations is None:
        return budget
    preparation = storage.preparation
    others = _count(len(preparation.scale), preparation.hidden, 0, storage.columns)
    each = 1
    if isinstance(storage, WideStorage):
        # Only features with a weight are inputs, and each weight may bring in another.
        others = storage.columns
        each = 2
    most = (budget.max_operations - others) // each
    if most < 1:
        raise InputError(
            f"max_operations is {budget.max_operations}, "
            f"but the quickest such model takes {others + each}."
        )
    if most >= (budget.nonzeros or storage.all_weights):
        return budget
    return replace(budget, nonzeros=most)


def affordable_random_features(counts: range, budget: Budget, storage: Storage) -> range:
    """Those of the counts that the limit on operations allows, with all their weights."""
    if budget.max_operations is None:
        return counts
    inputs = len(storage.preparation.scale)
    without = _count(inputs, 0, 0, storage.columns)
    each = _count(inputs, 1, storage.columns, storage.columns) - without
    most = (budget.max_operations - without) // each
    return range(counts.start, min(counts.stop, most + 1))


def _count(inputs: int, hidden: int, weights: int, columns: int) -> int:
    return inputs + hidden * (inputs + 1) + weights + columns
