"""How a model does on held-out rows, in the terms that a person acts on."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.words import quoted
from onebit.features.sampling import copies

_TAIL = 0.025  # on each side of a 95% interval
_MOST_LISTED = 12
_LEAST_CLASS_ROWS = 5  # with fewer, one row is more than a fold's share of its class


@dataclass(frozen=True)
class Estimate:
    """An error with its 95% interval, and the error of the best constant answer."""

    error: float
    low: float
    high: float
    baseline: float


@dataclass(frozen=True)
class Assessment:
    """`confusion` counts the held-out rows of each class (k) that got each answer (k).

    They give as much evidence as `independent` rows would. `training_rows` counts each class's
    training rows, and `costs` are any class weights.

    The answers may come from the models of so many `folds`. `drift` is then how much more often the
    saved model errs than they do, in each class, and `gain` is the error that its further training
    rows seem to save.
    """

    classes: list[str]
    confusion: Integers
    independent: float
    training_rows: Integers
    costs: Floats | None = None
    drift: Floats | float = 0.0
    gain: float = 0.0
    folds: int = 0

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def stderr(self) -> float:
        error = self.plain.error
        return math.sqrt(error * (1 - error) / self.independent)

    @cached_property
    def plain(self) -> Estimate:
        """Every row counts once."""
        return self._estimate(np.ones(len(self.classes)), int(self.training_rows.argmax()))

    @cached_property
    def weighted(self) -> Estimate | None:
        """Each class counts by its share of the training rows times its cost."""
        if self.costs is None:
            return None
        importance = self.costs * self.training_rows
        held = self.confusion.sum(axis=1)
        found = self._estimate(importance / held.clip(1), int((importance * (held > 0)).argmax()))
        if not self.folds:
            return found
        # A rare class may have no row in the held-out folds, and could then have any error.
        unknown = float(importance[held == 0].sum() / importance.sum())
        known = 1 - unknown
        return replace(found, low=known * found.low, high=known * found.high + unknown)

    def _estimate(self, row_weights: Floats, constant_answer: int) -> Estimate:
        held = self.confusion.sum(axis=1)
        total = row_weights @ held
        error = float(row_weights @ (held - self.confusion.diagonal()) / total)
        baseline = float((total - row_weights[constant_answer] * held[constant_answer]) / total)
        # Kish's effective number of rows, for unequal weights.
        effective = float(total**2 / (row_weights**2 @ held)) * self.independent / self.rows
        _, high = interval(error, effective)
        low, _ = interval(float(row_weights @ self._certain_errors / total), effective)
        drift = float(row_weights @ (held * self.drift) / total)
        low = max(low + min(drift, -self.gain), 0.0)
        high = min(high + max(drift, 0), 1.0)
        return Estimate(error, low, high, baseline)

    @property
    def _certain_errors(self) -> Integers:
        """Each class's errors, but for those that its fold may have caused.

        A held-out row takes much of a tiny class with it, so the saved model may know that class
        far better than the fold's did.
        """
        errors = self.confusion.sum(axis=1) - self.confusion.diagonal()
        return np.where(self._is_tiny, 0, errors)

    @property
    def _is_tiny(self) -> NDArray[np.bool_]:
        return (self.training_rows < _LEAST_CLASS_ROWS) & (self.folds > 0)

    @property
    def recall(self) -> dict[str, float | None]:
        """None for a class with no held-out row."""
        held = self.confusion.sum(axis=1)
        return {
            name: float(self.confusion[c, c] / held[c]) if held[c] else None
            for c, name in enumerate(self.classes)
        }

    @property
    def warnings(self) -> list[str]:
        found = []
        judged = self.weighted or self.plain
        if judged.high >= judged.baseline:
            found.append(
                "The model does not clearly beat the baseline of always giving one answer."
            )
        held = self.confusion.sum(axis=1)
        never = (self.confusion.sum(axis=0) == 0) & (held > 0)
        mostly_missed = (2 * self.confusion.diagonal() < held) & ~never
        advice = " Balanced class weights favour rare classes." if self.costs is None else ""
        if never.any():
            found.append(f"The model never predicts {self._named(never)}.{advice}")
        if mostly_missed.any():
            found.append(f"The model misses most rows of {self._named(mostly_missed)}.{advice}")
        if 2 * held[self._is_tiny].sum() > self.rows:
            found.append(
                f"Most rows are of classes with under {_LEAST_CLASS_ROWS} rows, so holding them "
                "out overstates the error. A test file would measure the saved model itself."
            )
        return found

    def _named(self, which: Any) -> str:
        return quoted([self.classes[c] for c in np.flatnonzero(which)], _MOST_LISTED)


def interval(error: float, rows: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, which holds however few the errors."""
    wrong = error * rows
    right = rows - wrong
    low = betaincinv(wrong, right + 1, _TAIL) if wrong > 0 else 0.0
    high = betaincinv(wrong + 1, right, 1 - _TAIL) if right > 0 else 1.0
    return float(low), float(high)


def confusion_of(truth: Labels, answers: Labels, k: int) -> Integers:
    return np.bincount(truth * k + answers, minlength=k * k).reshape(k, k)


def independent_rows(X: Any, labels: Labels) -> float:
    """Copies of a row add no evidence, so they count as fewer rows."""
    repeats = np.bincount(copies(X, labels))
    return len(labels) ** 2 / float(repeats @ repeats)


def independent_in_groups(is_wrong: NDArray[np.bool_], groups: Integers) -> float:
    """As many independent rows would give an error that varies as much as it does among groups.

    That variance is itself estimated from few groups, which Student's t allows for. This is Korn
    and Graubard's effective sample size.
    """
    n = len(groups)
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    count = len(sizes)
    if count < 2:
        return 1.0
    error = float(is_wrong.mean())
    excess = np.bincount(group, is_wrong) - error * sizes
    variance = float(excess @ excess) / n**2 * count / (count - 1)
    rows = min(n, error * (1 - error) / variance) if variance else n
    return rows * float(stdtrit(n - 1, _TAIL) / stdtrit(count - 1, _TAIL)) ** 2
