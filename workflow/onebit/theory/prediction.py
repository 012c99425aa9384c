"""The public face of the theories."""

from __future__ import annotations  # `inspect` would otherwise look up the lazy imports

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.compression import Compression, Rounded, usual_compressions
from onebit.datasets.mixture import Mixture
from onebit.datasets.moments import Moments
from onebit.errors import InputError
from onebit.metrics.symmetric import q_k
from onebit.solvers.penalties import PENALTIES
from onebit.solvers.theories import LIMITS, MOMENT, STANDARD, theories_for
from onebit.theory.draws import Columns
from onebit.theory.finite_size import finite_size_columns, finite_size_draws
from onebit.theory.limit import solve_limit
from onebit.theory.moments import TestSet, data_columns, mixture_columns
from onebit.theory.prox import prox_for

if TYPE_CHECKING:
    import pandas as pd

THEORIES = (*STANDARD, MOMENT)
_ALL_LAMBDA = "all_lambda"
_LEAST_LAMBDA = 1e-30
_GREATEST_LAMBDA = 1e30


def predict(
    *,
    penalty: str,
    lambdas: ArrayLike,
    theory: str | None = None,
    bits: Sequence[int | str] = (),
    compressions: Sequence[Compression] | None = None,
    **mixture: Any,
) -> pd.DataFrame:
    """Predict the error on a Gaussian mixture at each λ, without drawing a training set.

    Parameters
    ----------
    penalty : str
        "l2", "l1", "linf", or the name of a penalty that you added.
    lambdas : array of shape (L,)
        Positive values of λ.
    theory : {"all_lambda", "paper", "finite_size", "moment"}, optional
        By default it is "all_lambda", or "finite_size" with `bits` or `compressions`. For a
        general mixture or a penalty that you added it is "moment", the only one that covers them.
    bits : sequence of {1, "ternary", 2, 4, 8}, optional
        Also predict the error after rounding to each of these, as `error_bits_1` and so on. Only
        "finite_size" and "moment" can.
    compressions : sequence of Compression, optional
        These replace the penalty's usual compression, so that any can be tried on any penalty.
    **mixture
        The mixture's parameters, as for `draw_mixture`.

    Returns
    -------
    pandas.DataFrame
        A row for each λ, in the order given, and a column for each quantity of docs/outputs.md
        that applies. "finite_size" and "moment" add standard errors, as `error_stderr` and so on.
        A λ for which the theory has no answer has NaN.

    Examples
    --------
    >>> from onebit.theory import predict
    >>> mixture = dict(d=750, n=500, k=5, r=0.8, c=0.3)
    >>> predict(**mixture, penalty="l1", lambdas=[50])["nonzero_share"].round(2).item()
    0.05
    """
    import pandas as pd

    given = Mixture(**mixture)
    chosen = _compressions(penalty, bits, compressions)
    if theory is None:
        theory = _usual_theory(given, penalty, compressed=bool(bits or compressions))
    if bits and theory in LIMITS:
        raise InputError(f"bits needs the finite_size or the moment theory, not {theory}")
    return pd.DataFrame(predict_columns(given, penalty, lambdas, theory, chosen))


def predict_from_moments(
    means: ArrayLike,
    covariances: ArrayLike,
    counts: ArrayLike,
    *,
    penalty: str,
    lambdas: ArrayLike,
    c: float = 0.0,
    transition: ArrayLike | None = None,
    sampling: str = "iid",
    intercept: bool = False,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    bits: Sequence[int | str] = (),
    compressions: Sequence[Compression] | None = None,
) -> pd.DataFrame:
    """Predict the error at each λ from the classes' means and covariances.

    Parameters
    ----------
    means, covariances : arrays of shapes (k, d) and (k, d, d)
        The moments of each class. Estimate them from far more rows than `counts`.
    counts : array of shape (k,)
        The number of training rows of each class.
    penalty, lambdas
        As for `predict`.
    c : float, default=0.0
        The share of the training labels that are flipped to another class.
    transition : array of shape (k, k), optional
        In place of `c`: row a has the shares of the labels that class a is given.
    sampling : {"iid", "balanced"}, default="iid"
        Whether the flips are independent, or have exact counts.
    intercept : bool, default=False
        Whether the classifier has an intercept, which is not penalised.
    test : (X, y), optional
        Rows on which to score the predicted weights, and their classes, numbered from 0. That is
        more accurate than the default, which scores them on Gaussians in the shares of `counts`.
    bits, compressions
        As for `predict`.

    Returns
    -------
    pandas.DataFrame
        The same table as `predict` returns.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.theory import predict_from_moments
    >>> means, covariances = 2 * np.eye(2, 10), [np.eye(10)] * 2
    >>> curve = predict_from_moments(means, covariances, [500, 500], penalty="l2", lambdas=[10])
    >>> curve["error"].round(2).item()
    0.08
    """
    import pandas as pd

    moments = Moments(
        np.asarray(means, float),
        np.asarray(covariances, float),
        np.asarray(counts, float),
        c,
        transition,
        sampling,
        intercept,
    )
    test_set = None if test is None else _checked_test_set(test, moments)
    grid = _checked_lambdas(lambdas)
    chosen = _compressions(penalty, bits, compressions)
    return pd.DataFrame({"lambda": grid} | data_columns(moments, penalty, grid, chosen, test_set))


