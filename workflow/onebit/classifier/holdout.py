"""Trains a model on all the rows of a table, and measures it on rows that were held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from onebit.classifier.assessment import Assessment, confusion_of, independent_rows
from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.common.arrays import Integers
from onebit.common.notes import texts
from onebit.common.randomness import Stream, generator
from onebit.common.sizes import Budget
from onebit.errors import InputError
from onebit.features.labelled import Labelled
from onebit.features.sampling import copies, fold_numbers

_FOLDS = 5
_ENOUGH_ROWS = 1000
# The folds' models share rows, so their errors are correlated, and none of them is the saved one.
# Both make the estimate vary more than as many independent rows would (Bates, Hastie and
# Tibshirani, arXiv 2104.00673). docs/benchmarks.md has the coverage with this factor.
_VARIANCE_OF_FOLDS = 1.25


@dataclass(frozen=True)
class Holdout:
    """What `onebit fit` does with one table."""

    table: Labelled
    budget: Budget
    class_weight: str | None
    progress: Callable[[str], None]

    def fit_and_assess(self) -> tuple[Model, Fit, Assessment]:
        table = self.table
        if table.given < _FOLDS:
            refusal = f"Only {table.given} rows can be used, but {_FOLDS} are needed."
            raise InputError(" ".join([refusal, *texts(table.notes)]))
        if table.has_test_file:
            return self._with_test_file()
        return self._with_folds()

    def _with_test_file(self) -> tuple[Model, Fit, Assessment]:
        table = self.table
        training, test = np.split(np.arange(len(table.labels)), [table.given])
        model, fit = self._train(training)
        model.encoding.check_seen(table.columns[test], model.needed_columns, "The test file")
        return model, fit, self._assessment(fit, test, self._confusion(model, test))

    def _with_folds(self) -> tuple[Model, Fit, Assessment]:
        """The whole fit is repeated without each fold, until enough rows have been held out."""
        table = self.table
        originals = copies(table.columns.X, table.labels)
        fold = fold_numbers(table.labels, originals, _FOLDS, generator(0, 0, Stream.SPLIT))
        held_so_far = np.cumsum(np.bincount(fold))
        folds = range(min(int(np.sum(held_so_far < _ENOUGH_ROWS)) + 1, len(held_so_far)))
        trained_on = [np.flatnonzero(fold != number) for number in folds]
        models = [self._train(rows)[0] for rows in trained_on]
        saved, fit = self._train(np.arange(table.given))

        k = len(table.classes)
        confusion = np.zeros((k, k), np.int64)
        # On rows that both have seen, the saved model can be compared with each fold's. It may
        # have another size, or have been rounded with other luck.
        extra_errors = np.zeros(k)
        compared = np.zeros(k)
        for number, model, rows in zip(folds, models, trained_on, strict=True):
            confusion += self._confusion(model, np.flatnonzero(fold == number))
            theirs = self._confusion(model, rows)
            extra_errors += theirs.diagonal() - self._confusion(saved, rows).diagonal()
            compared += theirs.sum(axis=1)
        assessment = self._assessment(fit, np.flatnonzero(fold < len(folds)), confusion)
        assessment = replace(
            assessment,
            independent=assessment.independent / _VARIANCE_OF_FOLDS,
            drift=extra_errors / compared.clip(1),
        )
        return saved, fit, assessment

    def _train(self, rows: Integers) -> tuple[Model, Fit]:
        table = self.table
        encoding = table.encoding(rows)
        fit = Fit(
            encoding.apply(table.select(rows)),
            table.labels[rows],
            table.classes,
            encoding,
            class_weight=self.class_weight,
            progress=self.progress,
        )
        return fit.choose(self.budget).model, fit

    def _confusion(self, model: Model, rows: Integers) -> Integers:
        answers = model.table_scores(self.table.select(rows)).argmax(axis=1)
        return confusion_of(self.table.labels[rows], answers, len(self.table.classes))

    def _assessment(self, fit: Fit, held: Integers, confusion: Integers) -> Assessment:
        independent = independent_rows(self.table.columns.X[held], self.table.labels[held])
        return fit.assessment(confusion, independent)
