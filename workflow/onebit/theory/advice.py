"""Choices of λ for a mixture, made from the theory alone.

The all-λ limit finds the range worth searching. It is too hopeful where few weights are free, so
the finite-size model picks λ and states the error. Where that model would be slow, and for the
maps, the limit does both, and is confined to λ that leave enough weights free.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.compression import Compression, Sparse, usual_compressions
from onebit.datasets.parameters import Mixture, is_number
from onebit.errors import InputError
from onebit.metrics import q_k
from onebit.theory.finite_size import draw_cost, finite_size_columns
from onebit.theory.limit import State
from onebit.theory.prox import PROXES, Clip, Prox, Shrink, SoftThreshold, prox_for

_BUDGET, _FEWEST_DRAWS, _MOST_DRAWS = 900_000, 8, 48
# Searches run over the log-odds of the free share, which rise as λ falls and need no root.
_LEAST_ODDS, _GREATEST_ODDS, _SCAN_POINTS = -30.0, 8.0, 115
_ZOOM_POINTS = 7
_MAP_POINTS = 33


@dataclass(frozen=True)
class BestLambda:
    """The recommended λ and what `theory` (`finite_size` or `all_lambda`) predicts there.

    `l1` has the sparsified error and the non-zero share; `linf` the one-bit error and the
    boundary share; `l2` neither.
    """

    lambda_: float
    error: float
    compressed_error: float | None
    share: float | None
    theory: str


class Sparsity(NamedTuple):
    lambda_: float
    nonzero_share: float
    error: float


@dataclass(frozen=True)
class CompressionMaps:
    """Arrays (len(c), len(d_over_n)), each at its own best λ. n, k, r and σ are fixed fixed.

    `margin_ratio` is the one-bit margin over ridge's, which shows the cost of one bit even where
    both errors are tiny. `sparsification` is d over the fewest non-zero weights a class that
    keep the target error, and NaN where no λ does.
    """

    c: Floats
    d_over_n: Floats
    ridge_error: Floats
    one_bit_error: Floats
    margin_ratio: Floats
    sparsification: Floats


def best_lambda(
    *, d: int, n: int, k: int, r: float, c: float, sigma: float, penalty: str
) -> BestLambda:
    """The λ of least error. On a plateau, such as ridge's, a λ at its near edge."""
    mixture, prox = Mixture(d, n, k, r, c, sigma), prox_for(penalty)
    compressions = usual_compressions(penalty)
    odds, margin = _scan(mixture, prox)
    low = max(odds[margin >= 0.999 * margin.max()][-1] - 0.5, odds[0])
    high = odds[margin >= 0.75 * margin.max()][-1]
    for _ in range(2):
        odds = np.linspace(low, high, _ZOOM_POINTS)
        curve = _curve(mixture, prox, odds, compressions)
        # The margin decides among errors that underflow.
        best = np.lexsort((-curve["margin"], curve["error"]))[0]
        low, high = odds[max(best - 1, 0)], odds[min(best + 1, len(odds) - 1)]
    point = {name: float(column[best]) for name, column in curve.items()}
    return BestLambda(
        lambda_=point["lambda"],
        error=point["error"],
        compressed_error=point[compressions[0].error_name] if compressions else None,
        share=point[prox.share_name] if prox.share_name else None,
        theory="finite_size" if _draws(mixture) else "all_lambda",
    )


def most_sparsity(
    *, d: int, n: int, k: int, r: float, c: float, sigma: float, target_error: float
) -> Sparsity | None:
    """The largest `l1` λ that keeps the error within the target, or None if there is none.

    To be safe, the predicted error plus two of its standard errors must be within the target.
    """
    mixture = Mixture(d, n, k, r, c, sigma)
    needed = _margin_for(target_error, mixture.k)
    if not _draws(mixture):
        return _sparsity_in_the_limit(mixture, needed)
    odds, margin = _scan(mixture, SoftThreshold)
    low, high = odds[np.argmax(margin >= needed / 2)], odds[margin.argmax()]
    found = None
    for _ in range(3):
        odds = np.linspace(low, high, _ZOOM_POINTS)
        curve = _curve(mixture, SoftThreshold, odds, [Sparse()])
        meets = curve["error"] + 2 * curve["error_stderr"] <= target_error
        if not meets.any():
            break
        first = int(meets.argmax())
        point = {name: float(column[first]) for name, column in curve.items()}
        found = Sparsity(point["lambda"], point["nonzero_share"], point["error"])
        low, high = odds[max(first - 1, 0)], odds[first]
    return found


def advice_rows(mixture: Mixture, target_error: float) -> list[dict[str, str | float]]:
    """A mixture's rows of advice.csv, with NaN where a value does not apply or is out of reach."""

    def row(goal: str, penalty: str, *values: float | None) -> dict[str, str | float]:
        names = ("lambda", "error", "compressed_error", "share")
        numbers = zip(names, np.array(values, dtype=float).tolist(), strict=True)
        return {"goal": goal, "penalty": penalty, **dict(numbers)}

    rows = []
    for penalty in PROXES:
        best = best_lambda(**vars(mixture), penalty=penalty)
        values = best.lambda_, best.error, best.compressed_error, best.share
        rows.append(row("least error", penalty, *values))
    lam, share, error = most_sparsity(**vars(mixture), target_error=target_error) or [None] * 3
    return [
        *rows,
        row(f"most sparsity at error ≤ {target_error:g}", "l1", lam, error, error, share),
    ]


