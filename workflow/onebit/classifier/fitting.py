"""From labelled rows to the most accurate classifier for its size."""

import logging
import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.arguments import class_weights_of
from onebit.classifier.assessment import (
    Assessment,
    confusion_of,
    independent_in_groups,
    independent_rows,
)
from onebit.classifier.label_check import LabelCheck, check_labels
from onebit.classifier.model import Model
from onebit.classifier.operations import affordable_random_features, within_operations
from onebit.classifier.ranges import with_ranges
from onebit.classifier.stored_arrays import Storage, bytes_for_gaps
from onebit.classifier.training import notes as training_notes
from onebit.classifier.training.candidates import Candidate, Size
from onebit.classifier.training.magnitudes import check_largest, check_units
from onebit.classifier.training.preparation import (
    DIFFERENT_UNITS,
    SIMILAR_UNITS,
    Preparation,
    Spread,
)
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.rows import TrainingRows
from onebit.classifier.training.sizing import (
    leaves_size_open,
    most_accurate,
    sizes_to_try,
    smallest_as_good,
)
from onebit.classifier.training.trainer import Trainer
from onebit.classifier.training.wide.problem import Pairs, WideProblem
from onebit.classifier.training.wide.storage import WideStorage
from onebit.classifier.training.wide.trainer import WideTrainer
from onebit.classifier.wide_rows import canonical, is_wide
from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.notes import Note
from onebit.common.randomness import Stream, generator
from onebit.common.sizes import LEVELS, Budget
from onebit.errors import InputError, NumericalError
from onebit.features.encoding import Encoding
from onebit.features.sampling import copies, fold_numbers, group_folds

log = logging.getLogger(__name__)

# A sparse matrix is trained on as a dense one, unless it has more values than this, or has many
# features and few non-zeros.
_MOST_DENSE = 2 * 10**7
_MANY_FEATURES = 500
_FEW_NONZEROS = 0.03
_ROWS_FOR_THREE_FOLDS = 30_000  # above it, three folds are enough
_ROWS_FOR_ONE_FOLD = 10_000  # above it, one fold validates random features, which are costly

_OWN_SCALES_HANDICAP = 0.01  # of the log loss, which a scale for each feature must gain
# With less evidence either way, in nats, features get their own scales if the largest deviation
# is so many times the median one.
_CLEAR_EVIDENCE = 3.0
_OVER_MEDIAN = 10

# By how much a model must lower the error to be worth more bytes, and random features a trial.
_LARGER_MODEL_MARGIN = 0.005
_RANDOM_FEATURES_MARGIN = 0.0025

_RANDOM_FEATURE_COUNTS = range(16, 2049)
_RANDOM_FEATURE_LEVELS = (2, 3, 4, 15)


@dataclass(frozen=True)
class Fitted:
    model: Model
    candidate: Candidate
    trainer: Trainer


