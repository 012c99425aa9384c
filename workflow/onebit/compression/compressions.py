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
        """Compress the weights at every λ of a grid.

        Parameters
        ----------
        W : ndarray of shape (L, d, k)
            The weights. They must not be changed in place.
        predicted_share : ndarray of shape (L,) or None
            The share of non-zero weights that the paper predicts at each λ, if it predicts one.

        Returns
        -------
        ndarray of shape (L, d, k)
            The compressed weights.

        Examples
        --------
        >>> import numpy as np
        >>> from onebit.compression import Sparse
        >>> Sparse().compress(np.array([[[1.0], [-3.0]]]), np.array([0.5])).ravel().tolist()
        [0.0, -3.0]
        """


@dataclass(frozen=True)
class Sparse(Compression):
    """After keeping each class's ⌈dR⌉ largest weights, R being the paper's predicted share, if any.

    This compression keeps each class's largest weights, and sets the others to zero.

    Parameters
    ----------
    share : float, optional
        The share of the weights to keep. By default it is the share R that the paper predicts,
        and all are kept where it predicts none.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import Sparse
    >>> Sparse(0.5).compress(np.array([[[1.0], [-3.0]]]), None).ravel().tolist()
    [0.0, -3.0]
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
    """Of sign(W), a zero counting as +1; beside an intercept, times the mean magnitude of W.

    This compression replaces each weight by its sign, times the mean magnitude of all the weights.
    A zero counts as positive.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import OneBit
    >>> OneBit().compress(np.array([[[1.0], [-3.0]]]), None).ravel().tolist()
    [2.0, -2.0]
    """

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

    This compression rounds the weights to evenly spaced levels. All classes share one spacing,
    which is chosen for the least squared error.

    Parameters
    ----------
    bits : {1, "ternary", 2, 4, 8}
        The bits of each weight. One bit gives the paper's signs.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.compression import Rounded
    >>> W = np.array([[[2.0], [0.1], [-2.0]]])
    >>> Rounded("ternary").compress(W, None).round(1).ravel().tolist()
    [2.0, 0.0, -2.0]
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
    """List the compressions after which an experiment scores a penalty's weights.

    Parameters
    ----------
    penalty : str
        The penalty's name. `l1` brings `Sparse`, `linf` brings `OneBit`, and `l2` brings none.
    bits : sequence of {1, "ternary", 2, 4, 8}, optional
        Add a `Rounded` for each of these.
    extra : sequence of str, optional
        The names of further compressions, from `COMPRESSIONS`.

    Returns
    -------
    tuple of Compression
        The penalty's own compressions, then those of `extra`, then those of `bits`.

    Examples
    --------
    >>> from onebit.compression import usual_compressions
    >>> usual_compressions("linf", bits=[4])
    (OneBit(), Rounded(bits=4))
    """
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
