"""Ways to compress weights (..., d, k). Any of them applies to the weights of any penalty."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats


def one_bit(W: Floats) -> Floats:
    """sign(W) with exactly two values: a zero weight becomes +1."""
    return np.where(W < 0, -1.0, 1.0)


def sparsify(W: Floats, share: ArrayLike) -> Floats:
    """Keep the ⌈d·share⌉ largest magnitudes of each column; `share` has W's leading shape."""
    d = W.shape[-2]
    # The factor keeps round-off in d·share from adding a weight, as in 100 × 0.07.
    keep = np.ceil(d * np.asarray(share) * (1 - 1e-12))[..., None, None]
    order = np.argsort(-np.abs(W), axis=-2, kind="stable")
    kept = np.empty(W.shape, dtype=bool)
    np.put_along_axis(kept, order, np.arange(d)[:, None] < keep, axis=-2)
    return np.where(kept, W, 0.0)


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
    """A way to compress the weights (L, d, k) of a λ grid, and the two quantities it adds."""

    kind: ClassVar[str]
    error_name: ClassVar[str]
    share_name: ClassVar[str]

    @abstractmethod
    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        """`predicted_share` is the paper's non-zero share at each λ, where it predicts one."""

    @abstractmethod
    def measure_share(self, W: Floats) -> Floats:
        """How much of W has the compressed form already."""


@dataclass(frozen=True)
class Sparse(Compression):
    """Keep a `share` of each class's weights: by default the predicted share, or else all."""

    share: float | None = None

    kind = "sparse"
    error_name = "error_sparsified"
    share_name = "nonzero_share"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        share = predicted_share if self.share is None else np.full(len(W), self.share)
        return W if share is None else sparsify(W, share)

    def measure_share(self, W: Floats) -> Floats:
        return nonzero_share(W)


@dataclass(frozen=True)
class OneBit(Compression):
    """Keep only the signs."""

    kind = "one_bit"
    error_name = "error_one_bit"
    share_name = "boundary_share"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        # One factor for all classes changes no argmax, but keeps an intercept in proportion.
        return one_bit(W) * np.abs(W).mean(axis=(-2, -1), keepdims=True)

    def measure_share(self, W: Floats) -> Floats:
        return boundary_share(W)


_USUAL: dict[str, tuple[Compression, ...]] = {"l1": (Sparse(),), "linf": (OneBit(),)}


def usual_compressions(penalty: str) -> tuple[Compression, ...]:
    """What the paper applies to this penalty's weights."""
    return _USUAL.get(penalty, ())
