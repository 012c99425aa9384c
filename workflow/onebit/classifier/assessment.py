"""How a model does on held-out rows, in the terms that a person acts on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.common.arrays import Integers
from onebit.common.sizes import Budget
from onebit.datasets.labels import Labels
from onebit.datasets.own import Labelled
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.sampling import copies, fold_numbers
from onebit.errors import InputError

_FOLDS, _ENOUGH_ROWS = 5, 1000


@dataclass(frozen=True)
class Assessment:
    """`confusion` counts the rows of each class (k) that got each answer (k).

    Copies of a row add no evidence, so they count as fewer `independent` rows.
    """

    classes: list[str]
    confusion: Integers
    commonest: int
    independent: float

    @classmethod
    def of(cls, classes: Any, X: Any, truth: Labels, answers: Labels, training: Labels) -> Self:
        k, repeats = len(classes), np.bincount(copies(X))
        confusion = np.bincount(truth * k + answers, minlength=k * k).reshape(k, k)
        return cls(
            list(classes.tolist()),
            confusion,
            int(np.bincount(training).argmax()),
            len(truth) ** 2 / float(repeats @ repeats),
        )

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def error(self) -> float:
        return (self.rows - int(self.confusion.trace())) / self.rows

    @property
    def stderr(self) -> float:
        return math.sqrt(self.error * (1 - self.error) / self.independent)

    @property
    def baseline(self) -> float:
        """The error of always answering the commonest class of the training rows."""
        return (self.rows - int(self.confusion[self.commonest].sum())) / self.rows

    @property
    def recall(self) -> dict[str, float | None]:
        """None for a class with no held-out row."""
        counts = zip(
            self.classes, self.confusion.diagonal(), self.confusion.sum(axis=1), strict=True
        )
        return {name: float(right / rows) if rows else None for name, right, rows in counts}

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.error + 2 * self.stderr >= self.baseline:
            found.append(
                "The model does not clearly beat the baseline of always giving one answer."
            )
        never = (self.confusion.sum(axis=0) == 0) & self.confusion.any(axis=1)
        if never.any():
            names = ", ".join(
                repr(name) for name, lost in zip(self.classes, never, strict=True) if lost
            )
            found.append(
                f"The model never predicts {names}. Balanced class weights favour rare classes."
            )
        return found


def fit_and_assess(
    table: Labelled, budget: Budget, class_weight: str | None, progress: Callable[[str], None]
) -> tuple[Model, Fit, Assessment]:
    """Train on all the training rows, and measure the error on the test file.

    Without one, the whole fit is repeated without each fold, until enough rows have been held out.
    """

    def fit(rows: Integers) -> tuple[Model, Fit]:
        encoding = table.encoding(rows)
        X = encoding.apply(table.columns if len(rows) == len(table.labels) else table.columns[rows])
        prepared = Fit(
            X,
            table.labels[rows],
            table.classes,
            encoding,
            class_weight=class_weight,
            progress=progress,
        )
        return prepared.choose(budget).model, prepared

    def answers(model: Model, rows: Integers) -> Labels:
        return model.scores(model.encoding.apply(table.columns[rows])).argmax(axis=1)

    training, held = np.split(np.arange(len(table.labels)), [table.given])
    given = []
    if table.given < _FOLDS:
        raise InputError(
            " ".join(
                [f"Only {table.given} rows can be used, but {_FOLDS} are needed.", *table.notes]
            )
        )
    if not table.has_test_file:
        fold = fold_numbers(
            table.labels, copies(table.columns.X), _FOLDS, generator(0, 0, Stream.SPLIT)
        )
        for number in range(fold.max() + 1):
            if len(held) < _ENOUGH_ROWS:
                given.append(answers(fit(training[fold != number])[0], training[fold == number]))
                held = np.append(held, training[fold == number])
    model, prepared = fit(training)
    found = np.concatenate(given or [answers(model, held)])
    return (
        model,
        prepared,
        Assessment.of(
            table.classes, table.columns.X[held], table.labels[held], found, table.labels[training]
        ),
    )
