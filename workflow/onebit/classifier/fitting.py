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

from onebit.classifier.assessment import Assessment
from onebit.classifier.label_check import LabelCheck, check_labels
from onebit.classifier.model import Model
from onebit.classifier.ranges import with_ranges
from onebit.classifier.stored_arrays import Storage, bytes_for_gaps
from onebit.classifier.training import notes as training_notes
from onebit.classifier.training.candidates import Candidate, Size
from onebit.classifier.training.magnitudes import check_largest, check_units
from onebit.classifier.training.preparation import Preparation, Spread
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.trainer import Trainer
from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.notes import Note
from onebit.common.randomness import Stream, generator
from onebit.common.sizes import LEVELS, Budget
from onebit.errors import InputError, NumericalError
from onebit.features.encoding import Encoding
from onebit.features.sampling import copies, fold_numbers

log = logging.getLogger(__name__)

_MOST_DENSE = 2 * 10**7  # values; a smaller sparse matrix is trained on as a dense one
_ROWS_FOR_THREE_FOLDS = 30_000  # above it, three folds are enough
_ROWS_FOR_ONE_FOLD = 10_000  # above it, one fold validates random features, which are costly

# Ratios of the features' largest deviation to their smallest. Below the first, they share a scale.
# Above the second, each has its own. Between the two, validation decides.
_SIMILAR_UNITS = 2
_DIFFERENT_UNITS = 1e4
_OWN_SCALES_HANDICAP = 1.01  # multiplies the log loss of training with a scale for each feature

# By how much a model must lower the error to be worth more bytes, and random features a trial.
_LARGER_MODEL_MARGIN = 0.005
_RANDOM_FEATURES_MARGIN = 0.0025

# Shares of the weights that sparse models keep: in a study, and in the default search for a size.
_STUDY_SPARSE_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_DEFAULT_SPARSE_SHARES = (0.01, 0.05)

_RANDOM_FEATURE_COUNTS = range(16, 2049)
_RANDOM_FEATURE_LEVELS = (2, 3, 4, 15)


@dataclass(frozen=True)
class Fitted:
    model: Model
    candidate: Candidate


