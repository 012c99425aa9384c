"""Choices of λ for a mixture, made from the theory alone.

The limit only sets the range to search. It is too hopeful where few weights are free or the labels
are unevenly common, so the finite-size model picks λ and states the error. For a
general mixture, the moment theory does.
"""

from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.checks import is_number
from onebit.compression import usual_compressions
from onebit.datasets.mixture import Mixture
from onebit.errors import InputError
from onebit.labels.noise import Sampling
from onebit.metrics import margin_of
from onebit.solvers.grids import mixture_grid
from onebit.solvers.penalties import PENALTIES
from onebit.theory.finite_size import draw_cost, finite_size_columns, finite_size_fits
from onebit.theory.limit import State
from onebit.theory.moments import mixture_columns, moments_fit
from onebit.theory.prox import PROXES, prox_for
from onebit.theory.rows import Rows

Columns = dict[str, Floats]

_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 2**26, 4, 192
_SCAN_POINTS, _ZOOM_POINTS = 14, 9
_MAP_POINTS, _MAP_WORK = 9, 2**21
_MOST_WEIGHTS = 10**6  # beyond this, features are merged
_REGRET = 0.003  # the most error that is given up to lower the other error


@dataclass(frozen=True)
class BestLambda:
    """The recommended λ, and what the theory predicts there.

    `l1` has the sparsified error and the non-zero share; `linf` the one-bit error and the
    boundary share; `l2` neither.
    """

    lambda_: float
    error: float
    compressed_error: float | None
    share: float | None


class Sparsity(NamedTuple):
    lambda_: float
    nonzero_share: float
    error: float


