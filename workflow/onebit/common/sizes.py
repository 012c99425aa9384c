"""The sizes that weights can have, and the limits on a model's size."""

from dataclasses import dataclass
from numbers import Integral

from onebit.errors import InputError

# A weight is one of so many levels, spaced by 1 around 0. No levels means a 32-bit float.
LEVELS: dict[int | str, int] = {1: 2, "ternary": 3, 2: 4, 4: 15, 8: 255, 32: 0}
MOST_RANDOM_FEATURES = 20_000
EXPORTED = ("dense", "sparse", "one_bit", "compact")  # the models of a study


@dataclass(frozen=True)
class Budget:
    """As `CompactClassifier` describes them."""

    bits: int | str = "auto"
    nonzeros: int | None = None
    max_bytes: int | None = None
    random_features: int | str = "auto"
    max_operations: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.bits, bool) or self.bits not in ("auto", *LEVELS):
            raise InputError(f"bits must be auto, 1, ternary, 2, 4, 8 or 32; got {self.bits!r}")
        for name, usual, least in (
            ("nonzeros", None, 1),
            ("max_bytes", None, 1),
            ("random_features", "auto", 0),
            ("max_operations", None, 1),
        ):
            value = getattr(self, name)
            whole = isinstance(value, Integral) and not isinstance(value, bool)
            if value != usual and not (whole and value >= least):
                raise InputError(
                    f"{name} must be {usual} or a whole number from {least}; got {value!r}"
                )
        if self.hidden > MOST_RANDOM_FEATURES:
            raise InputError(
                f"random_features is {self.hidden:,}; the limit is {MOST_RANDOM_FEATURES:,}."
            )

    @property
    def hidden(self) -> int:
        return 0 if isinstance(self.random_features, str) else int(self.random_features)
