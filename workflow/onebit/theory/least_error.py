"""The least error that wrong labels allow on the paper's mixture. See docs/wrong-labels.md."""

import math
from typing import Any

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.checks import is_number
from onebit.datasets.mixture import Mixture
from onebit.errors import InputError
from onebit.metrics.symmetric import q_k
from onebit.theory.best_rules import one_bit_cosine, sparse_cosine

# From this γ on, a row's posterior is certain to within round-off.
_CERTAIN = 400.0
# The least factor by which γ rises while the first fixed point is bracketed.
_LEAST_RISE = 1.03
# Below this overlap, the quadrature's round-off matters, and q is linear in γ.
_SMALL_OVERLAP = 1e-10


def least_error(*, bits: int | None = None, share: float | None = None, **mixture: Any) -> float:
    """Compute the least error of any classifier that is trained on the paper's mixture.

    The answer is heuristic, and is for large d and n. Where the equations of docs/wrong-labels.md
    have several fixed points, it is the one that is reached from no knowledge, γ = 0. That is the
    best that an efficient method is expected to do.

    Parameters
    ----------
    bits : 1, optional
        Give the error of the best one-bit rule that treats each feature alone.
    share : float, optional
        Give the error of the best sparse rule that treats each feature alone, with this share of
        non-zero weights. It must be above 0 and at most 1, and cannot be given with `bits`.
    **mixture
        `d`, `n`, `k`, and any of `r`, `c`, `sigma` and `sampling`, as for `draw_mixture`.

    Returns
    -------
    float
        The error, as a fraction from 0 to (k−1)/k.

    Raises
    ------
    InputError
        For a mixture with `priors`, `transition`, `spectrum` or a `sigma` for each class.

    Examples
    --------
    >>> from onebit.theory import least_error
    >>> round(least_error(d=750, n=500, k=5, r=0.8, c=0.3, sigma=3), 3)
    0.029
    >>> round(least_error(d=750, n=500, k=5, r=0.8, c=0.3, sigma=3, bits=1), 3)
    0.065
    """
    standard = _standard_mixture(mixture)
    cosine = _cosine(standard.k, bits, share)
    margin = cosine * math.sqrt(signal_to_noise(standard) / 2)
    return float(q_k(margin, standard.k))


def signal_to_noise(mixture: Mixture) -> float:
    """The least γ that `next_signal_to_noise` maps to itself."""
    from scipy.optimize import brentq

    def rise(gamma: float) -> float:
        return next_signal_to_noise(mixture, gamma) - gamma

    low = 0.0
    high = rise(0.0)
    if high == 0:
        return 0.0
    # The map is increasing, so its own steps never pass a fixed point; but they can be very short.
    while (step := rise(high)) > 0:
        low = high
        high = max(high + step, _LEAST_RISE * high)
    return float(brentq(rise, low, high, xtol=1e-12 * high))


def next_signal_to_noise(mixture: Mixture, gamma: float) -> float:
    """The γ of the class means that are estimated from posteriors of quality γ."""
    variance = (1 - mixture.r) / mixture.common_sigma**2
    s = variance * mixture.n * overlap(gamma, mixture.k, mixture.c)
    return mixture.d * variance * s / (1 + s)


def overlap(gamma: float, k: int, c: float) -> float:
    """q = (E‖R‖² − 1/k)/(k − 1), which runs from 0 for guesses to 1/k for the true classes."""
    if c == 0 or gamma >= _CERTAIN:
        return 1 / k
    of_labels_alone = (1 - c * k / (k - 1)) ** 2 / k
    first_order = of_labels_alone + gamma / k**2
    if first_order < _SMALL_OVERLAP:
        return first_order
    return min((_mean_true_posterior(gamma, k, c) - 1 / k) / (k - 1), 1 / k)


def _mean_true_posterior(gamma: float, k: int, c: float) -> float:
    """E R_z, which equals E‖R‖² because R is a true posterior.

    A softmax is the chance of being largest once Gumbel noise is added to each score. The scores
    are independent, so this is one integral over the true class's noise, whatever k is.
    """
    deviation = math.sqrt(gamma)
    bonus = math.log((1 - c) * (k - 1)) - math.log(c)
    noise = np.arange(-9 * deviation - 4, 9 * deviation + 36, max(0.25, deviation / 8))
    density = _noise_density(noise, deviation)
    beats_other = _noise_distribution(noise + gamma, deviation)
    beats_labelled = _noise_distribution(noise + gamma - bonus, deviation)
    labelled_beats_other = _noise_distribution(noise + gamma + bonus, deviation)
    if_right = labelled_beats_other ** (k - 1)
    if_wrong = beats_labelled * beats_other ** (k - 2)
    return float(np.average((1 - c) * if_right + c * if_wrong, weights=density))


def _noise_distribution(points: Floats, deviation: float) -> Floats:
    """The distribution function of deviation·g plus a Gumbel variable."""
    rates, weights = _gumbel_rates(points, deviation)
    return np.exp(-rates) @ weights


def _noise_density(points: Floats, deviation: float) -> Floats:
    rates, weights = _gumbel_rates(points, deviation)
    return (rates * np.exp(-rates)) @ weights


def _gumbel_rates(points: Floats, deviation: float) -> tuple[Floats, Floats]:
    """exp(deviation·g − point) at the trapezoid rule's nodes g, and the nodes' weights."""
    g = np.linspace(-8, 8, 33 + 2 * math.ceil(24 * deviation))
    weights = np.exp(-(g**2) / 2)
    exponents = np.minimum(deviation * g - points[:, None], 6.0)
    return np.exp(exponents), weights / weights.sum()


def _standard_mixture(keys: dict[str, Any]) -> Mixture:
    mixture = Mixture(**keys)
    if mixture.is_standard:
        return mixture.as_corrupted()
    general = ["priors", "transition", "spectrum"]
    given = [name for name in general if getattr(mixture, name) is not None]
    if isinstance(mixture.sigma, tuple):
        given.append("a sigma for each class")
    raise InputError(
        "the least error is known only for equal classes, uniform flips and one isotropic noise, "
        f"so it does not apply to a mixture with {' and '.join(given)}"
    )


def _cosine(k: int, bits: int | None, share: float | None) -> float:
    """The share of the margin that the best rule of this kind keeps."""
    if bits is not None and share is not None:
        raise InputError("give bits or share, not both")
    if bits is not None:
        if not (is_number(bits) and bits == 1):
            raise InputError(f"bits must be 1, or None for full precision; got {bits!r}")
        return one_bit_cosine(k)
    if share is not None:
        if not (is_number(share) and 0 < share <= 1):
            raise InputError(f"share must be above 0 and at most 1; got {share!r}")
        return sparse_cosine(k, float(share))
    return 1.0
