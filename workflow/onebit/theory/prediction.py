"""The public face of the three theories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.compression import Compression, usual_compressions
from onebit.datasets.parameters import Mixture
from onebit.errors import InputError
from onebit.metrics import q_k
from onebit.theory.finite_size import finite_size_columns, finite_size_draws
from onebit.theory.limit import solve_limit
from onebit.theory.prox import prox_for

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
    sampling: str = "iid",
    compressions: Sequence[Compression] | None = None,
) -> "pd.DataFrame":
    """One row for each λ, in the order given, and a column for each quantity that applies.

    Every theory gives `error` and `margin`, with `nonzero_share` for `l1` and `boundary_share`
    for `linf`. `finite_size` adds `error_sparsified` for `l1`, `error_one_bit` for `linf`, and
    `<quantity>_stderr` for each quantity. Only `finite_size` depends on `sampling`.
    `compressions` replaces those of the paper, so that any can be tried on any penalty.
    """
    import pandas as pd

    mixture = Mixture(d, n, k, r, c, sigma, sampling)
    return pd.DataFrame(predict_columns(mixture, penalty, lambdas, theory, compressions))


def predict_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: ArrayLike,
    theory: str = "all_lambda",
    compressions: Sequence[Compression] | None = None,
) -> dict[str, Floats]:
    """The columns of `predict`, without importing pandas."""
    prox, grid = prox_for(penalty), _checked(lambdas)
    if theory not in THEORIES:
        raise InputError(f"theory must be one of {', '.join(THEORIES)}; got {theory!r}")
    if theory == "finite_size":
        draws = finite_size_draws(mixture.d, mixture.k)
        chosen = usual_compressions(penalty) if compressions is None else compressions
        return {"lambda": grid} | finite_size_columns(mixture, penalty, grid, draws, chosen)
    limit = solve_limit(mixture, prox, grid, feedback=theory == "all_lambda")
    columns = {"lambda": grid, "error": q_k(limit.margin, mixture.k), "margin": limit.margin}
    if prox.share_name:
        columns[prox.share_name] = limit.share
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
