"""Every quantity of a curve, for the weights (L, d, k) of one trial or one draw of the theory."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from onebit.common import arrays
from onebit.common.arrays import Floats, Integers
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.metrics.curves import CLASS_ERROR
from onebit.metrics.linear import sample_errors
from onebit.metrics.mixture import class_errors, margins, weighted

Quantities = dict[str, Floats]


def on_mixture(
    W: Floats,
    classes: Gaussians,
    compressions: Sequence[Compression],
    predicted_share: Floats | None = None,
    draw: int | None = None,
    by_class: bool = True,
    bias: Floats | None = None,
) -> Quantities:
    """The exact errors, the shares, and any margin. `draw` is as in `gmm_errors`."""
    W = arrays.by_class(W).mT  # every step below runs along the columns
    errors, k = partial(class_errors, classes=classes, bias=bias, draw=draw), W.shape[2]
    priors = np.full(k, 1 / k) if classes.priors is None else classes.priors
    measured = _measure(W, errors, priors, compressions, predicted_share, by_class)
    if classes.roots is None and classes.priors is None and np.ndim(classes.sigma) == 0:
        measured["margin"] = margins(W, classes.means, classes.sigma)
    return measured


def on_test_set(
    W: Floats, X: Floats, labels: Integers, intercept: Floats, compressions: Sequence[Compression]
) -> Quantities:
    """The errors of the scores X·W + intercept, and the shares."""
    W = arrays.by_class(W).mT
    errors = partial(sample_errors, X=X, labels=labels, intercept=intercept)
    shares = np.bincount(labels, minlength=W.shape[2]) / len(labels)
    return _measure(W, errors, shares, compressions, None, True)


def _measure(
    W: Floats,
    errors: Callable[[Floats], Floats],
    shares: Floats,
    compressions: Sequence[Compression],
    predicted_share: Floats | None,
    by_class: bool,
) -> Quantities:
    whole = errors(W)
    measured = {"error": weighted(whole, shares)}
    if by_class:
        measured["error_balanced"] = whole[:, shares > 0].mean(axis=1)
        known = np.where(shares > 0, whole, np.nan)
        measured |= {f"{CLASS_ERROR}{j}": errors for j, errors in enumerate(known.T)}
    for compression in compressions:
        small = compression.compress(W, predicted_share)
        measured[compression.error_name] = weighted(whole if small is W else errors(small), shares)
        measured |= compression.shares(W)
    return measured
