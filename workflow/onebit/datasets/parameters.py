"""The parameters of each kind of dataset. Simulation, theory and the config all use these."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from onebit.errors import InputError


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class Mixture:
    """n rows in d dimensions from k classes: means correlated by r, noise σ, corruption c.

    `iid` sampling draws each row's class and each flip independently (eq. 1). `balanced` has the
    equal classes and exact numbers of flips that the proofs assume.
    """

    d: int
    n: int
    k: int
    r: float
    c: float
    sigma: float
    sampling: str = "iid"

    def __post_init__(self) -> None:
        for name, least in (("d", 1), ("k", 2), ("n", self.k)):
            value = getattr(self, name)
            if not (is_number(value) and value >= least and float(value).is_integer()):
                bound = f"k = {least}" if name == "n" else least
                raise InputError(f"{name} must be a whole number, at least {bound}; got {value!r}")
            object.__setattr__(self, name, int(value))
        k = self.k
        if not (is_number(self.r) and -1 / (k - 1) <= self.r <= 1):
            raise InputError(f"r must be from −1/(k−1) = {-1 / (k - 1):.6g} to 1; got {self.r!r}")
        check_corruption(self.c, k)
        if self.sampling not in ("iid", "balanced"):
            raise InputError(f"sampling must be iid or balanced; got {self.sampling!r}")
        if not (is_number(self.sigma) and 1e-30 <= self.sigma <= 1e30):
            raise InputError(f"sigma must be positive, from 1e-30 to 1e30; got {self.sigma!r}")

    @property
    def m(self) -> float:
        """The mean size of a class."""
        return self.n / self.k


@dataclass(frozen=True)
class Mnist:
    """The first `per_class` training images of each digit, or Gaussians that imitate them."""

    digits: tuple[int, ...]
    per_class: int
    c: float
    gaussian: bool = False
    sampling: str = "iid"

    def __post_init__(self) -> None:
        check_corruption(self.c, self.k)

    @property
    def d(self) -> int:
        return 784

    @property
    def n(self) -> int:
        return self.k * self.per_class

    @property
    def k(self) -> int:
        return len(self.digits)


@dataclass(frozen=True)
class Reading:
    """How to read a table. config/README.md describes each field."""

    label: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    header: bool = True
    decimal: str | None = None


@dataclass(frozen=True)
class OwnData:
    """How a user's files become trials. config/README.md describes each field."""

    kind: str
    c: float
    classes: tuple[str, ...] | None
    n: int | None
    test_share: float
    intercept: bool
    scale: bool
    sampling: str
    reading: Reading = Reading()

    def parts(self, files: Sequence[Path]) -> tuple[Sequence[Path], Sequence[Path]]:
        """The training files, and any test files after them. An idx part has two files."""
        count = 2 if self.kind == "idx" else 1
        return files[:count], files[count:]


def check_corruption(c: float, k: int) -> None:
    if not (is_number(c) and 0 <= c < (k - 1) / k):
        raise InputError(
            f"c must be from 0 to below (k−1)/k = {1 - 1 / k:.6g} for {k} classes; got {c!r}"
        )
