"""Trains a model on all the rows of a table, and measures it on rows that were held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from onebit.classifier.answers import scores_of
from onebit.classifier.assessment import Assessment
from onebit.classifier.fitting import Fit, Fitted
from onebit.classifier.model import Model
from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.notes import texts
from onebit.common.randomness import Stream, generator
from onebit.common.sizes import Budget
from onebit.common.words import counted
from onebit.errors import InputError
from onebit.features.labelled import Labelled
from onebit.features.sampling import copies, fold_numbers, group_folds, groups_of

_FOLDS = 5
_LEAST_GROUPS = 3  # one is held out, and the others validate the fit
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

    def fit_and_assess(self) -> tuple[Fitted, Fit, Assessment]:
        table = self.table
        if table.given < _FOLDS:
            refusal = f"Only {table.given} rows can be used, but {_FOLDS} are needed."
            raise InputError(" ".join([refusal, *texts(table.notes)]))
        if table.has_test_file:
            return self._with_test_file()
        return self._with_folds()

    def _with_test_file(self) -> tuple[Fitted, Fit, Assessment]:
        table = self.table
        training, test = np.split(np.arange(len(table.labels)), [table.given])
        saved, fit = self._train(training)
        model = saved.model
        if table.columns.levels:
            model.encoding.check_seen(table.columns[test], model.needed_columns, "The test file")
        return saved, fit, self._assessment(fit, test, self._answers(model, test))

    def _with_folds(self) -> tuple[Fitted, Fit, Assessment]:
        """The whole fit is repeated without each fold, until enough rows have been held out."""
        table = self.table
        fold, count = self._folds()
        trained_on = [np.flatnonzero(fold != number) for number in range(count)]
        models = [self._train(rows)[0].model for rows in trained_on]
        saved, fit = self._train(np.arange(table.given))

        answers = np.empty_like(table.labels)
        for number, model in enumerate(models):
            rows = np.flatnonzero(fold == number)
            answers[rows] = self._answers(model, rows)
        held = np.flatnonzero(fold < count)
        assessment = self._assessment(fit, held, answers[held])
        assessment = replace(
            assessment,
            independent=assessment.independent / _VARIANCE_OF_FOLDS,
            drift=self._drift(saved.model, models, trained_on),
        )
        return saved, fit, assessment

    def _folds(self) -> tuple[Integers, int]:
        """Each row's fold, and how many folds to hold out. With groups, every one counts."""
        table = self.table
        rng = generator(0, 0, Stream.SPLIT)
        if table.groups is None:
            fold = fold_numbers(table.labels, copies(table.columns.X, table.labels), _FOLDS, rng)
            held_so_far = np.cumsum(np.bincount(fold))
            return fold, min(int(np.sum(held_so_far < _ENOUGH_ROWS)) + 1, len(held_so_far))
        fold = group_folds(table.labels, table.groups, _FOLDS, rng)
        count = int(fold.max()) + 1
        if count < _LEAST_GROUPS:
            found = counted(count, "group", "groups")
            raise InputError(f"The rows are in {found}, but {_LEAST_GROUPS} are needed.")
        return fold, count

    def _drift(self, saved: Model, models: list[Model], trained_on: list[Integers]) -> Floats:
        """How much more often the saved model errs than the folds' do, in each class.

        They are compared on rows that both have seen. The saved one may have another size, or have
        been rounded with other luck.
        """
        k = len(self.table.classes)
        extra_errors = np.zeros(k)
        compared = np.zeros(k)
        for model, rows in zip(models, trained_on, strict=True):
            labels = self.table.labels[rows]
            extra_errors += np.bincount(labels, self._answers(saved, rows) != labels, k)
            extra_errors -= np.bincount(labels, self._answers(model, rows) != labels, k)
            compared += np.bincount(labels, minlength=k)
        return extra_errors / compared.clip(1)

    def _train(self, rows: Integers) -> tuple[Fitted, Fit]:
        table = self.table
        columns = table.select(rows)
        encoding = None if columns.is_sparse else table.encoding(rows)
        fit = Fit(
            encoding.apply(columns) if encoding else columns.X,
            table.labels[rows],
            table.classes,
            encoding,
            groups=groups_of(table.groups, rows),
            class_weight=self.class_weight,
            progress=self.progress,
        )
        fitted = fit.choose(self.budget)
        if table.numbering:
            fitted = replace(fitted, model=Model(fitted.model.arrays | table.numbering.arrays))
        return fitted, fit

    def _answers(self, model: Model, rows: Integers) -> Labels:
        return scores_of(model, self.table.select(rows)).argmax(axis=1)

    def _assessment(self, fit: Fit, held: Integers, answers: Labels) -> Assessment:
        table = self.table
        groups = groups_of(table.groups, held)
        return fit.assessment(table.columns.X[held], table.labels[held], answers, groups)