def compression_maps(
    *, d: int, n: int, k: int, r: float, sigma: float, target_error: float
) -> CompressionMaps:
    """The cost of one bit and the reachable sparsity, over c and from d/10 to 10·d features."""
    centre = Mixture(d, n, k, r, 0.0, sigma)
    needed = _margin_for(target_error, centre.k)
    corruptions = np.linspace(0, 0.9 * (k - 1) / k, _MAP_POINTS)
    sizes = np.unique(np.ceil(np.round(d * np.geomspace(0.1, 10, _MAP_POINTS), 6)))
    cells = [
        [_map_cell(Mixture(size, n, k, r, c, sigma), needed) for size in sizes] for c in corruptions
    ]
    ridge, signs, sparsification = np.moveaxis(np.array(cells), -1, 0)
    return CompressionMaps(
        c=corruptions,
        d_over_n=sizes / n,
        ridge_error=q_k(ridge, k),
        one_bit_error=q_k(signs, k),
        margin_ratio=np.divide(signs, ridge, out=np.full_like(ridge, np.nan), where=ridge > 0),
        sparsification=sparsification,
    )


def _map_cell(mixture: Mixture, needed: float) -> tuple[float, float, float]:
    """The best margins of ridge and of one bit, and the sparsification at the margin `needed`."""
    weights = _fewest_weights(mixture, needed)
    return (
        _trusted_states(mixture, Shrink).margin.max(),
        _trusted_states(mixture, Clip).sign_margin.max(),
        mixture.d / weights if weights else np.nan,
    )


def _sparsity_in_the_limit(mixture: Mixture, needed: float) -> Sparsity | None:
    weights = _fewest_weights(mixture, needed)
    if weights is None:
        return None
    state = State(mixture, SoftThreshold, np.array([_odds_of(mixture, weights)]), feedback=True)
    # At a given λ, real solutions have about two more non-zero weights than the limit says.
    share = min(weights + 2, mixture.d, mixture.n) / mixture.d
    return Sparsity(float(state.lambdas[0]), share, float(q_k(needed, mixture.k)))


def _fewest_weights(mixture: Mixture, needed: float) -> float | None:
    """The non-zero weights a class needs for this margin: the limit's count, plus k/2.

    The allowance is empirical: the finite-size model needs about that many more.
    """
    state = _trusted_states(mixture, SoftThreshold)
    counts, rising = mixture.d * state.prox.free, slice(state.margin.argmax() + 1)
    weights = float(np.interp(needed, state.margin[rising], counts[rising])) + mixture.k / 2
    return weights if np.interp(weights, counts, state.margin, right=0) >= needed else None


def _draws(mixture: Mixture) -> int:
    """The finite-size draws that quick advice can afford; 0 if they would be too few."""
    draws = min(_BUDGET // draw_cost(mixture.d, mixture.k), _MOST_DRAWS)
    return draws if draws >= _FEWEST_DRAWS else 0


def _odds_of(mixture: Mixture, free_weights: float) -> float:
    return float(np.log(free_weights / (min(mixture.d, mixture.n) - free_weights)))


def _trusted_odds(mixture: Mixture, prox: type[Prox]) -> Floats:
    """A grid of odds at which the limit holds: enough weights are free, or half that can be."""
    fewest = min(prox.fewest_free(mixture.k), min(mixture.d, mixture.n) / 2)
    least = _odds_of(mixture, fewest) if fewest else _LEAST_ODDS
    return np.linspace(least, _GREATEST_ODDS, _SCAN_POINTS)


def _trusted_states(mixture: Mixture, prox: type[Prox]) -> State:
    return State(mixture, prox, _trusted_odds(mixture, prox), feedback=True)


def _scan(mixture: Mixture, prox: type[Prox]) -> tuple[Floats, Floats]:
    """The odds that may be recommended, and the limit's margin at each."""
    every = np.linspace(_LEAST_ODDS, _GREATEST_ODDS, _SCAN_POINTS)
    odds = every if _draws(mixture) else _trusted_odds(mixture, prox)
    return odds, State(mixture, prox, odds, feedback=True).margin


def _curve(
    mixture: Mixture, prox: type[Prox], odds: Floats, compressions: Sequence[Compression]
) -> dict[str, Floats]:
    """Columns like those of `predict`, from the best theory that is affordable."""
    state = State(mixture, prox, odds, feedback=True)
    columns = {"lambda": state.lambdas}
    if draws := _draws(mixture):
        return columns | finite_size_columns(mixture, prox, state.lambdas, draws, compressions)
    columns |= {"error": q_k(state.margin, mixture.k), "margin": state.margin}
    if prox.share_name:
        columns[prox.share_name] = state.prox.share
    for compression in compressions:
        # Sparsifying keeps all, or all but the least 2%, of the limit's non-zero weights.
        margin = state.margin if isinstance(compression, Sparse) else state.sign_margin
        columns[compression.error_name] = q_k(margin, mixture.k)
    return columns


def _margin_for(target_error: float, k: int) -> float:
    """A margin whose Q_k is at most the target, and within 0.1% of it."""
    if not (is_number(target_error) and 0 < target_error < (k - 1) / k):
        raise InputError(
            f"target_error must be above 0 and below (k−1)/k = {1 - 1 / k:.6g}, the error of "
            f"guessing; got {target_error!r}"
        )
    margins = np.linspace(0, 37, 1000)
    surprise = -np.log(q_k(margins, k))
    return float(np.interp(5e-4 - np.log(target_error), surprise, margins))