def best_lambda(*, penalty: str, compressed: bool = False, **keys: Any) -> BestLambda:
    """The λ of least error: of the weights as they are or, with `compressed`, once compressed.

    `keys` describe the mixture, as for `predict`. Among λ that are nearly as good, the other error
    decides. On a plateau it is the near edge.

    >>> round(best_lambda(d=750, n=500, k=5, r=0.8, c=0.3, penalty="l1").lambda_)
    30
    """
    mixture, compressions = Mixture(**keys), usual_compressions(penalty)
    prox, names = prox_for(penalty), _error_names(penalty, compressed)
    curve = _near_best(mixture, penalty, names, _draws(mixture) // 3, _draws(mixture))
    point = {name: float(column[_least(curve, names)]) for name, column in curve.items()}
    return BestLambda(
        lambda_=point["lambda"],
        error=point["error"],
        compressed_error=point[compressions[0].error_name] if compressions else None,
        share=point[prox.share_name] if prox.share_name else None,
    )


def most_sparsity(*, target_error: float, **keys: Any) -> Sparsity | None:
    """The largest `l1` λ that keeps the error within the target, or None if there is none.

    `keys` describe the mixture, as for `predict`. To be safe, the predicted error plus two of its
    standard errors must be within the target.
    """
    mixture = Mixture(**keys)
    _check_target(target_error, mixture.k)
    draws, found = _draws(mixture), None
    curve = _scan(mixture, "l1", draws // 3)
    last = max(np.flatnonzero(curve["error"] <= target_error), default=curve["error"].argmin())
    lambdas = _between(curve["lambda"], float(last) - 1.5, float(last) + 1)
    for _ in range(2):
        curve = _predicted(mixture, "l1", lambdas, draws)
        meets = np.flatnonzero(curve["error"] + 2 * curve["error_stderr"] <= target_error)
        if not len(meets):
            break
        found = Sparsity(
            *(float(curve[q][meets[-1]]) for q in ("lambda", "nonzero_share", "error"))
        )
        lambdas = _between(lambdas, meets[-1], meets[-1] + 1, 5)
    return found


def advice_rows(mixture: Mixture, target_error: float) -> list[dict[str, str | float]]:
    """A mixture's rows of advice.csv, with NaN where a value does not apply or is out of reach."""

    def row(goal: str, penalty: str, *values: float | None) -> dict[str, str | float]:
        names = ("lambda", "error", "compressed_error", "share")
        numbers = zip(names, np.array(values, dtype=float).tolist(), strict=True)
        return {"goal": goal, "penalty": penalty, **dict(numbers)}

    rows, fits = [], finite_size_fits(_coordinates(mixture), mixture.k)
    fits &= mixture.is_standard or moments_fit(mixture.d, mixture.k)
    for penalty, compressed in [*((penalty, False) for penalty in PROXES), ("linf", True)]:
        best = (
            best_lambda(**vars(mixture), penalty=penalty, compressed=compressed) if fits else None
        )
        goal = "least one-bit error" if compressed else "least error"
        rows.append(row(goal, penalty, *(astuple(best) if best else [None] * 4)))
    sparsest = most_sparsity(**vars(mixture), target_error=target_error) if fits else None
    lam, share, error = sparsest or [None] * 3
    goal = f"most sparsity at error ≤ {target_error:g}"
    return [*rows, row(goal, "l1", lam, error, error, share)]


@dataclass(frozen=True)
class CompressionMaps:
    """Arrays (len(c), len(d_over_n)), each at its own best λ. n, k, r and σ are held fixed.

    `margin_ratio` is the margin that the one-bit error stands for, over ridge's. It shows the cost
    of one bit even where both errors are tiny. `sparsification` is d over the fewest non-zero
    weights a class that keep the target error, and NaN where no λ does.
    """

    c: Floats
    d_over_n: Floats
    ridge_error: Floats
    one_bit_error: Floats
    margin_ratio: Floats
    sparsification: Floats


def compression_maps(
    *,
    d: int,
    n: int,
    k: int,
    r: float,
    sigma: float,
    target_error: float,
    sampling: Sampling = "iid",
) -> CompressionMaps:
    """The cost of one bit and the reachable sparsity, over c and from d/10 to 10·d features."""
    _check_target(target_error, Mixture(d, n, k, r, 0.0, sigma, sampling).k)
    corruptions = np.linspace(0, 0.9 * (k - 1) / k, _MAP_POINTS)
    sizes = np.unique(np.ceil(np.round(d * np.geomspace(0.1, 10, _MAP_POINTS), 6)))
    cells = [
        [_map_cell(Mixture(size, n, k, r, c, sigma, sampling), target_error) for size in sizes]
        for c in corruptions
    ]
    return CompressionMaps(corruptions, sizes / n, *np.moveaxis(np.array(cells), -1, 0))


def _map_cell(mixture: Mixture, target_error: float) -> tuple[float, float, float, float]:
    if not finite_size_fits(_coordinates(mixture), mixture.k):
        return np.nan, np.nan, np.nan, np.nan
    draws = min(_draws(mixture, _MAP_WORK), 24)
    ridge, signs = (
        _near_best(mixture, penalty, _error_names(penalty, True), draws // 4, draws)
        for penalty in ("l2", "linf")
    )
    errors = ridge["error"].min(), signs["error_one_bit"].min()
    full, one_bit = margin_of(np.array(errors), mixture.k)
    ratio = one_bit / full if 0 < full < np.inf else np.nan

    sparse = _scan(mixture, "l1", draws)
    if not len(meets := np.flatnonzero(sparse["error"] <= target_error)):
        return *errors, ratio, np.nan
    # Between the last λ that meets the target and the next, on the scale of margins.
    pair = slice(meets[-1], meets[-1] + 2)
    margins = -np.minimum(margin_of(sparse["error"][pair], mixture.k), 40)
    share = np.interp(
        -margin_of(target_error, mixture.k), margins, sparse["nonzero_share"][pair] ** 0.5
    )
    return *errors, ratio, float(1 / share**2)


def _error_names(penalty: str, compressed: bool) -> list[str]:
    """The errors to keep low, the one that matters most first."""
    names = ["error", *(compression.error_name for compression in usual_compressions(penalty))]
    return names[::-1] if compressed else names


def _near_best(
    mixture: Mixture, penalty: str, names: list[str], scan_draws: int, draws: int
) -> Columns:
    """A fine curve around the best λ of a rough one."""
    rough = _scan(mixture, penalty, scan_draws)
    best = _least(rough, names)
    lambdas = _between(rough["lambda"], best - 1.5, best + 1.5)
    return _predicted(mixture, penalty, lambdas, draws)


@lru_cache(maxsize=3)  # several goals start from the same scan
def _scan(mixture: Mixture, penalty: str, draws: int) -> Columns:
    """A curve from where most weights that can be are free, to where hardly any is."""
    if not mixture.is_standard:
        grid = mixture_grid(PENALTIES[penalty], mixture)
        return _predicted(mixture, penalty, np.array(grid[1::2]), draws // 8)
    most, fewest = min(mixture.d, mixture.n), 1e-3 if penalty == "l2" else 0.2
    ends = np.array([3.0, np.log(fewest / most)])
    prox = prox_for(penalty)
    low, high = State(mixture, prox, ends, Rows.any_classes(mixture), feedback=True).lambdas
    # The error changes fastest towards λ_max, so the points close up there.
    spacing = np.linspace(1, 0, _SCAN_POINTS) ** (1 if penalty == "l2" else 1.5)
    return _predicted(mixture, penalty, high * (low / high) ** spacing, draws)


def _predicted(mixture: Mixture, penalty: str, lambdas: Floats, draws: int) -> Columns:
    compressions = usual_compressions(penalty)
    if not mixture.is_standard:
        curve = {"lambda": lambdas} | mixture_columns(
            mixture, penalty, lambdas, compressions, draws
        )
        return {name: values[~np.isnan(curve["error"])] for name, values in curve.items()}
    coordinates = _coordinates(mixture)
    columns = finite_size_columns(
        mixture, penalty, lambdas, max(draws, 2), compressions, coordinates
    )
    return {"lambda": lambdas} | columns


def _check_target(target_error: float, k: int) -> None:
    if not (is_number(target_error) and 0 < target_error < (k - 1) / k):
        raise InputError(
            f"target_error must be above 0 and below (k−1)/k = {1 - 1 / k:.6g}, the error of "
            f"guessing; got {target_error!r}"
        )


def _coordinates(mixture: Mixture) -> int:
    return min(mixture.d, _MOST_WEIGHTS // mixture.k)


def _draws(mixture: Mixture, work: int = _WORK) -> int:
    affordable = work // draw_cost(_coordinates(mixture), mixture.k)
    return int(np.clip(affordable, _FEWEST_DRAWS, _MOST_DRAWS))


def _least(curve: Columns, names: list[str]) -> int:
    """The first λ within 1% of the least sum of errors, where the first is near its own least."""
    allowed = curve[names[0]] <= curve[names[0]].min() + _REGRET
    total = np.where(allowed, sum(curve[name] for name in names), np.inf)
    return int(np.argmax(total <= total.min() + min(0.01 * total.min(), 1e-4)))


def _between(lambdas: Floats, first: float, last: float, points: int = _ZOOM_POINTS) -> Floats:
    """λ values between two positions of a grid, which need not be whole or inside it."""
    ends = np.interp([first, last], np.arange(len(lambdas)), np.log(lambdas))
    return np.exp(np.linspace(ends[0], ends[1], points))
