"""The finite-size model: the limit's ρ and noise, with the counts and d coordinates drawn."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.mixture import Mixture, draw_means
from onebit.errors import InputError
from onebit.metrics.evaluation import on_mixture, wanted_quantities
from onebit.metrics.quantities import NonzeroShare
from onebit.solvers.penalties import PENALTIES
from onebit.theory.draws import Columns, affordable_draws, class_averages, mean_columns
from onebit.theory.limit import State, solve_limit
from onebit.theory.prox import prox_for
from onebit.theory.row_groups import RowGroups

_SEED = 240210474
_FEWEST_DRAWS = 8
_MOST_DRAWS = 128
_WORK_PER_LAMBDA = 2**23
# Within these, a draw needs under 2 GB.
_MOST_WEIGHTS = 10**7
_MOST_CLASSES = 300
_BATCH_WEIGHTS = 2**22  # solved at once, over several λ
_KEPT_WEIGHTS = 2**21  # in the draws that are kept in memory
# The limit is tabulated at these log-odds of the free share, along which λ falls.
_ODDS = np.sinh(np.linspace(6.3, -6.3, 700))


def draw_cost(d: int, k: int) -> int:
    """Roughly the work of one draw at one λ: its fields, its Hessians and its error integrals."""
    return 5 * d * k + (d + k * k) * k**2 // 8 + 1000 * k


def finite_size_fits(d: int, k: int) -> bool:
    """Say whether a mixture is small enough for the finite-size theory.

    Parameters
    ----------
    d, k : int
        The numbers of features and of classes.

    Returns
    -------
    bool
        True if one random draw of the theory is small enough to hold in memory.

    Examples
    --------
    >>> from onebit.theory import finite_size_fits
    >>> finite_size_fits(750, 5), finite_size_fits(750, 1000)
    (True, False)
    """
    return d * k <= _MOST_WEIGHTS and k <= _MOST_CLASSES


def finite_size_draws(d: int, k: int) -> int:
    """Give the number of random draws that the finite-size theory averages.

    Parameters
    ----------
    d, k : int
        The numbers of features and of classes.

    Returns
    -------
    int
        The number of draws. Large problems get fewer, since each draw costs more and varies less.

    Examples
    --------
    >>> from onebit.theory import finite_size_draws
    >>> finite_size_draws(750, 5)
    128
    """
    return affordable_draws(_WORK_PER_LAMBDA, draw_cost(d, k), _FEWEST_DRAWS, _MOST_DRAWS)


def finite_size_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    draws: int,
    compressions: Sequence[Compression] = (),
    coordinates: int | None = None,
) -> Columns:
    """The mean of each quantity over the draws, and its standard error.

    With fewer `coordinates` than d, each stands for several features. That overstates the
    fluctuations, and so errs on the safe side.
    """
    coordinates = coordinates or mixture.d
    if not finite_size_fits(coordinates, mixture.k):
        raise InputError(
            f"the finite-size model needs d·k ≤ {_MOST_WEIGHTS:,} and k ≤ {_MOST_CLASSES}; got "
            f"d = {mixture.d:,} and k = {mixture.k}. Use the all_lambda theory"
        )
    size = max(_BATCH_WEIGHTS // (coordinates * mixture.k), 1)
    batches = [
        _batch(mixture, penalty, lambdas[first : first + size], draws, compressions, coordinates)
        for first in range(0, len(lambdas), size)
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _batch(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    draws: int,
    compressions: Sequence[Compression],
    coordinates: int,
) -> Columns:
    """The columns at as many λ as fit in memory together."""
    prox = prox_for(penalty)
    predicted_share = None
    if compressions and prox.share_name == NonzeroShare.name:
        predicted_share = solve_limit(mixture, prox, lambdas, feedback=False).share
    quantities = wanted_quantities(compressions, by_class=False)
    draw_of = _draws_of(mixture, coordinates)
    measured = []
    for number in range(draws):
        draw = draw_of(number)
        W = _weights(mixture, draw, penalty, lambdas)
        classes = Gaussians(draw.means, mixture.sigma)
        measured.append(
            on_mixture(
                W, classes, compressions, predicted_share, draw=number, quantities=quantities
            )
        )
    return mean_columns(measured)


class Draw(NamedTuple):
    """The random part of the model, which all penalties and λ share.

    Row a of `B` is √n_a times the average of class a, and column a of `P` holds its targets.
    A label has `sizes`² times the usual number of rows. Its field mixes its three rows of
    `fields` (k, 3, d): the labels' noise, and the common and the own part of the feedback.
    """

    means: Floats
    B: Floats
    P: Floats
    sizes: Floats
    fields: Floats


def _draw(mixture: Mixture, d: int, number: int) -> Draw:
    """A coordinate that merges s equal features is √s times as large."""
    k = mixture.k
    sigma = mixture.common_sigma
    merging = np.sqrt(mixture.d / d)
    rng = np.random.default_rng([_SEED, number])
    means = merging * draw_means(d, k, mixture.r, rng)
    average_noise, label_noise, feedback = merging * rng.standard_normal((3, k, d))
    counts = mixture.draw_counts(rng)
    B, targets = class_averages(means, sigma * average_noise, counts)
    P = targets.T.copy()
    # What is left of the labels within each class meets the noise of the rows.
    label_counts = counts.sum(axis=0)
    spectrum, V = np.linalg.eigh(np.diag(label_counts) - P @ P.T)
    label_field = sigma * V * np.sqrt(spectrum.clip(0)) @ V.T @ label_noise
    sizes = np.sqrt(label_counts.clip(1e-6) / mixture.m)
    common = feedback.mean(axis=0)
    fields = [label_field, sizes[:, None] * common, sizes[:, None] * (feedback - common)]
    return Draw(means, B, P, sizes, np.stack(fields, axis=1))


@lru_cache(maxsize=1)
def _draws_of(mixture: Mixture, d: int) -> Callable[[int], Draw]:
    """Advice asks for many curves of one mixture, so its first draws are kept."""
    fresh = partial(_draw, mixture, d)
    kept = cache(fresh)

    def draw(number: int) -> Draw:
        if (number + 1) * d * mixture.k < _KEPT_WEIGHTS:
            return kept(number)
        return fresh(number)

    return draw


@lru_cache(maxsize=3)
def _tabulated(mixture: Mixture, penalty: str) -> Floats:
    """Logarithms of the limit's λ, its ρ, and the weights of a label's three fields."""
    state = State(mixture, prox_for(penalty), _ODDS, RowGroups.any_classes(mixture), feedback=True)
    table = [state.lambdas, state.noise_rho, state.noise_left, *np.sqrt(state.feedback)]
    return np.log(np.maximum(table, 1e-300))


def _weights(mixture: Mixture, draw: Draw, penalty: str, lambdas: Floats) -> Floats:
    """(L, d, k). The limit's quantities are interpolated on log axes, where they are smooth."""
    from onebit.theory.dual import solve_columns

    # A label with s² times the usual rows has the usual weights times s. A penalty of degree p
    # finds those at λ/s^(2−p).
    degree = PENALTIES[penalty].degree
    assert degree is not None
    own_lambdas = np.log(lambdas[:, None] / draw.sizes ** (2 - degree))
    known, *tables = _tabulated(mixture, penalty)
    rho, *mix = np.exp([np.interp(own_lambdas, known, table) for table in tables])
    G = np.empty((len(lambdas), *draw.B.shape))
    np.matmul(np.stack(mix, axis=2).swapaxes(0, 1), draw.fields, out=G.swapaxes(0, 1))
    merging = np.sqrt(mixture.d / G.shape[2]) ** prox_for(penalty).merging_power
    return solve_columns(draw.B, G, draw.P, rho, lambdas * merging, penalty).mT
