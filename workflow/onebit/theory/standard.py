"""The three theories of the paper's own mixture, which need no solver."""

from collections.abc import Sequence

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.mixture import Mixture
from onebit.metrics import q_k
from onebit.theory.finite_size import finite_size_columns, finite_size_draws
from onebit.theory.limit import solve_limit
from onebit.theory.prox import prox_for


def standard_columns(
    mixture: Mixture,
    penalty: str,
    lambdas: Floats,
    theory: str,
    compressions: Sequence[Compression],
    most_draws: int = 1000,
) -> dict[str, Floats]:
    prox, columns = prox_for(penalty), {"lambda": lambdas}
    if theory == "finite_size":
        draws = min(finite_size_draws(mixture.d, mixture.k), most_draws)
        return columns | finite_size_columns(mixture, penalty, lambdas, draws, compressions)
    limit = solve_limit(mixture, prox, lambdas, feedback=theory == "all_lambda")
    columns |= {"error": q_k(limit.margin, mixture.k), "margin": limit.margin}
    return columns | ({prox.share_name: limit.share} if prox.share_name else {})
