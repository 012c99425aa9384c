"""Every quantity of a curve, for the weights (L, d, k) of one trial or one draw of the theory."""

from collections.abc import Callable, Sequence
from functools import partial

from onebit.common.arrays import Floats
from onebit.compression import Compression
from onebit.datasets.trials import SplitTrial
from onebit.metrics.linear import sample_errors
from onebit.metrics.mixture import gmm_errors, gmm_margin

Quantities = dict[str, Floats]


def on_mixture(
    W: Floats,
    means: Floats,
    sigma: float,
    compressions: Sequence[Compression],
    predicted_share: Floats | None,
    draw: int | None = None,
) -> Quantities:
    """The exact errors, the margin and the shares. `draw` is as in `gmm_errors`."""
    errors = partial(gmm_errors, means=means, sigma=sigma, draw=draw)
    measured = _measure(W, errors, compressions, predicted_share)
    return measured | {"margin": gmm_margin(W, means, sigma)}


def on_test_set(W: Floats, trial: SplitTrial, compressions: Sequence[Compression]) -> Quantities:
    """The errors on the trial's test rows, and the shares."""
    X, labels = trial.test()
    intercept = trial.preprocessing.intercept
    return _measure(W, lambda V: sample_errors(V, X, labels, intercept), compressions, None)


def _measure(
    W: Floats,
    errors: Callable[[Floats], Floats],
    compressions: Sequence[Compression],
    predicted_share: Floats | None,
) -> Quantities:
    measured = {"error": errors(W)}
    for compression in compressions:
        small = compression.compress(W, predicted_share)
        measured[compression.error_name] = measured["error"] if small is W else errors(small)
        measured[compression.share_name] = compression.measure_share(W)
    return measured
