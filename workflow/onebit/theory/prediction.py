"""The public face of the three theories."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from onebit.arrays import Floats
from onebit.errors import InputError
from onebit.metrics import q_k
from onebit.theory.finite_size import finite_size_columns, finite_size_draws
from onebit.theory.limit import solve_limit
from onebit.theory.model import Mixture
from onebit.theory.rules import rule_for

if TYPE_CHECKING:
    import pandas as pd

THEORIES = ("all_lambda", "paper", "finite_size")
_LEAST_LAMBDA, _GREATEST_LAMBDA = 1e-30, 1e30


def predict(
    *,
    d: int,
    n: int,
    k: int,
    r: float,
    c: float,
    sigma: float,
    penalty: str,
    lambdas: ArrayLike,
    theory: str = "all_lambda",
) -> "pd.DataFrame":
    """One row for each λ, in the order given, and a column for each quantity that applies.

    Every theory gives `error` and `margin`, with `nonzero_share` for `l1` and `boundary_share`
    for `linf`. `finite_size` adds `error_sparsified` for `l1`, `error_one_bit` for `linf`, and
    `<quantity>_stderr` for each quantity. c is the share of labels really corrupted.
    """
    import pandas as pd

    columns = predict_columns(
        d=d, n=n, k=k, r=r, c=c, sigma=sigma, penalty=penalty, lambdas=lambdas, theory=theory
    )
    return pd.DataFrame(columns)


def predict_columns(
    *,
    d: int,
    n: int,
    k: int,
    r: float,
    c: float,
    sigma: float,
    penalty: str,
    lambdas: ArrayLike,
    theory: str = "all_lambda",
) -> dict[str, Floats]:
    """The columns of `predict`, without importing pandas."""
    mixture, rule, grid = Mixture(d, n, k, r, c, sigma), rule_for(penalty), _checked(lambdas)
    if theory not in THEORIES:
        raise InputError(f"theory must be one of {', '.join(THEORIES)}; got {theory!r}")
    if theory == "finite_size":
        draws = finite_size_draws(mixture.d, mixture.k)
        return {"lambda": grid} | finite_size_columns(mixture, rule, grid, draws)
    limit = solve_limit(mixture, rule, grid, feedback=theory == "all_lambda")
    columns = {"lambda": grid, "error": q_k(limit.margin, mixture.k), "margin": limit.margin}
    if rule.share_name:
        columns[rule.share_name] = limit.share
    return columns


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
