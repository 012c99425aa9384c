"""The public face of the theories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.compression import Compression, Rounded, usual_compressions
from onebit.datasets.mixture import Mixture
from onebit.datasets.moments import Moments
from onebit.errors import InputError
from onebit.theory.moments import data_columns, mixture_columns
from onebit.theory.standard import standard_columns

if TYPE_CHECKING:
    import pandas as pd

THEORIES = ("all_lambda", "paper", "finite_size", "moment")
_LEAST_LAMBDA, _GREATEST_LAMBDA = 1e-30, 1e30


def predict(
    *,
    penalty: str,
    lambdas: ArrayLike,
    theory: str | None = None,
    bits: Sequence[int | str] = (),
    compressions: Sequence[Compression] | None = None,
    **mixture: Any,
) -> "pd.DataFrame":
    """Predict the error on a Gaussian mixture at each λ, without drawing a training set.

    Parameters
    ----------
    penalty : "l2", "l1" or "linf"
    lambdas : positive numbers
    theory : "all_lambda", "paper", "finite_size" or "moment"
        By default "all_lambda", or "moment" for a general mixture, which no other covers.
    bits : some of 1, "ternary", 2, 4 and 8
        Also give `error_bits_1` and so on. The two limits cannot.
    compressions : optional
        These replace the paper's, so that any can be tried on any penalty.
    **mixture
        `d`, `n`, `k`, and any of `r`, `c`, `sigma`, `sampling`, `priors`, `transition`, `spectrum`.

    Returns
    -------
    A row for each λ, in the order given, and a column for each quantity of docs/outputs.md that
    applies. The last two theories add `<quantity>_stderr`. A λ that is left out has NaN.

    Examples
    --------
    >>> mixture = dict(d=750, n=500, k=5, r=0.8, c=0.3)
    >>> predict(**mixture, penalty="l1", lambdas=[50])["nonzero_share"].round(2).item()
    0.05
    """
    import pandas as pd

    given = Mixture(**mixture)
    usual = "moment" if not given.is_standard else "finite_size" if bits else "all_lambda"
    if bits and theory in THEORIES[:2]:
        raise InputError(f"bits needs the finite_size or the moment theory, not {theory}")
    chosen = _compressions(penalty, bits, compressions)
    return pd.DataFrame(predict_columns(given, penalty, lambdas, theory or usual, chosen))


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
) -> "pd.DataFrame":
    """Predict the error of training on `counts` rows of classes that have these moments.

    Parameters
    ----------
    means, covariances, counts : arrays of shapes (k, d), (k, d, d) and (k,)
        Estimate the moments from far more rows than `counts`.
    c, transition, sampling
        The label noise, as for a mixture.
    intercept : bool
        Whether the classifier has an intercept, which is not penalised.
    test : (X, y), optional
        Rows, and their classes' positions, on which to score the predicted weights. That is more
        accurate than the default, which scores them on Gaussians in the shares of `counts`.
    penalty, lambdas, bits, compressions
        As for `predict`, whose table it returns.

    Examples
    --------
    >>> means, covariances = 2 * np.eye(2, 10), [np.eye(10)] * 2
    >>> curve = predict_from_moments(means, covariances, [500, 500], penalty="l2", lambdas=[10])
    >>> curve["error"].round(2).item()
    0.08
    """
    import pandas as pd

    arrays = [np.asarray(each, float) for each in (means, covariances, counts)]
    moments = Moments(arrays[0], arrays[1], arrays[2], c, transition, sampling, intercept)
    rows, (k, d) = None, moments.means.shape
    if test is not None:
        rows = X, y = np.asarray(test[0], float), np.asarray(test[1])
        if y.ndim != 1 or X.shape != (len(y), d) or y.dtype.kind not in "iu" or not len(y):
            raise InputError(f"test must be rows of {d} features, and a whole number for each")
        if y.min() < 0 or y.max() >= k:
            raise InputError(f"test's classes must be positions from 0 to {k - 1}")
    grid, chosen = _checked(lambdas), _compressions(penalty, bits, compressions)
    return pd.DataFrame({"lambda": grid} | data_columns(moments, penalty, grid, chosen, rows))


def predict_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: ArrayLike,
    theory: str = "all_lambda",
    compressions: Sequence[Compression] | None = None,
) -> dict[str, Floats]:
    """The columns of `predict`, without importing pandas."""
    grid, chosen = _checked(lambdas), _compressions(penalty, (), compressions)
    if theory not in THEORIES:
        raise InputError(f"theory must be one of {', '.join(THEORIES)}; got {theory!r}")
    if theory == "moment":
        return {"lambda": grid} | mixture_columns(mixture, penalty, grid, chosen)
    if not mixture.is_standard:
        raise InputError(
            f"the {theory} theory has no priors, transition, spectrum or sigma for each class; "
            'use theory="moment"'
        )
    return standard_columns(mixture, penalty, grid, theory, chosen)


def _compressions(
    penalty: str, bits: Sequence[int | str], given: Sequence[Compression] | None
) -> Sequence[Compression]:
    return [*(usual_compressions(penalty) if given is None else given), *map(Rounded, bits)]


def _checked(lambdas: ArrayLike) -> Floats:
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