class Fit:
    """One set of labelled rows, for which models of several sizes can share their training.

    X is dense or CSR, in its own units and with no gaps, and `labels` are positions in `classes`.
    `encoding` is what made X from a table, and `scale` is False if the features share a unit.
    """

    def __init__(
        self,
        X: Any,
        labels: Labels,
        classes: NDArray,
        encoding: Encoding | None = None,
        *,
        class_weight: str | dict[Any, float] | None = None,
        scale: bool = True,
        intercept: bool = True,
        seed: int = 0,
        progress: Callable[[str], None] = log.info,
    ) -> None:
        if sparse.issparse(X) and math.prod(X.shape) <= _MOST_DENSE:
            X = X.toarray()
        self.X = X
        self.labels = labels
        self.classes = classes
        self.encoding = encoding
        self.scale = scale
        self.intercept = intercept
        self.seed = seed
        self.progress = progress

        check_largest(X, self._name)
        self.spread = Spread.of(X)
        if not len(self.spread.used):
            raise InputError("No feature varies, so there is nothing to learn.")
        check_units(self.spread, self._name)

        self.is_weighted = class_weight is not None
        self.class_weights = _class_weights(class_weight, classes, labels)
        self.originals = copies(X, labels)
        folds = 3 if len(labels) > _ROWS_FOR_THREE_FOLDS else 5
        self.fold = fold_numbers(labels, self.originals, folds, generator(seed, 0, Stream.FOLDS))

    def _name(self, position: int) -> str:
        return self._names[position] if self.encoding else str(position)

    @cached_property
    def _names(self) -> list[str]:
        return self.encoding.completed_features if self.encoding else []

    # Preparing the features

    @cached_property
    def linear(self) -> Trainer:
        """With one scale for all features, unless a scale for each validates clearly better."""
        if not self.scale or self.spread.units_ratio < _SIMILAR_UNITS:
            return self._linear_trainer(shared_scale=True)
        if self.spread.units_ratio > _DIFFERENT_UNITS:
            return self._linear_trainer(shared_scale=False)
        shared = self._linear_trainer(shared_scale=True)
        shared_loss = shared.softmax.validation.calibration.loss
        own = self._linear_trainer(shared_scale=False)
        own_loss = own.softmax.validation.calibration.loss
        return own if own_loss * _OWN_SCALES_HANDICAP < shared_loss else shared

    def _linear_trainer(self, shared_scale: bool) -> Trainer:
        return self._trainer(
            Preparation.linear(self.spread, shared_scale=shared_scale, intercept=self.intercept)
        )

    def _random_features(self, count: int, limit: float) -> Preparation:
        """Features of one unit share an offset, if one each would take a tenth of the bytes."""
        linear = self.linear.preparation
        offset_bytes = 4 * len(linear.offset)
        shared_offset = linear.has_shared_scale and 10 * offset_bytes > limit
        seed = int(generator(self.seed, 0, Stream.RANDOM_FEATURES).integers(2**32))
        return linear.with_random_features(count, seed, shared_offset)

    def _trainer(self, preparation: Preparation) -> Trainer:
        folds = int(self.fold.max()) + 1
        if preparation.hidden and len(self.labels) > _ROWS_FOR_ONE_FOLD:
            folds = 1
        Z, shift = preparation.apply(self.X)
        problem = Problem(
            Z,
            shift,
            self.labels,
            k=len(self.classes),
            fold=self.fold,
            folds=folds,
            intercept=self.intercept,
            row_weights=self.spread.row_weights(self.X),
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
        sizes = sorted(self._sizes(storage, budget, limit), key=storage.nbytes)
        allowed = [size for size in sizes if storage.nbytes(size) <= limit]
        if not allowed:
            least = storage.nbytes(sizes[0]) + gap_bytes
            raise InputError(
                f"max_bytes is {budget.max_bytes}, but the smallest such model takes {least}."
            )

        if _leaves_size_open(budget):
            return self.packed(trainer, _smallest_as_good(trainer, allowed))
        # Within a limit on bytes, any gain is worth having.
        margin = 0 if budget.max_bytes else _LARGER_MODEL_MARGIN
        fitted = self.packed(trainer, _most_accurate(trainer, allowed[-3:], margin))
        if budget.max_bytes and budget.random_features == "auto" and not budget.nonzeros:
            return self._try_random_features(fitted, budget, limit)
        return fitted

    def _sizes(self, storage: Storage, budget: Budget, limit: float) -> list[Size]:
        """The sizes that are worth trying. Some may be over the limit on bytes."""
        all_weights = storage.rows * storage.columns
        nonzeros = budget.nonzeros or 0
        if nonzeros >= all_weights:
            nonzeros = 0

        if budget.bits != "auto":
            level_counts = [LEVELS[budget.bits]]
        elif nonzeros and not budget.max_bytes:
            level_counts = [0]
        else:
            level_counts = list(LEVELS.values())

        sizes = []
        for levels in level_counts:
            # If the bits are ours to choose, fewer bits meet the limit, and only floats are pruned.
            may_prune = budget.bits != "auto" or not levels
            for feature_scales in self._feature_scale_options(storage.preparation, levels):
                size = Size(levels, feature_scales, nonzeros)
                sizes.append(size)
                if may_prune and storage.nbytes(size) > limit:
                    sizes.append(_pruned_to_fit(storage, size, limit))

        if _leaves_size_open(budget):
            for share in _DEFAULT_SPARSE_SHARES:
                count = int(share * all_weights)
                if count >= storage.columns:
                    sizes.append(Size(nonzeros=count))
        return sizes

    def _feature_scale_options(self, preparation: Preparation, levels: int) -> list[bool]:
        """Whether to store a scale for each feature: no, yes, or try both."""
        if not levels or preparation.hidden or not self.scale:
            return [False]
        if self.spread.units_ratio > _DIFFERENT_UNITS:
            return [True]
        return [False, True]

    def _try_random_features(self, best: Fitted, budget: Budget, limit: float) -> Fitted:
        """Trade the number of features against their bits, for as long as that pays."""
        level_counts = _RANDOM_FEATURE_LEVELS if budget.bits == "auto" else [LEVELS[budget.bits]]
        trainer = None
        for levels in level_counts:
            size = Size(levels)
            count = self._most_random_features(size, limit)
            if count is None:
                break
            if trainer is None or trainer.preparation.hidden != count:
                trainer = self._trainer(self._random_features(count, limit))
            # Stop if even floats gain nothing on these features, since more bits leave fewer.
            to_beat = best.candidate.validation
            if not trainer.reference.validation.beats(to_beat, _RANDOM_FEATURES_MARGIN):
                break
            candidate = trainer.train(size)
            if candidate.validation.beats(to_beat, 0):
                best = self.packed(trainer, candidate)
        return best

    def _most_random_features(self, size: Size, limit: float) -> int | None:
        def nbytes(count: int) -> int:
            return self._storage(self._random_features(count, limit)).nbytes(size)

        within_limit = bisect_right(_RANDOM_FEATURE_COUNTS, limit, key=nbytes)
        return _RANDOM_FEATURE_COUNTS[within_limit - 1] if within_limit else None

    def sparse_candidates(self, nonzeros: int | None) -> list[Candidate]:
        """Models of float32 weights at several budgets, the sparsest first."""
        all_weights = self.linear.problem.d * len(self.classes)
        budgets = {math.ceil(share * all_weights) for share in _STUDY_SPARSE_SHARES}
        if nonzeros:
            budgets.add(min(nonzeros, all_weights))
        return [self.linear.train(Size(nonzeros=budget)) for budget in sorted(budgets)]

    def packed(self, trainer: Trainer, candidate: Candidate) -> Fitted:
        """The candidate's final model, as its file will hold it."""
        with np.errstate(all="ignore"):
            arrays = trainer.arrays(candidate)
        if not np.isfinite(arrays["bias"]).all():
            raise NumericalError("The weights do not fit in 32 bits. Rescale the features.")
        arrays["classes"] = _storable_classes(self.classes)
        arrays["features"] = np.array([str(j) for j in range(self.X.shape[1])])
        model = Model(arrays)
        if self.encoding:
            model = model.with_encoding(self.encoding)
        model = with_ranges(model, self.X, self.spread)
        return Fitted(model, candidate)

    # Reporting

    def notes(self, numbers: Integers) -> list[Note]:
        """What the training left out or changed. `numbers` are the rows' in their file."""
        return [
            *training_notes.on_constants(self.spread, self.X.shape[1], self._name),
            *training_notes.on_outliers(self.spread, self.X, numbers, self._name),
            *training_notes.on_copies(self.originals, numbers),
        ]

    def assessment(self, confusion: Integers, independent: float) -> Assessment:
        """Of a model of these rows, from its answers on others."""
        training_rows = np.bincount(self.labels, minlength=len(self.classes))
        costs = self.class_weights if self.is_weighted else None
        return Assessment(self.classes.tolist(), confusion, independent, training_rows, costs)

    @cached_property
    def held_out_scores(self) -> NDArray:
        """(k, n): each row's scores, from the dense model that has not seen it."""
        return self.linear.problem.held_out_scores(self.linear.dense.weights.stack)

    def check_labels(self, labels: Labels) -> LabelCheck:
        """`labels` are for the training rows, and need not be those that were trained on."""
        return check_labels(self.held_out_scores, labels)


def _leaves_size_open(budget: Budget) -> bool:
    return budget.bits == "auto" and not budget.nonzeros and not budget.max_bytes


def _smallest_as_good(trainer: Trainer, sizes: list[Size]) -> Candidate:
    """The first of these sizes that is as good as the dense model."""
    for size in sizes:
        candidate = trainer.train_if_as_good(size)
        if candidate:
            return candidate
    return trainer.reference


def _most_accurate(trainer: Trainer, sizes: list[Size], margin: float) -> Candidate:
    """A later, larger size wins if it is better by the margin, or finds a class that was lost."""
    best = trainer.train(sizes[0])
    for size in sizes[1:]:
        larger = trainer.train(size)
        finds_lost_class = not best.validation.keeps_classes_of(larger.validation)
        if finds_lost_class or larger.validation.beats(best.validation, margin):
            best = larger
    return best


def _pruned_to_fit(storage: Storage, size: Size, limit: float) -> Size:
    """The same size with as many weights as fit the limit, but at least one."""

    def nbytes(nonzeros: int) -> int:
        return storage.nbytes(size._replace(nonzeros=nonzeros))

    counts = range(1, size.nonzeros or storage.rows * storage.columns)
    most = bisect_right(counts, limit, key=nbytes)
    return size._replace(nonzeros=max(most, 1))


def _storable_classes(classes: NDArray) -> NDArray:
    """An archive without pickle holds numbers or text, so any other label becomes its text."""
    if classes.dtype == object:
        classes = np.array(classes.tolist())
    if classes.dtype == object:
        classes = classes.astype(str)
    return classes


def _class_weights(
    wanted: str | dict[Any, float] | None, classes: NDArray, labels: Labels
) -> Floats:
    """The largest is 1, and none is quite 0, so that each has a logarithm."""
    if isinstance(wanted, dict):
        names = classes.tolist()
        for name in wanted:
            if name not in names:
                raise InputError(f"class_weight names {name!r}, which is not one of the classes.")
        weights = np.array([wanted.get(name, 1) for name in names], dtype=float)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("Class weights must be finite, not negative, and not all zero.")
    elif wanted == "balanced":
        weights = 1 / np.bincount(labels, minlength=len(classes)).clip(1)
    elif wanted is None:
        weights = np.ones(len(classes))
    else:
        raise InputError(f"class_weight must be None, 'balanced' or a dict; got {wanted!r}")
    return np.maximum(weights / weights.max(), 1e-30)
