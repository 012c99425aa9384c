"""The finite-size model: the limit's ρ and noise, with d coordinates drawn rather than averaged."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.parameters import Mixture
from onebit.errors import InputError
from onebit.metrics.evaluation import on_mixture
from onebit.theory.dual import Dual, Problems
from onebit.theory.limit import State, solve_limit
from onebit.theory.prox import Prox
from onebit.theory.symmetry import COMMON, CONTRAST

log = logging.getLogger(__name__)

_SEED = 240210474
_MOST_DRAWS, _FEWEST_DRAWS = 128, 8
_WORK_PER_LAMBDA = 2**23
# Within these, a draw needs under 2 GB.
_MOST_WEIGHTS, _MOST_CLASSES = 10**7, 300
# Solving this many weights at once keeps the arrays in the processor's cache.
_BATCH_WEIGHTS = 2**16


def draw_cost(d: int, k: int) -> int:
    """Roughly the work of one draw at one λ: its fields, its Hessians and its error integrals."""
    return 5 * d * k + (d + k) * k**3 // 40 + 60 * min(k, 13) ** 3


def finite_size_fits(d: int, k: int) -> bool:
    """Whether a draw is small enough to hold in memory."""
    return d * k <= _MOST_WEIGHTS and k <= _MOST_CLASSES


def finite_size_draws(d: int, k: int) -> int:
    """The draws behind each prediction: fewer when a draw is costly, and averages more itself."""
    return int(np.clip(_WORK_PER_LAMBDA // draw_cost(d, k), _FEWEST_DRAWS, _MOST_DRAWS))


def finite_size_columns(
    mixture: Mixture,
    prox: type[Prox],
    lambdas: Floats,
    draws: int,
    compressions: Sequence[Compression] = (),
) -> dict[str, Floats]:
    """The mean of each quantity over the draws, and its standard error."""
    if not finite_size_fits(mixture.d, mixture.k):
        raise InputError(
            f"the finite-size model needs d·k ≤ {_MOST_WEIGHTS:,} and k ≤ {_MOST_CLASSES}; got "
            f"d = {mixture.d:,} and k = {mixture.k}. Use the all_lambda theory"
        )
    state = solve_limit(mixture, prox, lambdas, feedback=True).state
    paper_share = solve_limit(mixture, prox, lambdas, feedback=False).share
    predicts_sparsity = prox.share_name == "nonzero_share"
    samples: dict[str, Floats] = defaultdict(lambda: np.empty((draws, len(lambdas))))
    for draw in range(draws):
        if draw % max(draws // 8, 1) == 0:
            log.info("Finite-size draw %d of %d", draw + 1, draws)
        for part, means, W in draw_weights(state, lambdas, draw):
            kept = paper_share[part] if predicts_sparsity else None
            for name, values in on_mixture(W, means, mixture.sigma, compressions, kept).items():
                samples[name][draw, part] = values
    columns = {}
    for name, values in samples.items():
        # Measured from the first draw, so that a constant stays exact.
        change = values - values[0]
        columns[name] = values[0] + change.mean(axis=0)
        columns[f"{name}_stderr"] = change.std(axis=0, ddof=1) / np.sqrt(draws)
    return columns


def draw_weights(
    state: State, lambdas: Floats, draw: int
) -> Iterator[tuple[slice, Floats, Floats]]:
    """One draw in batches: a slice of the λ, the means (k, d) and the weights (batch, d, k).

    Every λ sees the same random numbers.
    """
    mixture = state.mixture
    d, k = mixture.d, mixture.k
    generator = np.random.default_rng([_SEED, draw])
    means = _times(np.sqrt(state.C), generator.standard_normal((k, d)))[0]
    averages = means + mixture.sigma / np.sqrt(mixture.m) * generator.standard_normal((k, d))
    normals = generator.standard_normal((k, d))
    dual = Dual(averages, mixture.m, type(state.prox))
    labels, deviation = _times(state.P, np.eye(k))[0], np.sqrt(state.noise)
    batch = max(_BATCH_WEIGHTS // (k * max(d, k * k)), 1)
    for first in range(0, len(lambdas), batch):
        part = slice(first, first + batch)
        problems = Problems(
            g=_times(deviation[:, part], normals).reshape(-1, d),
            p=np.tile(labels, (len(lambdas[part]), 1)),
            lambdas=np.repeat(lambdas[part], k)[:, None],
            rho=np.repeat(state.rho[part], k)[:, None],
        )
        start = _times(state.A[:, part], np.eye(k)).reshape(-1, k)
        yield part, means, dual.solve(problems, start).reshape(-1, k, d).transpose(0, 2, 1)


def _times(eigenvalues: Floats, rows: Floats) -> Floats:
    """Each of L symmetric matrices, given by eigenvalues (2, L), times `rows` (k, ·)."""
    common = rows.mean(axis=0)
    scale = eigenvalues[:, :, None, None]
    return scale[COMMON] * common + scale[CONTRAST] * (rows - common)
