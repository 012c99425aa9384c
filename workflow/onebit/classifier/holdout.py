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

FOLDS = 5
_LEAST_GROUPS = 3  # one is held out, and the others validate the fit
_ENOUGH_GROUPS = 10  # the interval comes from how much the held-out groups' errors differ
# Rows times weights. A fit of less takes about half a second, which is less than starting up does.
_LITTLE_WORK = 400_000
_WEIGHTS_FOR_OVERHEAD = 100  # a class costs as much as so many more features would
# The folds' models share rows, so their errors are correlated, and none of them is the saved one.
# Both make the estimate vary more than as many independent rows would (Bates, Hastie and
# Tibshirani, arXiv 2104.00673). docs/benchmarks.md has the coverage with this factor.
_VARIANCE_OF_FOLDS = 1.25


@dataclass(frozen=True)
class Holdout:
    """What `onebit fit` does with one table. The user may say how many `folds` to hold out."""

    table: Labelled
    budget: Budget
    class_weight: str | None
    progress: Callable[[str], None]
    folds: int | None = None

    def fit_and_assess(self) -> tuple[Fitted, Fit, Assessment]:
        table = self.table
        if table.given < FOLDS:
            refusal = f"Only {table.given} rows can be used, but {FOLDS} are needed."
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
        """The whole fit is repeated without each held-out fold.

        A fit's own folds cannot stand in for these. Its choices are made on them, which flatters
        their error by about one standard error, and by two where the labels are noise.
        """
        table = self.table
        fold = self._fold_numbers()
        count = min(self.folds or self._default_folds(fold), int(fold.max()) + 1)
        trained_on = [np.flatnonzero(fold != number) for number in range(count)]
        models = []
        validation_errors = []
        for rows in trained_on:
            model, validation_error = self._train_fold(rows)
            models.append(model)
            validation_errors.append(validation_error)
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
            gain=max(float(np.mean(validation_errors)) - saved.candidate.validation.error, 0.0),
            folds=count,
        )
        return saved, fit, assessment

    def _fold_numbers(self) -> Integers:
        table = self.table
        rng = generator(0, 0, Stream.SPLIT)
        if table.groups is None:
            return fold_numbers(table.labels, copies(table.columns.X, table.labels), FOLDS, rng)
        fold = group_folds(table.labels, table.groups, FOLDS, rng)
        count = int(fold.max()) + 1
        if count < _LEAST_GROUPS:
            found = counted(count, "group", "groups")
            raise InputError(f"The rows are in {found}, but {_LEAST_GROUPS} are needed.")
        return fold

    def _default_folds(self, fold: Integers) -> int:
        """Each costs nearly a fit, so one is held out, unless fits are quick or groups are few."""
        if self._work() <= _LITTLE_WORK:
            return FOLDS
        if self.table.groups is None:
            return 1
        _, first_rows = np.unique(self.table.groups, return_index=True)
        groups_so_far = np.cumsum(np.bincount(fold[first_rows]))
        return int(np.sum(groups_so_far < _ENOUGH_GROUPS)) + 1

    def _work(self) -> int:
        """A rough cost of one fit. A clock would make the figures differ from run to run."""
        columns = self.table.columns
        if columns.is_sparse:
            features = len(np.unique(columns.X.indices))
        else:
            features = len(columns.names) + sum(map(len, columns.levels.values()))
        weights = len(self.table.classes) * (features + _WEIGHTS_FOR_OVERHEAD)
        # Under a limit on bytes, each bit may become the weight of a random feature.
        weights += 8 * (self.budget.max_bytes or 0)
        return self.table.given * weights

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

    def _train_fold(self, rows: Integers) -> tuple[Model, float]:
        """The model and its validation error. The fit is let go, since it holds the rows."""
        fitted, _ = self._train(rows)
        return fitted.model, fitted.candidate.validation.error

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
