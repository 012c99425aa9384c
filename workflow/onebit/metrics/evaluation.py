"""Every quantity of a curve, for the weights (L, d, k) of one trial or one draw of the theory."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from onebit.common import arrays
from onebit.common.arrays import Floats, Integers
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.errors import InputError
from onebit.metrics.linear import sample_errors
from onebit.metrics.mixture import class_errors, weighted
from onebit.metrics.quantities import QUANTITIES, Quantity, ScoredTrial

Quantities = dict[str, Floats]


def on_mixture(
    W: Floats,
    classes: Gaussians,
    compressions: Sequence[Compression],
    predicted_share: Floats | None = None,
    draw: int | None = None,
    by_class: bool = True,
    bias: Floats | None = None,
    quantities: Sequence[Quantity] | None = None,
) -> Quantities:
    """Every quantity that applies, from exact errors. `draw` is as in `class_errors`.

    Without `by_class`, those of class_errors.csv are left out. A caller with many draws can look
    up its `quantities` once, with `wanted_quantities`.
    """
    k = W.shape[2]
    errors_of = partial(class_errors, classes=classes, bias=bias, draw=draw)
    shares = np.full(k, 1 / k) if classes.priors is None else classes.priors
    if quantities is None:
        quantities = wanted_quantities(compressions, by_class)
    return _measure(W, errors_of, shares, classes, quantities, compressions, predicted_share)


def on_test_set(
    W: Floats, X: Floats, labels: Integers, intercept: Floats, compressions: Sequence[Compression]
) -> Quantities:
    """Every quantity that applies, from the errors of the scores X·W + intercept."""
    errors_of = partial(sample_errors, X=X, labels=labels, intercept=intercept)
    shares = np.bincount(labels, minlength=W.shape[2]) / len(labels)
    quantities = wanted_quantities(compressions, by_class=True)
    return _measure(W, errors_of, shares, None, quantities, compressions, None)


def _measure(
    W: Floats,
    errors_of: Callable[[Floats], Floats],
    class_shares: Floats,
    gaussians: Gaussians | None,
    quantities: Sequence[Quantity],
    compressions: Sequence[Compression],
    predicted_share: Floats | None,
) -> Quantities:
    # Every step below runs along the columns, so make each one contiguous.
    W = arrays.by_class(W).mT
    errors = errors_of(W)
    trial = ScoredTrial(W, np.where(class_shares > 0, errors, np.nan), class_shares, gaussians)
    measured: Quantities = {}
    for quantity in quantities:
        measured |= _stored_values(quantity, trial)

    compressed_errors = {}
    for compression in compressions:
        if compression.error_name in measured:
            raise InputError(f"{compression.error_name} names a quantity and a compression's error")
        compressed = compression.compress(W, predicted_share)
        own_errors = errors if compressed is W else errors_of(compressed)
        compressed_errors[compression.error_name] = weighted(own_errors, class_shares)
    return measured | compressed_errors


def wanted_quantities(compressions: Sequence[Compression], by_class: bool) -> list[Quantity]:
    """The declared quantities to measure beside these compressions."""
    asked_for = {name for compression in compressions for name in compression.shares}
    wanted = []
    for quantity in QUANTITIES.values():
        if quantity.needs_compression and quantity.name not in asked_for:
            continue
        if by_class or quantity.class_table_name is None:
            wanted.append(quantity)
    return wanted


def _stored_values(quantity: Quantity, trial: ScoredTrial) -> Quantities:
    values = quantity.measure(trial)
    if values is None:
        return {}
    shape = trial.class_errors.shape if quantity.is_per_class else (len(trial.weights),)
    if np.shape(values) != shape:
        raise InputError(f"{quantity.name} must have shape {shape}; got {np.shape(values)}")
    if quantity.is_per_class:
        return {quantity.stored_name(position): own for position, own in enumerate(values.T)}
    return {quantity.name: values}
