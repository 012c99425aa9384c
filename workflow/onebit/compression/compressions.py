"""The compressions, and their registry. A subclass with a `name` is found without any list."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from onebit.common.arrays import Floats, by_class
from onebit.common.registry import Registry
from onebit.common.sizes import LEVELS
from onebit.compression.pruning import sparsify
from onebit.errors import InputError
from onebit.solvers.penalties import PENALTIES


class Compression(ABC):
    """A way to compress the weights (L, d, k) of a λ grid.

    The first line of a subclass's docstring is the meaning of its error, in the reference.
    """

    name: ClassVar[str]
    label: ClassVar[str] = ""  # for figures; by default its name
    # The quantities that say how much of the weights has the compressed form already.
    shares: ClassVar[tuple[str, ...]] = ()

    @property
    def error_name(self) -> str:
        """The quantity that is the compressed weights' error."""
        return f"error_{self.name}"

    @property
    def needs_predicted_share(self) -> bool:
        """Whether it leaves the weights as they are where the paper predicts no non-zero share."""
        return False

    @abstractmethod
    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        """New weights of W's shape; W itself must stay as it is.

        `predicted_share` is the paper's non-zero share at each λ, where it predicts one.
        """


@dataclass(frozen=True)
class Sparse(Compression):
    """After keeping each class's ⌈dR⌉ largest weights, R being the paper's predicted share, if any.

    Where the paper predicts none, all are kept. A given `share` takes the place of R.
    """

    share: float | None = None

    name = "sparsified"
    label = "sparsified"
    shares = ("nonzero_share",)

    @property
    def needs_predicted_share(self) -> bool:
        return self.share is None

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        if self.share is not None:
            return sparsify(W, self.share)
        if predicted_share is not None:
            return sparsify(W, predicted_share)
        return W


@dataclass(frozen=True)
class OneBit(Compression):
    """Of sign(W), a zero counting as +1; beside an intercept, times the mean magnitude of W."""

    name = "one_bit"
    label = "one bit"
    shares = ("boundary_share",)

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        from onebit.compression.rounding import scaled_signs

        # One factor for all classes changes no argmax, but keeps an intercept in proportion.
        return _shaped_like(W, scaled_signs(_flattened(W)))


@dataclass(frozen=True)
class Rounded(Compression):
    """After rounding to each of the experiment's `bits`.

    The levels of 1, 2, 4 or 8 bits, or of "ternary", are evenly spaced. All classes share the
    spacing of least squared error. One bit gives the paper's signs.
    """

    bits: int | str

    def __post_init__(self) -> None:
        if isinstance(self.bits, bool) or not LEVELS.get(self.bits):
            raise InputError(f"bits must each be 1, ternary, 2, 4 or 8; got {self.bits!r}")

    @property
    def error_name(self) -> str:
        return f"error_bits_{self.bits}"

    def compress(self, W: Floats, predicted_share: Floats | None) -> Floats:
        from onebit.compression.rounding import round_to_levels

        if self.bits == 1:
            return OneBit().compress(W, None)
        return _shaped_like(W, round_to_levels(_flattened(W), LEVELS[self.bits]))


COMPRESSIONS: Registry[Compression] = Registry(Compression)


def usual_compressions(
    penalty: str, bits: Sequence[int | str] = (), extra: Sequence[str] = ()
) -> tuple[Compression, ...]:
    """The penalty's own compressions, those named in `extra`, and rounding to each of `bits`."""
    if not isinstance(penalty, str) or penalty not in PENALTIES:
        raise InputError(f"penalty must be one of {', '.join(PENALTIES)}; got {penalty!r}")
    compressions = []
    for name in dict.fromkeys([*PENALTIES[penalty].compressions, *extra]):
        if name not in COMPRESSIONS:
            known = ", ".join(COMPRESSIONS)
            raise InputError(f"compressions must each be one of {known}; got {name!r}")
        compressions.append(COMPRESSIONS[name])
    return (*compressions, *map(Rounded, bits))


def _flattened(W: Floats) -> Floats:
    """A row for each λ, which holds all its weights, class after class."""
    return by_class(W).reshape(len(W), -1)


def _shaped_like(W: Floats, flattened: Floats) -> Floats:
    return flattened.reshape(W.mT.shape).mT
