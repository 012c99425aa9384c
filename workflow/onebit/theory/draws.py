"""What the two theories that draw weights have in common."""

from collections.abc import Mapping, Sequence

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError
from onebit.metrics.curves import mean_and_stderr, stderr_name

Columns = dict[str, Floats]


def affordable_draws(work: int, cost: int, fewest: int, most: int) -> int:
    """How many draws of this cost the work pays for, within these limits."""
    return int(np.clip(work // cost, fewest, most))


def class_averages(
    means: Floats, noise: Floats, counts: Floats | Integers
) -> tuple[Floats, Floats]:
    """B (..., k, d) and P (..., k, k): row a is √n_a times class a's average row, and its targets.

    `noise` has one row's noise for each class, and `counts` each class's rows with each label.
    A class without rows gets zeros.
    """
    root = np.sqrt(counts.sum(axis=-1, keepdims=True))
    return root * means + noise * (root > 0), counts / root.clip(1)


def mean_columns(draws: Sequence[Mapping[str, Floats]]) -> Columns:
    """Each quantity's mean over the draws, and its standard error."""
    columns = {}
    for quantity in draws[0]:
        if stderr_name(quantity) in draws[0]:
            raise InputError(
                f"No quantity can be named {stderr_name(quantity)}: "
                f"that is the standard error of {quantity}."
            )
        mean, stderr, _ = mean_and_stderr(np.array([draw[quantity] for draw in draws]))
        columns[quantity] = mean
        columns[stderr_name(quantity)] = stderr
    return columns
