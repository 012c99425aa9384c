"""The finite-size model: the limit's ρ and noise, with the counts and d coordinates drawn."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.gaussians import Gaussians
from onebit.datasets.labels import draw_counts
from onebit.datasets.mixture import draw_means
from onebit.datasets.parameters import Mixture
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
_BATCH_WEIGHTS = 2**22
# The limit is tabulated at these log-odds of the free share, along which λ falls.
ODDS = np.sinh(np.linspace(6.3, -6.3, 700))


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
    state = State(mixture, prox, ODDS, Rows.any_classes(mixture), feedback=True)
    for part in (slice(first, first + batch) for first in range(0, len(lambdas), batch)):
        kept = None
        if penalty == "l1" and compressions:
            kept = solve_limit(mixture, prox, lambdas[part], feedback=False).share
        for draw in range(draws):
            means, W = draw_weights(state, penalty, lambdas[part], draw, coordinates)
            classes = Gaussians(means, mixture.sigma)
            for name, values in on_mixture(W, classes, compressions, kept, draw, False).items():
                samples[name][draw, part] = values
    columns = {}
    for name, values in samples.items():
        columns[name], columns[f"{name}_stderr"], _ = mean_and_stderr(values)
    return columns


def draw_weights(
    state: State, penalty: str, lambdas: Floats, draw: int, d: int
) -> tuple[Floats, Floats]:
    """The means (k, d) and the weights (L, d, k) of one draw, which all the λ share.

    `state` is the limit at `ODDS`. A coordinate that merges s equal features is √s times as large.
    """
    from onebit.theory.dual import solve_columns

    mixture = state.mixture
    k, sigma, merging = mixture.k, mixture.sigma, np.sqrt(mixture.d / d)
    rng = np.random.default_rng([_SEED, draw])
    means = merging * draw_means(d, k, mixture.r, rng)
    averaged, labelled, fed_back = merging * rng.standard_normal((3, k, d))
    counts = draw_counts(mixture, rng)
    root = np.sqrt(counts.sum(axis=1, keepdims=True))
    # Row a of B is √n_a times the average of class a, and P holds its targets.
    B, P = root * means + sigma * averaged * (root > 0), (counts / np.maximum(root, 1)).T
    # What is left of the labels within each class meets the noise of the rows.
    spectrum, V = np.linalg.eigh(np.diag(counts.sum(axis=0)) - P @ P.T)
    labelled = V * np.sqrt(spectrum.clip(0)) @ V.T @ labelled
    # A label with s² times the usual rows has the usual weights times s, which a norm finds at λ/s.
    s = np.sqrt(counts.sum(axis=0).clip(1e-6) / mixture.m)
    own_lambdas = lambdas[:, None] / (np.ones(k) if penalty == "l2" else s)
    rho, left, common, contrast = (
        _interpolate(own_lambdas, state.lambdas, values)[..., None]
        for values in (state.noise_rho, state.noise_left, *np.sqrt(state.feedback))
    )
    shared = fed_back.mean(axis=0)
    G = sigma * left * labelled + s[:, None] * (common * shared + contrast * (fed_back - shared))
    merged = lambdas * merging ** {"l2": 0, "l1": 1, "linf": -1}[penalty]
    W = solve_columns(B, G, np.ascontiguousarray(P), rho[..., 0], merged, penalty)
    return means, W.transpose(0, 2, 1)


def _interpolate(x: Floats, xs: Floats, ys: Floats) -> Floats:
    """On log axes, where the limit's quantities are nearly straight."""
    x, xs, ys = (np.log(np.maximum(each, 1e-300)) for each in (x, xs, ys))
    return np.exp(np.interp(x, xs, ys))
