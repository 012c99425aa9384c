"""Trains and validates models of any size on one preparation of the features."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from onebit.classifier.packing import Arrays
from onebit.classifier.stored_arrays import Storage
from onebit.classifier.training.calibration import calibrate
from onebit.classifier.training.candidates import DENSE, Candidate, Size
from onebit.classifier.training.distillation import Distiller
from onebit.classifier.training.least_squares import least_squares
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.softmax import Softmax
from onebit.classifier.training.validation import Validation, validate
from onebit.classifier.training.weights import FINAL, Factored, Stack
from onebit.common.arrays import Floats
from onebit.compression import sparsify

_ALPHAS = 10.0 ** np.arange(0.5, -7.1, -0.5)
_HIGHEST_TRAINING_FLOOR = 0.8
_EXTRA_FLOOR = 0.2  # more floor than the labels need makes the loss nearer a count of errors
_RIVAL_MARGIN = 0.001  # by which another method must beat the usual one
_FOLD_MARGIN = 0.005  # by which a fold's model must beat the final model, to replace it
# With fewer, the paper's `l1` and `linf` gain nothing, and their solvers need not be compiled.
_MANY_FEATURES = 100
_FEW_ROWS = 256
_ENOUGH_HELD_OUT_ROWS = 3000  # to compare compressed models


class _PathPoint(NamedTuple):
    alpha: float
    stack: Stack
    loss: float


class _EarlyStopError(Exception):
    """A model is so far behind the dense one that its training need not be finished."""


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
        self._softmax = Softmax(problem)
        # Compression is costly, so it runs on as few folds as hold out enough rows.
        self._compression_problem = replace(problem, folds=_folds_for_compression(problem))

    def arrays(self, candidate: Candidate) -> Arrays:
        """The numbers of the candidate's final model, for its file."""
        return self.storage.arrays(candidate, self.offset, self.scale, self.class_weights)

    # Dense models

    @cached_property
    def softmax(self) -> Candidate:
        """Lower α until the held-out likelihood stops improving, and learn the floor on the way."""
        problem = self.problem
        stack = self._softmax.start()
        floor = 0.0
        path: list[_PathPoint] = []
        for alpha in _ALPHAS:
            self.progress(f"softmax on {problem.d} features, α = {alpha:.1g}")
            if len(path) >= 2:
                # Extrapolate the start, since the weights grow about evenly in log α.
                older = path[-2].stack
                stack = Stack(2 * stack.W - older.W, 2 * stack.b - older.b)
            stack = self._softmax.solve(stack, alpha, floor)
            scores = problem.held_out_scores(stack)
            calibration = calibrate(scores, problem.labels[problem.held_out])
            path.append(_PathPoint(alpha, stack, calibration.loss))
            floor = min(calibration.floor, _HIGHEST_TRAINING_FLOOR)
            if _has_levelled_off(path):
                break
        best = min(path, key=lambda point: point.loss)
        return self._dense_candidate(best.stack, "softmax", best.alpha)

    @cached_property
    def ridge(self) -> Candidate | None:
        candidates = self._least_squares(self.problem, "l2")
        return min(candidates, key=lambda candidate: candidate.validation.loss, default=None)

    @cached_property
    def dense(self) -> Candidate:
        """The best of softmax, softmax with more floor, ridge, and the mean of the two kinds."""
        usual = self.softmax
        rivals = [self._with_extra_floor(usual)]
        if not self.preparation.hidden and self.ridge:
            rivals.append(self.ridge)
            rivals.append(self._mean_of(usual, self.ridge))
        return _best(usual, rivals)

    @cached_property
    def reference(self) -> Candidate:
        """The dense model, which compressed ones learn from and are compared with."""
        return self.on_compression_folds(self.dense)

    def on_compression_folds(self, candidate: Candidate) -> Candidate:
        """The same dense candidate, with only the folds that compressed models have."""
        models = [*range(self._compression_problem.folds), FINAL]
        stack = candidate.weights.stack[models]
        return self._dense_candidate(stack, candidate.penalty, candidate.strength)

    def _with_extra_floor(self, softmax: Candidate) -> Candidate:
        stack = softmax.weights.stack
        # Start from weights that are centred over the classes, as the ridge term wants them.
        W = stack.W - stack.W.mean(axis=1, keepdims=True)
        b = stack.b - stack.b.mean(axis=1, keepdims=True)
        floor = softmax.validation.calibration.floor
        floor += _EXTRA_FLOOR * (1 - floor)
        solved = self._softmax.solve(Stack(W, b), softmax.strength, floor)
        return self._dense_candidate(solved, "softmax", softmax.strength)

    def _mean_of(self, softmax: Candidate, ridge: Candidate) -> Candidate:
        W = (softmax.calibrated.W + ridge.calibrated.W) / 2
        b = (softmax.calibrated.b + ridge.calibrated.b) / 2
        return self._dense_candidate(Stack(W, b), "softmax and l2", softmax.strength)

    def _least_squares(self, problem: Problem, penalty: str) -> list[Candidate]:
        self.progress(f"least squares with {penalty}")
        solved = least_squares(problem, penalty)
        return [self._dense_candidate(stack, penalty, lam) for lam, stack in solved]

    def _dense_candidate(self, stack: Stack, penalty: str, strength: float) -> Candidate:
        """It is validated on as many folds as the stack has models for."""
        has_every_fold = len(stack.W) == self.problem.folds + 1
        problem = self.problem if has_every_fold else self._compression_problem
        weights = Factored.of(stack)
        validation = validate(problem, weights.stack, self.class_weights)
        return Candidate(weights, validation, penalty, strength)

    # Compressed models

    def train(self, size: Size) -> Candidate:
        """From the dense model, and with many features by the paper's penalty for that size too."""
        if size == DENSE:
            return self.reference
        self._announce(size)
        usual = self.compress(self.reference, size, self._distiller)
        if self.preparation.hidden or self.problem.d < _MANY_FEATURES:
            return usual
        rivals = []
        if size.nonzeros:
            start = self._l1_solution(size.nonzeros)
            if start:
                rivals.append(self.compress(start, size, self._distiller))
        elif size.levels == 2 and self._linf_solution:
            rivals.append(self.signs(self._linf_solution, size.feature_scales))
        return _best(usual, rivals)

    def train_if_as_good(self, size: Size) -> Candidate | None:
        """From the dense model, if the result validates as well as that does."""
        if size == DENSE:
            return self.reference
        self._announce(size)
        try:
            candidate = self.compress(self.reference, size, self._early_stopping_distiller)
        except _EarlyStopError:
            return None
        return candidate if self.is_as_good(candidate, self.reference) else None

    def is_as_good(self, candidate: Candidate, best: Candidate) -> bool:
        """Whether the folds' models are as good as `best`, and the final model too.

        The final model has seen the held-out rows, which can only flatter it. So it must pass too.
        """
        if not candidate.validation.is_as_good_as(best.validation):
            return False
        final_in_every_fold = candidate.weights.stack[[FINAL] * self._compression_problem.folds]
        return self._validate(final_in_every_fold).is_as_good_as(best.validation)

    def compress(self, start: Candidate, size: Size, distiller: Distiller) -> Candidate:
        """Prune, quantise, or do both in that order."""
        stack = start.calibrated
        if size.nonzeros:
            weights = distiller.prune(stack, size.nonzeros)
            stack = weights.stack
            method = "pruned in turn"
        if size.levels:
            is_sparse = size.nonzeros > 0
            weights = distiller.quantise(stack, size.levels, size.feature_scales, is_sparse)
            method = "fixed in turn"
        return self._compressed_candidate(self._replace_bad_final(weights), start, method, size)

    def signs(self, start: Candidate, feature_scales: bool) -> Candidate:
        """The signs of the weights, with only their scales and the biases trained."""
        weights = self._distiller.rescale(start.calibrated, feature_scales)
        return self._compressed_candidate(weights, start, "signs", Size(2, feature_scales))

    def largest(self, start: Candidate, nonzeros: int) -> Candidate:
        """Plain pruning by magnitude, with no training after it."""
        stack = start.weights.stack
        models, k, d = stack.W.shape
        # Each model becomes one column, so that its classes compete for the weights.
        columns = stack.W.reshape(models, k * d, 1).astype(float)
        shares = np.full(models, min(1, nonzeros / (k * d)))
        W = sparsify(columns, shares).reshape(models, k, d).astype(np.float32)
        weights = Factored.of(Stack(W, stack.b))
        size = Size(nonzeros=nonzeros)
        return self._compressed_candidate(weights, start, "largest weights", size)

    def _replace_bad_final(self, weights: Factored) -> Factored:
        """Use the first fold's model as the final one, if it is clearly better on that fold.

        Rounding is random, so the final model can come out badly even where the folds' do not.
        """
        first_fold = replace(self._compression_problem, folds=1)
        stack = weights.stack
        first = validate(first_fold, stack[[0]], self.class_weights)
        final = validate(first_fold, stack[[FINAL]], self.class_weights)
        if first.beats(final, _FOLD_MARGIN):
            return weights[[*range(self._compression_problem.folds), 0]]
        return weights

    def _l1_solution(self, nonzeros: int) -> Candidate | None:
        """The sparsest that has so many weights, or else the least sparse."""
        solutions = self._least_squares(self._compression_problem, "l1")
        for solution in reversed(solutions):
            if np.count_nonzero(solution.weights.values[FINAL]) >= nonzeros:
                return solution
        return solutions[0] if solutions else None

    @cached_property
    def _linf_solution(self) -> Candidate | None:
        """The one whose plain signs validate best."""

        def loss_of_signs(candidate: Candidate) -> float:
            W = candidate.weights.values
            signs = np.sign(W) * np.abs(W).mean(axis=2, keepdims=True)
            return self._validate(Stack(signs, candidate.weights.b)).loss

        solutions = self._least_squares(self._compression_problem, "linf")
        return min(solutions, key=loss_of_signs, default=None)

    @cached_property
    def _distiller(self) -> Distiller:
        if self.preparation.hidden:
            deviations = np.ones(self.problem.d)
            # Random features are many and alike, so weights can make up for each other, given time.
            patience = 9.0
        else:
            deviations = self.preparation.spread.deviation * self.scale
            # With few rows each step sees them all, and fewer steps do as well.
            patience = 1.0 if self.problem.n > _FEW_ROWS else 0.3
        return Distiller(
            self._compression_problem,
            teacher=self.reference.calibrated,
            units=(self.scale / self.scale.max()).astype(np.float32),
            deviations=deviations.astype(np.float32),
            patience=patience,
            seed=self.seed,
        )

    @cached_property
    def _early_stopping_distiller(self) -> Distiller:
        def stop_if_far_behind(stack: Stack) -> None:
            if self._validate(stack).is_far_behind(self.reference.validation):
                raise _EarlyStopError

        return replace(self._distiller, checkpoint=stop_if_far_behind)

    def _compressed_candidate(
        self, weights: Factored, start: Candidate, method: str, size: Size
    ) -> Candidate:
        validation = self._validate(weights.stack)
        return Candidate(weights, validation, start.penalty, start.strength, method, size)

    def _validate(self, stack: Stack) -> Validation:
        """On the folds that compressed models have."""
        return validate(self._compression_problem, stack, self.class_weights)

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


def _has_levelled_off(path: list[_PathPoint]) -> bool:
    """Whether the last two values of α gained under 0.2%. A large α is too early to tell."""
    if path[-1].alpha >= 0.02:
        return False
    losses = [point.loss for point in path]
    return min(losses[-2:]) > 0.998 * min(losses[:-2])


def _best(usual: Candidate, rivals: list[Candidate]) -> Candidate:
    better = [rival for rival in rivals if rival.validation.beats(usual.validation, _RIVAL_MARGIN)]
    return min(better, key=lambda candidate: candidate.validation.loss, default=usual)
