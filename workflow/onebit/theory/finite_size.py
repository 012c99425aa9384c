"""The finite-size model: the limit's ρ and noise, with the counts and d coordinates drawn."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.mixture import Mixture, draw_means
from onebit.errors import InputError
from onebit.metrics.curves import mean_and_stderr
from onebit.metrics.evaluation import on_mixture
from onebit.theory.limit import State, solve_limit
from onebit.theory.prox import prox_for
from onebit.theory.rows import Rows

_SEED = 240210474
_MOST_DRAWS, _FEWEST_DRAWS = 128, 8
_WORK_PER_LAMBDA = 2**23
# Within these, a draw needs under 2 GB.
_MOST_WEIGHTS, _MOST_CLASSES = 10**7, 300
_BATCH_WEIGHTS, _KEPT_WEIGHTS = 2**22, 2**21
# The limit is tabulated at these log-odds of the free share, along which λ falls.
_ODDS = np.sinh(np.linspace(6.3, -6.3, 700))


def draw_cost(d: int, k: int) -> int:
    """Roughly the work of one draw at one λ: its fields, its Hessians and its error integrals."""
    return 5 * d * k + (d + k * k) * k**2 // 8 + 1000 * k


def finite_size_fits(d: int, k: int) -> bool:
    """Whether a draw is small enough to hold in memory."""
    return d * k <= _MOST_WEIGHTS and k <= _MOST_CLASSES


def finite_size_draws(d: int, k: int) -> int:
    """The draws behind each prediction: fewer when a draw is costly, and averages more itself."""
    return int(np.clip(_WORK_PER_LAMBDA // draw_cost(d, k), _FEWEST_DRAWS, _MOST_DRAWS))


def finite_size_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    draws: int,
    compressions: Sequence[Compression] = (),
    coordinates: int | None = None,
) -> dict[str, Floats]:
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
    samples: dict[str, Floats] = defaultdict(lambda: np.empty((draws, len(lambdas))))
    prox, batch = prox_for(penalty), max(_BATCH_WEIGHTS // (coordinates * mixture.k), 1)
    for part in (slice(first, first + batch) for first in range(0, len(lambdas), batch)):
        kept = None
        if penalty == "l1" and compressions:
            kept = solve_limit(mixture, prox, lambdas[part], feedback=False).share
        for number in range(draws):
            draw = _draws_of(mixture, coordinates)(number)
            W = _weights(mixture, draw, penalty, lambdas[part])
            classes = Gaussians(draw.means, mixture.sigma)
            for name, values in on_mixture(W, classes, compressions, kept, number, False).items():
                samples[name][number, part] = values
    columns = {}
    for name, values in samples.items():
        columns[name], columns[f"{name}_stderr"], _ = mean_and_stderr(values)
    return columns


class Draw(NamedTuple):
    """The random part of the model, which all penalties and λ share.

    Row a of `B` is √n_a times the average of class a, and `P` holds its targets. A label has
    `sizes`² times the usual number of rows. Its field mixes its three rows of `fields` (k, 3, d).
    """

    means: Floats
    B: Floats
    P: Floats
    sizes: Floats
    fields: Floats


def _draw(mixture: Mixture, d: int, number: int) -> Draw:
    """A coordinate that merges s equal features is √s times as large."""
    k, sigma, merging = mixture.k, mixture.sigma, np.sqrt(mixture.d / d)
    rng = np.random.default_rng([_SEED, number])
    means = merging * draw_means(d, k, mixture.r, rng)
    averaged, labelled, fed_back = merging * rng.standard_normal((3, k, d))
    counts = mixture.draw_counts(rng)
    root = np.sqrt(counts.sum(axis=1, keepdims=True))
    B, P = root * means + sigma * averaged * (root > 0), (counts / np.maximum(root, 1)).T.copy()
    # What is left of the labels within each class meets the noise of the rows.
    spectrum, V = np.linalg.eigh(np.diag(counts.sum(axis=0)) - P @ P.T)
    labelled = sigma * V * np.sqrt(spectrum.clip(0)) @ V.T @ labelled
    sizes, shared = np.sqrt(counts.sum(axis=0).clip(1e-6) / mixture.m), fed_back.mean(axis=0)
    fields = labelled, sizes[:, None] * shared, sizes[:, None] * (fed_back - shared)
    return Draw(means, B, P, sizes, np.stack(fields, axis=1))


@lru_cache(maxsize=1)
def _draws_of(mixture: Mixture, d: int) -> Callable[[int], Draw]:
    """Advice asks for many curves of one mixture, so its first draws are kept."""
    fresh = partial(_draw, mixture, d)
    kept = cache(fresh)
    return lambda number: (kept if (number + 1) * d * mixture.k < _KEPT_WEIGHTS else fresh)(number)


@lru_cache(maxsize=3)
def _tabulated(mixture: Mixture, penalty: str) -> Floats:
    """Logarithms of the limit's λ, its ρ, and the weights of a label's three fields."""
    state = State(mixture, prox_for(penalty), _ODDS, Rows.any_classes(mixture), feedback=True)
    table = [state.lambdas, state.noise_rho, state.noise_left, *np.sqrt(state.feedback)]
    return np.log(np.maximum(table, 1e-300))


def _weights(mixture: Mixture, draw: Draw, penalty: str, lambdas: Floats) -> Floats:
    """(L, d, k). The limit's quantities are interpolated on log axes, where they are smooth."""
    from onebit.theory.dual import solve_columns

    # A label with s² times the usual rows has the usual weights times s, which a norm finds at λ/s.
    own_lambdas = np.log(lambdas[:, None] / draw.sizes ** (penalty != "l2"))
    known, *tables = _tabulated(mixture, penalty)
    rho, *mix = np.exp([np.interp(own_lambdas, known, table) for table in tables])
    G = np.empty((len(lambdas), *draw.B.shape))
    np.matmul(np.stack(mix, axis=2).swapaxes(0, 1), draw.fields, out=G.swapaxes(0, 1))
    merging = np.sqrt(mixture.d / G.shape[2]) ** {"l2": 0, "l1": 1, "linf": -1}[penalty]
    return solve_columns(draw.B, G, draw.P, rho, lambdas * merging, penalty).mT
