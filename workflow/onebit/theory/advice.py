"""Choices of λ for a mixture, made from the theory alone.

The limit only sets the range to search. It is too hopeful where few weights are free or the labels
are unevenly common, so the finite-size model picks λ and states the error. For a general mixture,
the moment theory does.
"""

from dataclasses import dataclass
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
from onebit.solvers.theories import MOMENT, theories_for
from onebit.theory.draws import Columns, affordable_draws
from onebit.theory.finite_size import draw_cost, finite_size_columns, finite_size_fits
from onebit.theory.limit import State
from onebit.theory.moments import mixture_columns, moments_fit
from onebit.theory.prox import PROXES, prox_for
from onebit.theory.row_groups import RowGroups

_WORK = 2**26
_FEWEST_DRAWS = 4
_MOST_DRAWS = 192
_SCAN_POINTS = 14
_ZOOM_POINTS = 9
_MAP_POINTS = 9  # along each axis
_MAP_WORK = 2**21
_MOST_MAP_DRAWS = 24
_MOST_WEIGHTS = 10**6  # beyond this, features are merged


@dataclass(frozen=True)
class BestLambda:
    """The recommended λ, and what the theory predicts there.

    Attributes
    ----------
    lambda_ : float
        The recommended λ.
    error : float
        The error of the weights as they are.
    compressed_error : float or None
        The sparsified error for `l1`, the one-bit error for `linf`, and None for `l2`.
    share : float or None
        The share of weights that are non-zero for `l1`, or on the boundary for `linf`. It is None
        for `l2`.
    """

    lambda_: float
    error: float
    compressed_error: float | None
    share: float | None


class Sparsity(NamedTuple):
    """The sparsest `l1` solution that meets a target error.

    Attributes
    ----------
    lambda_ : float
        Its λ.
    nonzero_share : float
        The predicted share of non-zero weights.
    error : float
        The predicted error.
    """

    lambda_: float
    nonzero_share: float
    error: float