def predict_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: ArrayLike,
    theory: str = _ALL_LAMBDA,
    compressions: Sequence[Compression] | None = None,
    most_draws: int = 1000,
) -> Columns:
    """Compute the columns of `predict` as arrays, without importing pandas.

    Parameters
    ----------
    mixture : Mixture
        An `onebit.datasets.mixture.Mixture`, which takes the parameters that `draw_mixture` lists.
    penalty, lambdas
        As for `predict`.
    theory : str, default="all_lambda"
        One of `THEORIES`.
    compressions : sequence of Compression, optional
        As for `predict`.
    most_draws : int, default=1000
        The most random draws to average. The moment theory still takes 16 or more.

    Returns
    -------
    dict of ndarray
        `lambda` and each predicted quantity, with one value for each λ.

    Examples
    --------
    >>> from onebit.datasets.mixture import Mixture
    >>> from onebit.theory import predict_columns
    >>> list(predict_columns(Mixture(d=750, n=500, k=5), "l2", [10, 100]))
    ['lambda', 'error', 'margin']
    """
    grid = _checked_lambdas(lambdas)
    chosen = _compressions(penalty, (), compressions)
    if theory not in THEORIES:
        raise InputError(f"theory must be one of {', '.join(THEORIES)}; got {theory!r}")
    if theory == MOMENT:
        columns = mixture_columns(mixture, penalty, grid, chosen, most_draws)
    elif not mixture.is_standard:
        raise InputError(
            f"the {theory} theory has no priors, transition, spectrum or sigma for each class; "
            f'use theory="{MOMENT}"'
        )
    elif theory in LIMITS:
        columns = _limit_columns(mixture, penalty, grid, feedback=theory == _ALL_LAMBDA)
    else:
        draws = min(finite_size_draws(mixture.d, mixture.k), most_draws)
        columns = finite_size_columns(mixture, penalty, grid, draws, chosen)
    return {"lambda": grid} | columns


def _limit_columns(mixture: Mixture, penalty: str, lambdas: Floats, *, feedback: bool) -> Columns:
    prox = prox_for(penalty)
    limit = solve_limit(mixture, prox, lambdas, feedback=feedback)
    columns = {"error": q_k(limit.margin, mixture.k), "margin": limit.margin}
    if prox.share_name:
        columns[prox.share_name] = limit.share
    return columns


def _usual_theory(mixture: Mixture, penalty: str, *, compressed: bool) -> str:
    """The quickest theory that holds at every λ and, if asked, gives compressed errors."""
    if penalty not in PENALTIES:
        raise InputError(f"penalty must be one of {', '.join(PENALTIES)}; got {penalty!r}")
    theories = theories_for(mixture, penalty, with_moments=False)
    if _ALL_LAMBDA in theories and not compressed:
        return _ALL_LAMBDA
    # If none applies, the moment theory says which penalties it covers.
    return next((theory for theory in theories if theory not in LIMITS), MOMENT)


def _compressions(
    penalty: str, bits: Sequence[int | str], given: Sequence[Compression] | None
) -> Sequence[Compression]:
    if given is None:
        return usual_compressions(penalty, bits)
    return [*given, *map(Rounded, bits)]


def _checked_test_set(test: tuple[ArrayLike, ArrayLike], moments: Moments) -> TestSet:
    k, d = moments.means.shape
    X = np.asarray(test[0], float)
    y = np.asarray(test[1])
    if y.ndim != 1 or X.shape != (len(y), d) or y.dtype.kind not in "iu" or not len(y):
        raise InputError(f"test must be rows of {d} features, and a whole number for each")
    if y.min() < 0 or y.max() >= k:
        raise InputError(f"test's classes must be positions from 0 to {k - 1}")
    return X, y


def _checked_lambdas(lambdas: ArrayLike) -> Floats:
    try:
        grid = np.array(lambdas, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"lambdas must be a list of numbers: {error}") from error
    if grid.ndim != 1 or grid.size == 0:
        raise InputError(f"lambdas must be a non-empty list of numbers; got shape {grid.shape}")
    outside = ~((grid >= _LEAST_LAMBDA) & (grid <= _GREATEST_LAMBDA))
    if outside.any():
        raise InputError(
            f"lambdas must be positive, from {_LEAST_LAMBDA:g} to {_GREATEST_LAMBDA:g}; "
            f"got {grid[outside][0]:g}"
        )
    return grid
