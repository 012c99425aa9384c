"""The error of a classifier that treats all classes alike."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.errors import InputError

_STEP = 0.1
_OFFSETS = _STEP * np.arange(-90, 91)
_MARGINS = 37 * np.linspace(0, 1, 400) ** 2


def q_k(a: ArrayLike, k: int) -> NDArray[np.float64]:
    """Q_k(a) = 1 − ∫ φ(z) Φ(z + √2·a)^(k−1) dz: eq. 10 corrected, with its tail's digits kept."""
    from scipy.special import log_ndtr

    if k < 2:
        raise InputError(f"k must be at least 2; got {k}")
    # Beyond ±60 the answer is 0 or 1 in floating point.
    margin = np.clip(np.asarray(a, dtype=float), -60, 60)
    shift = np.sqrt(2) * margin[..., None]
    # The integrand is a smooth bell around −shift/2, where the trapezoid rule converges fastest.
    z = _OFFSETS - np.maximum(shift, 0) / 2
    beaten = -np.expm1((k - 1) * log_ndtr(z + shift))
    error = np.sum(np.exp(-(z**2) / 2) * beaten, axis=-1) * _STEP / np.sqrt(2 * np.pi)
    return np.where(margin == 0, (k - 1) / k, np.minimum(error, 1.0))[()]


def margin_of(error: ArrayLike, k: int) -> NDArray[np.float64]:
    """The inverse of `q_k`, to about 0.1%: 0 for guessing or worse, and infinite for no error."""
    surprises = _surprises(k)
    with np.errstate(divide="ignore"):
        return np.interp(-np.log(np.asarray(error, dtype=float)), surprises, _MARGINS, right=np.inf)


def finite_margin_of(error: ArrayLike, k: int) -> NDArray[np.float64]:
    """As `margin_of`, but an error that underflows gets the largest margin that does not."""
    return np.minimum(margin_of(error, k), _MARGINS[-1])


@cache
def _surprises(k: int) -> NDArray[np.float64]:
    return -np.log(q_k(_MARGINS, k))