def best_lambda(*, penalty: str, compressed: bool = False, **keys: Any) -> BestLambda:
    """Find the λ of least predicted error. If many are about as good, it is the smallest of them.

    Parameters
    ----------
    penalty : {"l2", "l1", "linf"}
        The penalty whose λ is wanted.
    compressed : bool, default=False
        Minimise the error after compression: sparsification for `l1`, and signs for `linf`.
    **keys
        The mixture's parameters, as for `draw_mixture`.

    Returns
    -------
    BestLambda
        The λ, with the errors that are predicted there.

    Examples
    --------
    >>> from onebit.theory.advice import best_lambda
    >>> round(best_lambda(d=750, n=500, k=5, r=0.8, c=0.3, penalty="l1").lambda_)
    30
    """
    mixture = Mixture(**keys)
    prox = prox_for(penalty)
    compressions = usual_compressions(penalty)
    goal = compressions[0].error_name if compressed and compressions else "error"
    draws = _draws(mixture)
    curve = _near_best(mixture, penalty, goal, draws // 3, draws)
    best = _least(curve[goal])
    point = {name: float(column[best]) for name, column in curve.items()}
    return BestLambda(
        lambda_=point["lambda"],
        error=point["error"],
        compressed_error=point[compressions[0].error_name] if compressions else None,
        share=point[prox.share_name] if prox.share_name else None,
    )


def most_sparsity(*, target_error: float, **keys: Any) -> Sparsity | None:
    """Find the largest `l1` λ that keeps the predicted error within a target.

    Parameters
    ----------
    target_error : float
        The largest acceptable error, as a fraction. To be safe, the predicted error plus two of
        its standard errors must be within it.
    **keys
        The mixture's parameters, as for `draw_mixture`.

    Returns
    -------
    Sparsity or None
        The λ with its share of non-zero weights, or None if no λ meets the target.

    Examples
    --------
    >>> from onebit.theory.advice import most_sparsity
    >>> sparsest = most_sparsity(d=750, n=500, k=5, r=0.8, c=0.3, target_error=0.01)
    >>> round(sparsest.nonzero_share, 2)
    0.04
    """
    mixture = Mixture(**keys)
    _check_target(target_error, mixture.k)
    draws = _draws(mixture)
    curve = _scan(mixture, "l1", draws // 3)
    last = max(np.flatnonzero(curve["error"] <= target_error), default=curve["error"].argmin())
    lambdas = _between(curve["lambda"], float(last) - 1.5, float(last) + 1)
    found = None
    # The second round looks between the last λ that meets the target and the next.
    for _ in range(2):
        curve = _predicted(mixture, "l1", lambdas, draws)
        meets = np.flatnonzero(curve["error"] + 2 * curve["error_stderr"] <= target_error)
        if not len(meets):
            break
        last = meets[-1]
        found = Sparsity(
            lambda_=float(curve["lambda"][last]),
            nonzero_share=float(curve["nonzero_share"][last]),
            error=float(curve["error"][last]),
        )
        lambdas = _between(lambdas, last, last + 1, 5)
    return found


def advice_rows(mixture: Mixture, target_error: float) -> list[dict[str, str | float]]:
    """A mixture's rows of advice.csv, with NaN where a value does not apply or is out of reach."""
    goals = [("least error", penalty, False) for penalty in PROXES]
    goals.append(("least one-bit error", "linf", True))
    rows = []
    for goal, penalty, compressed in goals:
        best = None
        if _fits(mixture, penalty):
            best = best_lambda(**vars(mixture), penalty=penalty, compressed=compressed)
        rows.append(_row(goal, penalty, best))

    best = None
    if _fits(mixture, "l1"):
        sparsest = most_sparsity(**vars(mixture), target_error=target_error)
        if sparsest is not None:
            # The weights are sparse as they are, so the two errors are the same.
            error = sparsest.error
            best = BestLambda(sparsest.lambda_, error, error, sparsest.nonzero_share)
    rows.append(_row(f"most sparsity at error ≤ {target_error:g}", "l1", best))
    return rows


def _row(goal: str, penalty: str, best: BestLambda | None) -> dict[str, str | float]:
    if best is None:
        best = BestLambda(np.nan, np.nan, None, None)
    return {
        "goal": goal,
        "penalty": penalty,
        "lambda": best.lambda_,
        "error": best.error,
        "compressed_error": np.nan if best.compressed_error is None else best.compressed_error,
        "share": np.nan if best.share is None else best.share,
    }


@dataclass(frozen=True)
class CompressionMaps:
    """What compression costs, over c and d/n, with n, k, r and σ held fixed.

    Each map has a row for each c and a column for each d/n. Each cell is at its own best λ.

    Attributes
    ----------
    c, d_over_n : ndarray
        The two axes.
    ridge_error, one_bit_error : ndarray
        The least error of ridge, and of the signs of `linf`.
    margin_ratio : ndarray
        The margin that corresponds to the one-bit error, over that of ridge. It shows the cost of
        one bit even where both errors are tiny.
    sparsification : ndarray
        d over the fewest non-zero weights per class that meet the target error, or NaN where no λ
        meets it.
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
    """Map the cost of one-bit weights and the reachable sparsity, over c and d/n.

    Parameters
    ----------
    d : int
        The number of features at the centre of the map, which runs from d/10 to 10·d.
    n, k, r, sigma
        The mixture's parameters, as for `draw_mixture`.
    target_error : float
        The error that the sparse weights must stay within.
    sampling : {"iid", "balanced"}, default="iid"
        Whether classes and flips are independent, or have exact counts.

    Returns
    -------
    CompressionMaps
        The maps, with nine values of c and up to nine of d.

    Examples
    --------
    >>> from onebit.theory.advice import compression_maps
    >>> maps = compression_maps(d=1, n=100, k=2, r=0, sigma=1, target_error=0.1)
    >>> maps.d_over_n.tolist()
    [0.01, 0.02, 0.04, 0.06, 0.1]
    """
    _check_target(target_error, Mixture(d, n, k, r, 0.0, sigma, sampling).k)
    corruptions = np.linspace(0, 0.9 * (k - 1) / k, _MAP_POINTS)
    sizes = np.unique(np.ceil(np.round(d * np.geomspace(0.1, 10, _MAP_POINTS), 6)))
    cells = [
        [_map_cell(Mixture(size, n, k, r, c, sigma, sampling), target_error) for size in sizes]
        for c in corruptions
    ]
    return CompressionMaps(corruptions, sizes / n, *np.moveaxis(np.array(cells), -1, 0))


def _map_cell(mixture: Mixture, target_error: float) -> tuple[float, float, float, float]:
    """The values of `CompressionMaps` at one c and one d."""
    if not _fits(mixture, "l2"):
        return np.nan, np.nan, np.nan, np.nan
    draws = min(_draws(mixture, _MAP_WORK), _MOST_MAP_DRAWS)
    ridge = _near_best(mixture, "l2", "error", draws // 4, draws)
    signs = _near_best(mixture, "linf", "error_one_bit", draws // 4, draws)
    ridge_error = ridge["error"].min()
    one_bit_error = signs["error_one_bit"].min()
    ridge_margin, one_bit_margin = margin_of([ridge_error, one_bit_error], mixture.k)
    ratio = one_bit_margin / ridge_margin if 0 < ridge_margin < np.inf else np.nan
    return ridge_error, one_bit_error, ratio, _sparsification(mixture, target_error, draws)


def _sparsification(mixture: Mixture, target_error: float, draws: int) -> float:
    """One over the least non-zero share that keeps the target error, or NaN if none does."""
    curve = _scan(mixture, "l1", draws)
    meets = np.flatnonzero(curve["error"] <= target_error)
    if not len(meets):
        return np.nan
    # Between the last λ that meets the target and the next, the margin is nearly linear in the
    # root of the share. Margins are negated, since `interp` needs them to rise.
    pair = slice(meets[-1], meets[-1] + 2)
    margins = np.minimum(margin_of(curve["error"][pair], mixture.k), 40)
    wanted = margin_of(target_error, mixture.k)
    root = np.interp(-wanted, -margins, curve["nonzero_share"][pair] ** 0.5)
    return float(1 / root**2)


def _needs_moments(mixture: Mixture, penalty: str) -> bool:
    return MOMENT in theories_for(mixture, penalty, with_moments=False)


def _fits(mixture: Mixture, penalty: str) -> bool:
    """Whether the mixture is small enough for the theory that would give its advice."""
    if _needs_moments(mixture, penalty):
        return moments_fit(mixture.d, mixture.k)
    return finite_size_fits(_coordinates(mixture), mixture.k)


def _near_best(mixture: Mixture, penalty: str, goal: str, scan_draws: int, draws: int) -> Columns:
    """A fine curve around the λ at which a rough one has the least `goal`, which names an error."""
    rough = _scan(mixture, penalty, scan_draws)
    best = _least(rough[goal])
    lambdas = _between(rough["lambda"], best - 1.5, best + 1.5)
    return _predicted(mixture, penalty, lambdas, draws)


@lru_cache(maxsize=3)  # several goals start from the same scan
def _scan(mixture: Mixture, penalty: str, draws: int) -> Columns:
    """A curve from where most weights that can be are free, to where hardly any is."""
    if _needs_moments(mixture, penalty):
        grid = mixture_grid(PENALTIES[penalty], mixture)
        return _predicted(mixture, penalty, np.array(grid[1::2]), draws // 8)
    prox = prox_for(penalty)
    spacing = np.linspace(1, 0, _SCAN_POINTS)
    if prox.is_linear:
        fewest_free = 1e-3
    else:
        fewest_free = 0.2
        # The error changes fastest towards λ_max, so the points close up there.
        spacing = spacing**1.5
    odds = np.array([3.0, np.log(fewest_free / min(mixture.d, mixture.n))])
    low, high = State(mixture, prox, odds, RowGroups.any_classes(mixture), feedback=True).lambdas
    return _predicted(mixture, penalty, high * (low / high) ** spacing, draws)


def _predicted(mixture: Mixture, penalty: str, lambdas: Floats, draws: int) -> Columns:
    compressions = usual_compressions(penalty)
    if _needs_moments(mixture, penalty):
        columns = mixture_columns(mixture, penalty, lambdas, compressions, draws)
        answered = ~np.isnan(columns["error"])
        return {name: values[answered] for name, values in ({"lambda": lambdas} | columns).items()}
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
    cost = draw_cost(_coordinates(mixture), mixture.k)
    return affordable_draws(work, cost, _FEWEST_DRAWS, _MOST_DRAWS)


def _least(errors: Floats) -> int:
    """The first position within 1% of the least error, and within a hundredth of a point."""
    least = errors.min()
    return int(np.argmax(errors <= least + min(0.01 * least, 1e-4)))


def _between(lambdas: Floats, first: float, last: float, points: int = _ZOOM_POINTS) -> Floats:
    """λ values between two positions of a grid, which need not be whole or inside it."""
    ends = np.interp([first, last], np.arange(len(lambdas)), np.log(lambdas))
    return np.exp(np.linspace(ends[0], ends[1], points))
