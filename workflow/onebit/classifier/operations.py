"""The work of one prediction, and the sizes that a limit on it allows.

An operation is the handling of one input, one sign or bias of a random feature, one stored weight
or one class's score. Each is one turn of a loop in the C header.
"""

from dataclasses import replace

from onebit.classifier.model import Model
from onebit.classifier.stored_arrays import Storage
from onebit.common.sizes import Budget
from onebit.errors import InputError


def operations(model: Model) -> int:
    rows, columns = model.shape
    weights = len(model.tables["indices"]) if "indices" in model.tables else rows * columns
    return _count(len(model.used), model.hidden, weights, columns)


def within_operations(budget: Budget, storage: Storage) -> Budget:
    """The same budget, with as few non-zero weights as its limit on operations demands."""
    if budget.max_operations is None:
        return budget
    preparation = storage.preparation
    others = _count(len(preparation.scale), preparation.hidden, 0, storage.columns)
    most = budget.max_operations - others
    if most < 1:
        raise InputError(
            f"max_operations is {budget.max_operations}, "
            f"but the quickest such model takes {others + 1}."
        )
    if most >= (budget.nonzeros or storage.rows * storage.columns):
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
