"""Checks of the weights and the groups that a fit is given."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers, Labels
from onebit.errors import InputError

_LEAST_WEIGHT = 1e-12  # of the largest; a smaller one would vanish in 32 bits


def checked_sample_weight(given: Any, labels: Labels) -> Floats | None:
    """One number stands for the same weight on every row."""
    if given is None:
        return None
    try:
        weights = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be numbers: {error}") from error
    if weights.ndim == 0:
        weights = np.full(len(labels), weights)
    _check_length("sample_weight", weights, len(labels))
    if not _are_weights(weights):
        raise InputError("sample_weight must be finite, not negative, and not all zero.")
    weights = np.where(weights > _LEAST_WEIGHT * weights.max(), weights, 0.0)
    if not np.ptp(labels[weights > 0]):
        raise InputError("sample_weight leaves only one class, but at least two are needed.")
    return weights


def checked_groups(given: Any, n: int) -> Integers | None:
    """Groups of any one type, as numbers."""
    if given is None:
        return None
    groups = np.asarray(given)
    _check_length("groups", groups, n)
    try:
        # Only NaN and its like differ from themselves.
        if np.any(groups != groups):
            raise InputError("groups must not have missing values.")
        return np.unique(groups, return_inverse=True)[1]
    except TypeError:
        raise InputError("groups must be of one type, and not have missing values.") from None


def class_weights_of(
    wanted: str | dict[Any, float] | None, classes: NDArray, labels: Labels, weights: Floats
) -> Floats:
    """The largest is 1, and none is quite 0, so that each has a logarithm."""
    if isinstance(wanted, dict):
        names = classes.tolist()
        for name in wanted:
            if name not in names:
                raise InputError(f"class_weight names {name!r}, which is not one of the classes.")
        costs = np.array([wanted.get(name, 1) for name in names], dtype=float)
        if not _are_weights(costs):
            raise InputError("Class weights must be finite, not negative, and not all zero.")
    elif wanted == "balanced":
        totals = np.bincount(labels, weights, len(classes))
        costs = 1 / totals.clip(totals[totals > 0].min())
    elif wanted is None:
        costs = np.ones(len(classes))
    else:
        raise InputError(f"class_weight must be None, 'balanced' or a dict; got {wanted!r}")
    return np.maximum(costs / costs.max(), 1e-30)


def _are_weights(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and values.min() >= 0 and values.any())


def _check_length(name: str, values: NDArray, n: int) -> None:
    if values.shape != (n,):
        raise InputError(f"{name} must have shape ({n},), one for each row; got {values.shape}.")