class Fit:
    """One set of labelled rows, for which models of several sizes can share their training.

    X is dense or CSR, in its own units and with no gaps, and `labels` are positions in `classes`.
    `encoding` is what made X from a table, and `scale` is False if the features share a unit.
    Rows of one of the `groups` are held out together.
    """

    def __init__(
        self,
        X: Any,
        labels: Labels,
        classes: NDArray,
        encoding: Encoding | None = None,
        *,
        weights: Floats | None = None,
        groups: Integers | None = None,
        class_weight: str | dict[Any, float] | None = None,
        scale: bool = True,
        intercept: bool = True,
        seed: int = 0,
        progress: Callable[[str], None] = log.info,
    ) -> None:
        self.is_wide = is_wide(X)
        if sparse.issparse(X):
            X = canonical(X) if self.is_wide or _stays_sparse(X) else X.toarray()
        self.X = X
        self.labels = labels
        self.classes = classes
        self.encoding = encoding
        self.scale = scale
        self.intercept = intercept
        self.seed = seed
        self.progress = progress
        self.groups = groups
        self.rows = TrainingRows.of(X, labels, weights, groups)
        self.spread = self._checked_spread()
        self.fold = self._folds()
        self.is_weighted = class_weight is not None
        self.class_weights = class_weights_of(
            class_weight, classes, self.rows.labels, self.rows.weights
        )

    def _checked_spread(self) -> Spread:
        check_largest(self.rows.X, self._name)
        spread = Spread.of(self.rows.X)
        if not len(spread.used):
            raise InputError("No feature varies, so there is nothing to learn.")
        check_units(spread, self._name)
        return spread

    def _folds(self) -> Integers:
        rows = self.rows
        folds = 3 if len(rows.labels) > _ROWS_FOR_THREE_FOLDS else 5
        rng = generator(self.seed, 0, Stream.FOLDS)
        if self.groups is None:
            return fold_numbers(rows.labels, rows.units, folds, rng)
        if not np.ptp(rows.units):
            raise InputError("All the training rows are in one group, but validation needs two.")
        return group_folds(rows.labels, rows.units, folds, rng)

    def _name(self, position: int) -> str:
        return self._names[position] if self.encoding else str(position)

    @cached_property
    def _names(self) -> list[str]:
        return self.encoding.completed_features if self.encoding else []

    # Preparing the features

    @cached_property
    def linear(self) -> Trainer:
        """With one scale for all features, unless a scale for each validates clearly better."""
        if self.is_wide:
            return self._wide_trainer()
        if not self.scale or self.spread.units_ratio < SIMILAR_UNITS:
            return self._linear_trainer(shared_scale=True)
        if self.spread.units_ratio > DIFFERENT_UNITS:
            return self._linear_trainer(shared_scale=False)
        shared = self._linear_trainer(shared_scale=True)
        own = self._linear_trainer(shared_scale=False)
        gain = own.steps.logistic.evidence - shared.steps.logistic.evidence
        if abs(gain) < _CLEAR_EVIDENCE:
            deviation = self.spread.deviation
            return own if deviation.max() > _OVER_MEDIAN * np.median(deviation) else shared
        return own if gain > _OWN_SCALES_HANDICAP * abs(own.steps.logistic.evidence) else shared

    def _linear_trainer(self, shared_scale: bool) -> Trainer:
        return self._trainer(
            Preparation.linear(self.spread, shared_scale=shared_scale, intercept=self.intercept)
        )

    def _wide_trainer(self) -> WideTrainer:
        preparation = Preparation.wide(self.spread, self.rows.X)
        Z, _ = preparation.apply(self.rows.X)
        k = len(self.classes)
        pairs = Pairs.of(Z, self.rows.labels, k)
        problem = WideProblem(
            Z,
            None,
            self.rows.labels,
            k=k,
            fold=self.fold,
            folds=int(self.fold.max()) + 1,
            weights=self.rows.weights,
            units=self.rows.units,
            pairs=pairs,
        )
        storage = WideStorage(preparation, d=self.X.shape[1], k=k, pairs=pairs)
        return WideTrainer(problem, storage, self.class_weights, self.seed, self.progress)

    def _random_features(self, count: int, limit: float) -> Preparation:
        """Features of one unit share an offset, if one each would take a tenth of the bytes."""
        if self.is_wide:
            linear = Preparation.linear(self.spread, shared_scale=True, intercept=True)
        else:
            linear = self.linear.preparation
        offset_bytes = 4 * len(linear.offset)
        shared_offset = linear.has_shared_scale and 10 * offset_bytes > limit
        seed = int(generator(self.seed, 0, Stream.RANDOM_FEATURES).integers(2**32))
        return linear.with_random_features(count, seed, shared_offset)

    def _trainer(self, preparation: Preparation) -> Trainer:
        folds = int(self.fold.max()) + 1
        if preparation.hidden and len(self.fold) > _ROWS_FOR_ONE_FOLD:
            folds = 1
        Z, shift = preparation.apply(self.rows.X)
        problem = Problem(
            Z,
            shift,
            self.rows.labels,
            k=len(self.classes),
            fold=self.fold,
            folds=folds,
            intercept=self.intercept,
            weights=self.rows.weights,
            units=self.rows.units,
            has_random_features=bool(preparation.hidden),
            emphasis=self.spread.row_weights(self.rows.X),
        )
        storage = self._storage(preparation)
        return Trainer(problem, storage, self.class_weights, self.seed, self.progress)

    def _storage(self, preparation: Preparation) -> Storage:
        return Storage(preparation, d=self.X.shape[1], k=len(self.classes))

    # Choosing a model

    def choose(self, budget: Budget) -> Fitted:
        """The model that `budget` asks for."""
        gap_bytes = bytes_for_gaps(self.encoding)
        limit = (budget.max_bytes or math.inf) - gap_bytes
        if budget.hidden:
            trainer = self._trainer(self._random_features(budget.hidden, limit))
        else:
            trainer = self.linear

        storage = trainer.storage
        budget = within_operations(budget, storage)
        sizes = sizes_to_try(storage, budget, limit, self.scale)
        allowed = [size for size in sizes if storage.nbytes(size) <= limit]
        if not allowed:
            least = storage.nbytes(sizes[0]) + gap_bytes
            raise InputError(
                f"max_bytes is {budget.max_bytes}, but the smallest such model takes {least}."
            )

        if leaves_size_open(budget):
            return self.packed(trainer, smallest_as_good(trainer, allowed))
        # Within a limit on bytes, any gain is worth having.
        margin = 0 if budget.max_bytes else _LARGER_MODEL_MARGIN
        fitted = self.packed(trainer, most_accurate(trainer, allowed[-3:], margin))
        may_expand = budget.random_features == "auto" and not budget.nonzeros and not self.is_wide
        if budget.max_bytes and may_expand:
            return self._try_random_features(fitted, budget, limit)
        return fitted

    def _try_random_features(self, best: Fitted, budget: Budget, limit: float) -> Fitted:
        """Trade the number of features against their bits, for as long as that pays."""
        level_counts = _RANDOM_FEATURE_LEVELS if budget.bits == "auto" else [LEVELS[budget.bits]]
        counts = affordable_random_features(_RANDOM_FEATURE_COUNTS, budget, best.trainer.storage)
        trainer = None
        for levels in level_counts:
            size = Size(levels)
            count = self._most_random_features(counts, size, limit)
            if count is None:
                break
            if trainer is None or trainer.preparation.hidden != count:
                trainer = self._trainer(self._random_features(count, limit))
            validate = trainer.validator.with_view_of(best.trainer.validator)
            validate_best = best.trainer.validator.with_view_of(trainer.validator)
            to_beat = validate_best(best.candidate.weights.stack)
            # Stop if even floats gain nothing on these features, since more bits leave fewer.
            floats = validate(trainer.reference.weights.stack)
            if not floats.beats(to_beat, _RANDOM_FEATURES_MARGIN):
                break
            candidate = trainer.train(size)
            if validate(candidate.weights.stack).beats(to_beat, 0):
                best = self.packed(trainer, candidate)
        return best

    def _most_random_features(self, counts: range, size: Size, limit: float) -> int | None:
        def nbytes(count: int) -> int:
            return self._storage(self._random_features(count, limit)).nbytes(size)

        within_limit = bisect_right(counts, limit, key=nbytes)
        return counts[within_limit - 1] if within_limit else None

    def packed(self, trainer: Trainer, candidate: Candidate) -> Fitted:
        """The candidate's final model, as its file will hold it."""
        with np.errstate(all="ignore"):
            arrays = trainer.arrays(candidate)
        if not np.isfinite(arrays["bias"]).all():
            raise NumericalError("The weights do not fit in 32 bits. Rescale the features.")
        arrays["classes"] = _storable_classes(self.classes)
        if self.is_wide:
            arrays["feature_count"] = np.array(self.X.shape[1])
        else:
            arrays["features"] = np.array([str(j) for j in range(self.X.shape[1])])
        model = Model(arrays)
        if self.encoding:
            model = model.with_encoding(self.encoding)
        return Fitted(with_ranges(model, self.rows.X, self.spread), candidate, trainer)

    # Reporting

    def notes(self, numbers: Integers) -> list[Note]:
        """What the training left out or changed. `numbers` are the rows' in their file."""
        constants = []
        if not self.is_wide:  # most features of wide rows never occur
            constants = training_notes.on_constants(self.spread, self.X.shape[1], self._name)
        return [
            *constants,
            *training_notes.on_outliers(self.spread, self.X, numbers, self._name),
            *training_notes.on_copies(self._originals, numbers),
        ]

    def assessment(
        self, X: Any, labels: Labels, answers: Labels, groups: Integers | None
    ) -> Assessment:
        """Of a model of the training rows, from its answers on these other rows."""
        confusion = confusion_of(labels, answers, len(self.classes))
        independent = independent_rows(X, labels)
        if groups is not None:
            independent = min(independent, independent_in_groups(answers != labels, groups))
        training_rows = np.bincount(self.labels, minlength=len(self.classes))
        costs = self.class_weights if self.is_weighted else None
        return Assessment(self.classes.tolist(), confusion, independent, training_rows, costs)

    def check_labels(self, trainer: Trainer) -> LabelCheck:
        """Of the rows that were given, on the features that this trainer uses."""
        units = self._originals if self.groups is None else self.groups
        return check_labels(trainer, self.X, self.labels, self.rows.positions, units)

    @cached_property
    def _originals(self) -> Integers:
        if self.groups is None and self.rows.X is self.X:
            return self.rows.units
        return copies(self.X, self.labels)


def _stays_sparse(X: Any) -> bool:
    values = math.prod(X.shape)
    return values > _MOST_DENSE or (X.shape[1] > _MANY_FEATURES and X.nnz < _FEW_NONZEROS * values)


def _storable_classes(classes: NDArray) -> NDArray:
    """An archive without pickle holds numbers or text, so any other label becomes its text."""
    if classes.dtype == object:
        classes = np.array(classes.tolist())
    if classes.dtype == object:
        classes = classes.astype(str)
    return classes
