"""Ways to compress weights (..., d, k). Any of them applies to the weights of any penalty."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.common.sizes import LEVELS
from onebit.errors import InputError

_BINS = 1024


def one_bit(W: Floats) -> Floats:
    """sign(W) with exactly two values: a zero weight becomes +1."""
    return 1.0 - 2.0 * (W < 0)


def sparsify(W: Floats, share: ArrayLike) -> Floats:
    """Keep the ⌈d·share⌉ largest magnitudes of each column; `share` has W's leading shape."""
    d = W.shape[-2]
    # The factor keeps round-off in d·share from adding a weight, as in 100 × 0.07.
    keep = np.ceil(d * np.full(W.shape[:-2], share) * (1 - 1e-12))[..., None, None]
    size = np.abs(W)
    place = (d - keep).clip(0, d - 1).astype(int)
    least = np.take_along_axis(np.sort(size, axis=-2), place + np.zeros(W.shape[-1], int), axis=-2)
    kept = size > least
    # Of equal magnitudes, the first are kept.
    if (tied := (size == least) & (least > 0)).any():
        kept |= tied & (tied.cumsum(axis=-2) <= keep - kept.sum(axis=-2, keepdims=True))
    return W * kept + 0.0


def nonzero_share(W: Floats) -> Floats:
    """The share of weights that are not exactly zero."""
    return np.asarray(np.mean(W != 0, axis=(-2, -1)))


def boundary_share(W: Floats) -> Floats:
    """The share of weights exactly at their column's largest magnitude.

    A zero column has no boundary, so W = 0 gives NaN. A blank feature, whose weights are all zero,
    does not count.
    """
    size = np.abs(W)
    boundary = size.max(axis=-2, keepdims=True)
    counted = (boundary > 0) & size.any(axis=-1, keepdims=True)
    on, total = (np.sum(each, axis=(-2, -1)) for each in (counted & (size == boundary), counted))
    return np.divide(on, total, out=np.full(total.shape, np.nan), where=total > 0)


class Compression(ABC):
    """A way to compress the weights (L, d, k) of a λ grid, and the quantities that it adds."""

    @property
    @abstractmethod
    def error_name(self) -> str:
        """The quantity that is the compressed weights' error."""

    @abstractmethod
    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        """`predicted_share` is the paper's non-zero share at each λ, where it predicts one."""

    def shares(self, W: Floats) -> dict[str, Floats]:
        """How much of W has the compressed form already."""
        return {}


@dataclass(frozen=True)
class Sparse(Compression):
    """Keep a `share` of each class's weights: by default the predicted share, or else all."""

    share: float | None = None

    error_name = "error_sparsified"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        share = predicted_share if self.share is None else np.full(len(W), self.share)
        return W if share is None else sparsify(W, share)

    def shares(self, W: Floats) -> dict[str, Floats]:
        return {"nonzero_share": nonzero_share(W)}


@dataclass(frozen=True)
class OneBit(Compression):
    """Keep only the signs."""

    error_name = "error_one_bit"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        # One factor for all classes changes no argmax, but keeps an intercept in proportion.
        return one_bit(W) * np.abs(W).mean(axis=(-2, -1), keepdims=True)

    def shares(self, W: Floats) -> dict[str, Floats]:
        return {"boundary_share": boundary_share(W)}


@dataclass(frozen=True)
class Rounded(Compression):
    """Round to the evenly spaced levels of 1, 2, 4 or 8 `bits`, or of "ternary".

    All classes share the spacing of least squared error. One bit gives the paper's signs.
    """

    bits: int | str

    def __post_init__(self) -> None:
        if isinstance(self.bits, bool) or not LEVELS.get(self.bits):
            raise InputError(f"bits must each be 1, ternary, 2, 4 or 8; got {self.bits!r}")

    @property
    def error_name(self) -> str:
        return f"error_bits_{self.bits}"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        if self.bits == 1:
            return OneBit().compress(W, None)
        top, size = (LEVELS[self.bits] - 1) / 2, np.abs(W).reshape(len(W), -1)
        largest = size.max(axis=1, keepdims=True).clip(1e-300)
        # On a histogram of the magnitudes, many spacings can be tried at little cost.
        bins = (size * (_BINS / largest)).astype(int) + (_BINS + 1) * np.arange(len(W))[:, None]
        counts, sums = (
            np.bincount(bins.ravel(), each, len(W) * (_BINS + 1)).reshape(len(W), -1)
            for each in (None, size.ravel())
        )
        tried = _level_table(top)
        overlap, norm = sums @ tried, (counts @ tried**2).clip(1e-300)
        best = np.argmax(overlap**2 / norm, axis=1, keepdims=True)
        step = np.take_along_axis(overlap / norm, best, axis=1)[..., None]
        return _nearest_level(W / step.clip(1e-300), top) * step


def _nearest_level(x: Floats, top: float) -> Floats:
    return (np.floor(x + (top + 0.5)) - top).clip(-top, top)


@cache
def _level_table(top: float) -> Floats:
    """(bins, spacings): the level of each magnitude, from 0 to the largest."""
    magnitudes = (np.arange(_BINS + 1)[:, None] + 0.5) / _BINS
    return _nearest_level(magnitudes * top * np.geomspace(0.9, 30, 48), top)


_USUAL: dict[str, tuple[Compression, ...]] = {"l1": (Sparse(),), "linf": (OneBit(),)}


def usual_compressions(penalty: str, bits: Sequence[int | str] = ()) -> tuple[Compression, ...]:
    """What the paper applies to this penalty's weights, and then rounding to each of `bits`."""
    return (*_USUAL.get(penalty, ()), *map(Rounded, bits))
