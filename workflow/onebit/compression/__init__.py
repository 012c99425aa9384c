"""Ways to compress weights (..., d, k). Any of them applies to the weights of any penalty."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats, by_class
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
    place = (d - keep).clip(0, d - 1).astype(int) + np.zeros(W.shape[-1], int)
    ranked = np.sort(size, axis=-2)
    least, next_least = (np.take_along_axis(ranked, place - i, axis=-2) for i in (0, 1))
    kept = size >= np.where(keep > 0, least, np.inf)
    # Of equal magnitudes, the first are kept.
    if np.any((next_least == least) & (least > 0)):
        tied = size == least
        kept &= ~tied | (tied.cumsum(axis=-2) <= keep - (size > least).sum(axis=-2, keepdims=True))
    return W * kept + 0.0


def nonzero_share(W: Floats) -> Floats:
    """The share of weights that are not exactly zero."""
    return _count(W != 0).sum(axis=-1) / (W.shape[-2] * W.shape[-1])


def boundary_share(W: Floats) -> Floats:
    """The share of weights exactly at their column's largest magnitude.

    A zero column has no boundary, so W = 0 gives NaN. A blank feature, whose weights are all zero,
    does not count.
    """
    size = np.abs(W)
    boundary = size.max(axis=-2, keepdims=True)
    lit = boundary[..., 0, :] > 0
    on = np.sum(_count(size == boundary) * lit, axis=-1)
    total = lit.sum(axis=-1) * np.sum((size > 0).any(axis=-1), axis=-1)
    return np.divide(on, total, out=np.full(total.shape, np.nan), where=total > 0)


def _count(flags: np.ndarray) -> np.ndarray:
    """How many of each column are true. Packing them first is several times faster than a sum."""
    return np.asarray(np.bitwise_count(np.packbits(flags.mT, axis=-1)).sum(axis=-1, dtype=int))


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
        from onebit.compression.rounding import scaled_signs

        # One factor for all classes changes no argmax, but keeps an intercept in proportion.
        return scaled_signs(_rows(W)).reshape(W.mT.shape).mT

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
        from onebit.compression.rounding import histograms, nearest_levels

        if self.bits == 1:
            return OneBit().compress(W, None)
        top, rows = (LEVELS[self.bits] - 1) / 2, _rows(W)
        # On a histogram of the magnitudes, many spacings can be tried at little cost.
        counts, sums = histograms(rows, np.abs(rows).max(axis=1).clip(1e-300), _BINS)
        tried = _level_table(top)
        overlap, norm = sums @ tried, (counts @ tried**2).clip(1e-300)
        best = np.argmax(overlap**2 / norm, axis=1)
        steps = (overlap / norm)[np.arange(len(W)), best]
        return nearest_levels(rows, steps, top).reshape(W.mT.shape).mT


def _rows(W: Floats) -> Floats:
    return by_class(W).reshape(len(W), -1)


@cache
def _level_table(top: float) -> Floats:
    """(bins, spacings): the level of each magnitude, from 0 to the largest."""
    from onebit.compression.rounding import nearest_levels

    magnitudes = (np.arange(_BINS + 1)[:, None] + 0.5) / _BINS
    return nearest_levels(magnitudes * top * np.geomspace(0.9, 30, 48), np.ones(_BINS + 1), top)


_USUAL: dict[str, tuple[Compression, ...]] = {"l1": (Sparse(),), "linf": (OneBit(),)}


def usual_compressions(penalty: str, bits: Sequence[int | str] = ()) -> tuple[Compression, ...]:
    """What the paper applies to this penalty's weights, and then rounding to each of `bits`."""
    return (*_USUAL.get(penalty, ()), *map(Rounded, bits))
