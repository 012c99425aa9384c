"""Whether a LIBSVM file counts its features from 0 or from 1, which the file does not say.

A wrong guess shifts every feature, and gives wrong answers that nothing else would notice.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError

_HOW_TO_SAY = (
    "Give --first-index 0 or --first-index 1. LIBSVM's own files count from 1, and "
    "scikit-learn's dump_svmlight_file counts from 0 by default."
)


@dataclass(frozen=True)
class Numbering:
    """A model's `width`, and the `first` index of its training file if that was a LIBSVM file.

    `is_assumed` says that the file had no index 0, and that the user did not state the first.
    """

    width: int
    first: int | None = None
    is_assumed: bool = False

    @classmethod
    def of_training(
        cls, source: str, indices: NDArray, stated: int | None, width: int | None
    ) -> Self:
        """`indices` are the file's, as written. The user may have `stated` the first."""
        lowest = int(indices.min())
        highest = int(indices.max())
        if lowest == 0 and stated == 1:
            raise _not_from_one(source)
        is_open = stated is None and lowest > 0
        # With its true width, a shifted model would take the rows of an archive or of Python.
        if is_open and width is not None and highest < width:
            raise InputError(f"{source} may count its features from 0 or from 1. {_HOW_TO_SAY}")
        first = min(lowest, 1) if stated is None else stated
        needed = highest + 1 - first
        if width is None:
            return cls(needed, first, is_assumed=is_open)
        if needed > width:
            raise InputError(
                f"{source} has the index {highest} and counts from {first}, but --width is {width}."
            )
        return cls(width, first)

    @classmethod
    def stored(cls, width: int, arrays: Mapping[str, NDArray]) -> Self:
        """From the arrays of a model."""
        if "first_index" not in arrays:
            return cls(width)
        first = arrays["first_index"].tolist()
        if first not in (0, 1):
            raise InputError(f"The model is damaged: its first index is {first}.")
        return cls(width, int(first), "first_index_is_assumed" in arrays)

    @property
    def arrays(self) -> dict[str, NDArray]:
        """What a model stores of it."""
        arrays = {}
        if self.first is not None:
            arrays["first_index"] = np.array(self.first, np.uint8)
        if self.is_assumed:
            arrays["first_index_is_assumed"] = np.array(True)
        return arrays

    def first_of(self, source: str, indices: NDArray, stated: int | None) -> int:
        """The index of the model's first feature in a later file, which has these `indices`."""
        if not len(indices):
            return 0
        has_zero = indices.min() == 0
        if stated is not None:
            self._check_stated(source, stated, has_zero)
            return stated

        apparent = self._apparent_first(has_zero, int(indices.max()))
        if self.first is None:
            if has_zero:
                return 0
            if apparent is None:
                raise InputError(
                    f"{source} may count its features from 0 or from 1, and the model was not "
                    f"trained on a LIBSVM file that would settle it. {_HOW_TO_SAY}"
                )
            return apparent
        if apparent in (None, self.first):
            return self.first
        if self.is_assumed:
            raise InputError(
                f"{source} has the index 0, but the training file had none, and was taken to count "
                "from 1. If both count from 0, fit again with --first-index 0, or give "
                "--first-index 1 here to ignore the index 0."
            )
        raise InputError(
            f"{source} seems to count its features from {apparent}, but the training file counted "
            f"from {self.first}. Say which holds for this file, with --first-index."
        )

    def _apparent_first(self, has_zero: bool, highest: int) -> int | None:
        """The one first index, if any, with which a file's indices just fit the width."""
        if has_zero and highest < self.width:
            return 0
        if not has_zero and highest == self.width:
            return 1
        return None

    def _check_stated(self, source: str, stated: int, has_zero: bool) -> None:
        if stated == 1 and has_zero and self.first != 1:
            raise _not_from_one(source)
        if stated == 0 and self.is_assumed:
            raise InputError(
                f"If {source} counts from 0, the training file may too, but it was taken to count "
                "from 1. If the two number their features alike, leave --first-index out. "
                "Otherwise fit again with --first-index 1."
            )


def _not_from_one(source: str) -> InputError:
    return InputError(f"{source} has the index 0, so --first-index cannot be 1.")
