"""Trains and validates models of any size on one preparation of the features."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from onebit.classifier.packing import Arrays
from onebit.classifier.stored_arrays import Storage
from onebit.classifier.training.candidates import DENSE, Candidate, Size
from onebit.classifier.training.compression import Compressor
from onebit.classifier.training.dense import Dense, DenseTraining
from onebit.classifier.training.least_squares import least_squares
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.validation import Validator
from onebit.classifier.training.weights import FINAL, Factored, Stack
from onebit.common.arrays import Floats

_RIVAL_MARGIN = 0.001  # by which another method must beat the usual one
# With fewer, no rival gains anything, and the solver for `l1` need not be compiled.
_MANY_FEATURES = 100
_ROWS_A_FEATURE_FOR_SIGNS = 3
_FEW_ROWS = 256
_ENOUGH_HELD_OUT_ROWS = 3000  # to compare compressed models


class Trainer:
    """The problem's features are (inputs − `offset`)·`scale`.

    The inputs are the used raw features, or else random features, which this centres and scales
    in place.
    """

    def __init__(
        self,
        problem: Problem,
        storage: Storage,
        class_weights: Floats,
        seed: int,
        progress: Callable[[str], None],
    ) -> None:
        self.problem = problem
        self.storage = storage
        self.preparation = storage.preparation
        self.class_weights = class_weights
        self.seed = seed
        self.progress = progress
        if self.preparation.hidden:
            self.offset, self.scale = _standardise_in_place(problem)
        else:
            self.offset = self.preparation.offset
            self.scale = self.preparation.scale
        self.steps = DenseTraining(problem, seed, progress)

    def features(self, X: Any) -> Any:
        """Raw rows as the problem has its own."""
        Z, _ = self.preparation.apply(X)
        if self.preparation.hidden:
            Z -= self.offset.astype(np.float32)
            Z *= self.scale.astype(np.float32)
        return Z

    def arrays(self, candidate: Candidate) -> Arrays:
        """The numbers of the candidate's final model, for its file."""
        confidence = self.validator.confidence
        return self.storage.arrays(
            candidate, self.offset, self.scale, confidence, self.class_weights
        )

    @cached_property
    def dense(self) -> Dense:
        if np.ptp(self.class_weights):
            return self.steps.with_class_weights(self.class_weights)
        return self.steps.blend

    @cached_property
    def validator(self) -> Validator:
        """Compression is costly, so it runs on as few folds as hold out enough rows."""
        validator = self.steps.validator(self.class_weights)
        return validator.on_folds(_folds_for_compression(self.problem))

    @cached_property
    def reference(self) -> Candidate:
        """The dense model, which compressed ones learn from and are compared with."""
        dense = self.dense
        models = [*range(self.validator.problem.folds), FINAL]
        return self._dense_candidate(dense.stack[models], "softmax", dense.alpha)

    @cached_property
    def compressor(self) -> Compressor:
        if self.preparation.hidden:
            deviations = np.ones(self.problem.d)
            # Random features are many and alike, so weights can make up for each other, given time.
            patience = 9.0
        else:
            deviations = self.preparation.spread.deviation * self.scale
            # With few rows each step sees them all, and fewer steps do as well.
            patience = 1.0 if self.problem.n > _FEW_ROWS else 0.3
        return Compressor(
            self.validator,
            self.reference,
            units=self.scale / self.scale.max(),
            deviations=deviations,
            patience=patience,
            seed=self.seed,
        )

    def train(self, size: Size) -> Candidate:
        """Distilled from the dense model, unless a rival method validates better."""
        if size == DENSE:
            return self.reference
        self._announce(size)
        usual = self.compressor.distil(self.reference, size)
        rival = self._rival(size)
        if rival and rival.validation.beats(usual.validation, _RIVAL_MARGIN):
            return rival
        return usual

    def train_if_as_good(self, size: Size) -> Candidate | None:
        """From the dense model, if the result validates as well as that does."""
        if size == DENSE:
            return self.reference
        self._announce(size)
        return self.compressor.distil_if_as_good(size)

    def least_squares(self, penalty: str) -> list[Candidate]:
        """The paper's classifiers with this penalty, on a short grid of λ."""
        self.progress(f"least squares with {penalty}")
        solved = least_squares(self.validator.problem, penalty)
        return [self._dense_candidate(stack, penalty, lam) for lam, stack in solved]

    def _rival(self, size: Size) -> Candidate | None:
        """The paper's `l1` as the start of a sparse model, or signs where the rows are few."""
        problem = self.problem
        if self.preparation.hidden or problem.d < _MANY_FEATURES:
            return None
        if size.nonzeros:
            start = self._l1_solution(size.nonzeros)
            return self.compressor.distil(start, size) if start else None
        if size.levels == 2 and problem.n < _ROWS_A_FEATURE_FOR_SIGNS * problem.d:
            return self.compressor.best_signs(size.feature_scales)
        return None

    def _l1_solution(self, nonzeros: int) -> Candidate | None:
        """The sparsest that has so many weights, or else the least sparse."""
        solutions = self.least_squares("l1")
        for solution in reversed(solutions):
            if np.count_nonzero(solution.weights.values[FINAL]) >= nonzeros:
                return solution
        return solutions[0] if solutions else None

    def _dense_candidate(self, stack: Stack, penalty: str, strength: float) -> Candidate:
        weights = Factored.of(stack)
        validation = self.validator(weights.stack)
        return Candidate(weights, validation, penalty, strength)

    def _announce(self, size: Size) -> None:
        self.progress(f"a model of {self.storage.nbytes(size):,} bytes")


def _standardise_in_place(problem: Problem) -> tuple[Floats, Floats]:
    """Centre each random feature, and give all one scale. Returns the offsets and the scales."""
    Z = problem.Z
    offset = np.zeros(problem.d)
    if problem.intercept:
        offset = Z.mean(axis=0, dtype=float)
        Z -= offset.astype(np.float32)
    scale = 1 / max(float(Z[:5000].std()), 1e-6)
    Z *= np.float32(scale)
    return offset, np.full(problem.d, scale)


def _folds_for_compression(problem: Problem) -> int:
    held_so_far = np.cumsum(np.bincount(problem.fold)[: problem.folds])
    too_few = int(np.sum(held_so_far < _ENOUGH_HELD_OUT_ROWS))
    return min(too_few + 1, problem.folds)
