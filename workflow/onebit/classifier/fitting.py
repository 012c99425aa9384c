"""From labelled rows to the most accurate classifier for its size."""

import logging
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.assessment import Assessment
from onebit.classifier.label_check import LabelCheck, check_labels
from onebit.classifier.magnitudes import check_largest, check_units
from onebit.classifier.model import Model
from onebit.classifier.packing import narrowest_floats
from onebit.classifier.preparation import Preparation, Spread
from onebit.classifier.problem import Problem
from onebit.classifier.trainer import Candidate, Size, Trainer, model_bytes
from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.notes import Detail, Note, name_rows
from onebit.common.randomness import Stream, generator
from onebit.common.sizes import LEVELS, Budget
from onebit.common.words import counted, quoted
from onebit.errors import InputError, NumericalError
from onebit.features.encoding import Encoding
from onebit.features.sampling import copies, fold_numbers

log = logging.getLogger(__name__)

_MOST_DENSE = 2 * 10**7  # values; a smaller sparse matrix is trained on as a dense one
_MANY_ROWS = 30_000  # above it, three folds are enough
_ALIKE, _UNALIKE = 2, 1e4  # ratios of deviations at which one kind of scaling is clearly right
_SCALES_PAY = 0.005  # by which a scale for each feature must lower the error
_SPARSE_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_HIDDEN = range(16, 2049)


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
        self.X = X.toarray() if sparse.issparse(X) and math.prod(X.shape) <= _MOST_DENSE else X
        self.labels, self.classes, self.seed, self.progress = labels, classes, seed, progress
        self.encoding = encoding
        self.scale = scale
        self.intercept = intercept
        check_largest(self.X, self._name)
        self.spread = Spread.of(self.X)
        if not len(self.spread.used):
            raise InputError("No feature varies, so there is nothing to learn.")
        check_units(self.spread, self._name)
        self.is_weighted = class_weight is not None
        self.class_weights = _class_weights(class_weight, classes, labels)
        folds, rng = 3 if len(labels) > _MANY_ROWS else 5, generator(seed, 0, Stream.FOLDS)
        self.originals = copies(self.X, labels)
        self.fold = fold_numbers(labels, self.originals, folds, rng)

    def _name(self, position: int) -> str:
        return self._names[position] if self.encoding else str(position)

    @cached_property
    def _names(self) -> list[str]:
        return self.encoding.completed_features if self.encoding else []

    def _trainer(self, preparation: Preparation) -> Trainer:
        # Random features are costly, so they are validated on no more folds than are needed.
        folds = 1 if preparation.hidden and len(self.labels) > 10_000 else int(self.fold.max()) + 1
        Z, shift = preparation.apply(self.X)
        k, weights = len(self.classes), self.spread.row_weights(self.X)
        problem = Problem(Z, shift, self.labels, k, self.fold, folds, self.intercept, weights)
        return Trainer(
            problem, preparation, self.X.shape[1], self.class_weights, self.seed, self.progress
        )

    @cached_property
    def linear(self) -> Trainer:
        """With one scale for all features, unless a scale for each validates clearly better."""
        ratio = self.spread.units_ratio
        kinds = (
            [True] if ratio < _ALIKE or not self.scale else [True, False][int(ratio > _UNALIKE) :]
        )
        trainers = (
            self._trainer(Preparation.linear(self.spread, s, self.intercept)) for s in kinds
        )
        if len(kinds) == 1:
            return next(trainers)
        return min(
            trainers,
            key=lambda t: t.softmax.verdict.calibration.loss * (1.01 if np.ptp(t.units) else 1),
        )

    def choose(self, budget: Budget) -> Fitted:
        """The model that `budget` asks for."""
        spare = _bytes_for_gaps(self.encoding)
        limit = (budget.max_bytes or math.inf) - spare
        trainer = (
            self._trainer(self._expansion(budget.hidden, limit)) if budget.hidden else self.linear
        )
        sizes = sorted(self._sizes(trainer, budget, limit), key=trainer.nbytes)
        fitting = [size for size in sizes if trainer.nbytes(size) <= limit]
        if not fitting:
            least = trainer.nbytes(sizes[0]) + spare
            raise InputError(
                f"max_bytes is {budget.max_bytes}, but the smallest such model takes {least}."
            )
        if budget.max_bytes is None and budget.bits == "auto" and not budget.nonzeros:
            good = filter(None, map(trainer.train_if_as_good, fitting))
            return self.packed(trainer, next(good, trainer.reference))
        best, *larger = (trainer.train(size) for size in fitting[-3:])
        for candidate in larger:
            lost = not best.verdict.keeps_classes_of(candidate.verdict)
            if lost or candidate.verdict.beats(
                best.verdict, 0 if budget.max_bytes else _SCALES_PAY
            ):
                best = candidate
        fitted = self.packed(trainer, best)
        if budget.max_bytes and budget.random_features == "auto" and not budget.nonzeros:
            return self._or_random_features(fitted, budget, limit)
        return fitted

    def _sizes(self, trainer: Trainer, budget: Budget, limit: float) -> Iterator[Size]:
        everything = trainer.problem.d * trainer.columns
        nonzeros = budget.nonzeros if budget.nonzeros and budget.nonzeros < everything else 0
        wanted = [0] if nonzeros and not budget.max_bytes else LEVELS.values()
        scales = [False] if trainer.preparation.hidden or not self.scale else [False, True]
        for levels in wanted if budget.bits == "auto" else [LEVELS[budget.bits]]:
            for each in (
                scales[int(self.spread.units_ratio > _UNALIKE) - len(scales) :]
                if levels
                else [False]
            ):
                yield (size := Size(levels, each, nonzeros))
                if trainer.nbytes(size) > limit and (budget.bits != "auto" or not levels):
                    # As many weights as fit.
                    counts = range(1, nonzeros or everything)
                    most = bisect_right(
                        counts, limit, key=lambda n: trainer.nbytes(size._replace(nonzeros=n))
                    )
                    yield size._replace(nonzeros=max(most, 1))
        if budget == Budget(random_features=budget.random_features):
            counts_tried = (int(share * everything) for share in _SPARSE_SHARES[:3:2])
            yield from (Size(nonzeros=count) for count in counts_tried if count >= trainer.columns)

    def _expansion(self, hidden: int, limit: float) -> Preparation:
        """Features of one unit share an offset, if one each would take a tenth of the bytes."""
        linear = self.linear.preparation
        one_offset = not np.ptp(linear.scale) and 40 * len(linear.offset) > limit
        seed = int(generator(self.seed, 0, Stream.RANDOM_FEATURES).integers(2**32))
        return linear.with_random_features(hidden, seed, one_offset)

    def _or_random_features(self, best: Fitted, budget: Budget, limit: float) -> Fitted:
        """Trade the number of features against their bits, for as long as that pays."""
        d, k, tried = self.X.shape[1], len(self.classes), 0
        for levels in (2, 3, 4, 15) if budget.bits == "auto" else [LEVELS[budget.bits]]:
            size = Size(levels)
            fit = bisect_right(
                _HIDDEN, limit, key=lambda n: model_bytes(self._expansion(n, limit), d, k, size)
            )
            if not fit:
                break
            if _HIDDEN[fit - 1] != tried:
                trainer = self._trainer(self._expansion(tried := _HIDDEN[fit - 1], limit))
            if not trainer.reference.verdict.beats(best.candidate.verdict, _SCALES_PAY / 2):
                break
            if (candidate := trainer.train(size)).verdict.beats(best.candidate.verdict, 0):
                best = self.packed(trainer, candidate)
        return best

    def sparse_candidates(self, nonzeros: int | None) -> list[Candidate]:
        """Models of 32-bit weights at several budgets, the sparsest first."""
        everything = self.linear.problem.d * len(self.classes)
        budgets = {math.ceil(share * everything) for share in _SPARSE_SHARES}
        budgets |= {min(nonzeros, everything)} if nonzeros else set()
        return [self.linear.train(Size(nonzeros=budget)) for budget in sorted(budgets)]

    def packed(self, trainer: Trainer, candidate: Candidate) -> Fitted:
        with np.errstate(all="ignore"):
            arrays = trainer.arrays(candidate)
        if not np.isfinite(arrays["bias"]).all():
            raise NumericalError("The weights do not fit in 32 bits. Rescale the features.")
        # An archive without pickle holds numbers or text, so any other label is stored as its text.
        classes = np.array(self.classes.tolist()) if self.classes.dtype == object else self.classes
        arrays["classes"] = classes.astype(str) if classes.dtype == object else classes
        model = Model(arrays | {"features": np.array(list(map(str, range(self.X.shape[1]))))})
        return Fitted(model.with_encoding(self.encoding) if self.encoding else model, candidate)

    def notes(self, numbers: Integers) -> list[Note]:
        """What the training left out or changed. `numbers` are the rows' in their file."""
        notes = []
        spread = self.spread
        constant = [self._name(j) for j in np.delete(np.arange(self.X.shape[1]), spread.used)]
        if constant:
            details = tuple(Detail("left out as constant", name) for name in constant)
            notes.append(Note(f"Left out as constant: {quoted(constant)}.", details))
        if spread.clipped.any():
            names = [self._name(j) for j in spread.used[spread.clipped]]
            gross = spread.gross_values(self.X)
            details = tuple(
                Detail.of_rows("extreme value", numbers[np.flatnonzero(rows)], name)
                for name, rows in zip(names, gross.T, strict=True)
            )
            where = name_rows(numbers[np.flatnonzero(gross.any(axis=1))])
            text = f"Extreme values of {quoted(names)} were limited for training, in {where}."
            notes.append(Note(text, details))
        repeats = numbers[np.flatnonzero(self.originals != np.arange(len(self.labels)))]
        if len(repeats):
            text = (
                f"{counted(len(repeats), 'row repeats', 'rows repeat')} an earlier one: "
                f"{name_rows(repeats)}. Such copies are held out together."
            )
            notes.append(Note(text, (Detail.of_rows("copy of an earlier row", repeats),)))
        return notes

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


