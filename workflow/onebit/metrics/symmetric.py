"""The error of a classifier that treats all classes alike."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onebit.errors import InputError

_STEP = 0.1
_OFFSETS = _STEP * np.arange(-90, 91)
_MARGINS = 37 * np.linspace(0, 1, 400) ** 2


def q_k(a: ArrayLike, k: int) -> NDArray[np.float64]:
    """Turn a margin a into the error Q_k(a) = 1 − ∫ φ(z) Φ(z + √2·a)^(k−1) dz.

    This is the paper's eq. 10, corrected. It keeps its relative accuracy for tiny errors.

    Parameters
    ----------
    a : float or array
        The margin of eq. 9.
    k : int
        The number of classes, at least 2.

    Returns
    -------
    float or ndarray
        The error for each margin.

    Examples
    --------
    >>> from onebit.metrics import q_k
    >>> q_k([0, 2], k=5).round(3).tolist()
    [0.8, 0.072]
    """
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
    """Turn an error into a margin. This is the inverse of `q_k`, to about 0.1%.

    Parameters
    ----------
    error : float or array
        The error, as a fraction.
    k : int
        The number of classes, at least 2.

    Returns
    -------
    float or ndarray
        The margin. It is 0 for an error no better than guessing, and infinite for an error of 0.

    Examples
    --------
    >>> from onebit.metrics import margin_of
    >>> margin_of([0.8, 0.072], k=5).round(1).tolist()
    [0.0, 2.0]
    """
    surprises = _surprises(k)
    with np.errstate(divide="ignore"):
        return np.interp(-np.log(np.asarray(error, dtype=float)), surprises, _MARGINS, right=np.inf)


def finite_margin_of(error: ArrayLike, k: int) -> NDArray[np.float64]:
    """As `margin_of`, but an error that underflows gets the largest margin that does not."""
    return np.minimum(margin_of(error, k), _MARGINS[-1])


@cache
def _surprises(k: int) -> NDArray[np.float64]:
    return -np.log(q_k(_MARGINS, k))
