"""The parameters of each kind of dataset. Simulation, theory and the config all use these."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from onebit.errors import InputError

MOST_CORRELATED = 5000  # features; each trial then holds a d × d basis


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class Mixture:
    """n rows in d dimensions from k classes: means correlated by r, noise σ, corruption c.

    `iid` sampling draws each row's class and each flip independently (eq. 1). `balanced` has the
    equal classes and exact numbers of flips that the proofs assume.

    The paper's mixture is the standard one. A general one has class shares `priors`, a `transition`
    matrix from true class to label in place of c, noise whose eigenvalues fall as j^−`spectrum`
    in a random basis, or a `sigma` or a `spectrum` for each class.
    """

    d: int
    n: int
    k: int
    r: float = 0.0
    c: float = 0.0
    sigma: Any = 1.0
    sampling: str = "iid"
    priors: Any = None
    transition: Any = None
    spectrum: Any = None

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
        for name, value in self._checked_options().items():
            object.__setattr__(self, name, value)

    def _checked_options(self) -> dict[str, Any]:
        """As tuples, so that a mixture can be hashed."""
        k, checked = self.k, {"sigma": _by_class("sigma", self.sigma, self.k, 1e-30, 1e30)}
        if self.spectrum is not None:
            checked["spectrum"] = _by_class("spectrum", self.spectrum, k, 0, 4)
            if self.d > MOST_CORRELATED:
                raise InputError(f"spectrum needs d of at most {MOST_CORRELATED:,}; got {self.d:,}")
        if self.priors is not None:
            checked["priors"] = _shares("priors", self.priors, k)
        return checked | {"transition": checked_noise(self.c, self.transition, self.sampling, k)}

    @property
    def is_standard(self) -> bool:
        general = (self.priors, self.transition, self.spectrum)
        return is_number(self.sigma) and all(option is None for option in general)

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


def _listed(values: Any, k: int) -> bool:
    return not isinstance(values, str) and hasattr(values, "__len__") and len(values) == k


def _by_class(name: str, given: Any, k: int, low: float, high: float) -> Any:
    values = given if _listed(given, k) else [given]
    if not all(is_number(value) and low <= value <= high for value in values):
        raise InputError(
            f"{name} must be a number from {low:g} to {high:g}, or one for each of the {k} "
            f"classes; got {given!r}"
        )
    return tuple(map(float, values)) if values is given else given


def _shares(name: str, given: Any, k: int) -> tuple[float, ...]:
    """Shares such as 0.333 may be rounded, so their sum is made exact."""
    valid = _listed(given, k) and all(is_number(share) and share >= 0 for share in given)
    if not (valid and abs(sum(given) - 1) <= 0.002):
        raise InputError(f"{name} must be {k} shares, none negative, that sum to 1; got {given!r}")
    total = sum(given) if abs(sum(given) - 1) > 1e-13 else 1
    return tuple(float(share / total) for share in given)


def checked_noise(c: float, transition: Any, sampling: str, k: int) -> Any:
    """Check how labels are corrupted, and return any transition matrix as tuples."""
    check_corruption(c, k)
    if sampling not in ("iid", "balanced"):
        raise InputError(f"sampling must be iid or balanced; got {sampling!r}")
    if transition is None:
        return None
    if c:
        raise InputError("transition takes the place of c, so give only one of them")
    if not _listed(transition, k):
        raise InputError(
            f"transition must have a row for each of the {k} classes; got {transition!r}"
        )
    return tuple(_shares("each row of transition", row, k) for row in transition)


def check_corruption(c: float, k: int) -> None:
    if not (is_number(c) and 0 <= c < (k - 1) / k):
        raise InputError(
            f"c must be from 0 to below (k−1)/k = {1 - 1 / k:.6g} for {k} classes; got {c!r}"
        )