def _bytes_for_gaps(encoding: Encoding | None) -> int:
    """At the most: a value and an index for each column of numbers, and an index for each flag."""
    if encoding is None or encoding.fill is None:
        return 0
    index = np.min_scalar_type(len(encoding.features) - 1).itemsize
    value = narrowest_floats(np.array(encoding.fill)).itemsize
    numbers = len(encoding.columns) - len(encoding.categories)
    return (value + index) * numbers + index * len(encoding.flagged)


def _class_weights(
    wanted: str | dict[Any, float] | None, classes: NDArray, labels: Labels
) -> Floats:
    if isinstance(wanted, dict):
        if unknown := [name for name in wanted if name not in classes.tolist()]:
            raise InputError(f"class_weight names {unknown[0]!r}, which is not one of the classes.")
        weights = np.array([wanted.get(name, 1) for name in classes.tolist()], dtype=float)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("Class weights must be finite, not negative, and not all zero.")
    elif wanted == "balanced":
        weights = 1 / np.bincount(labels, minlength=len(classes)).clip(1)
    elif wanted is None:
        weights = np.ones(len(classes))
    else:
        raise InputError(f"class_weight must be None, 'balanced' or a dict; got {wanted!r}")
    return np.maximum(weights / weights.max(), 1e-30)
