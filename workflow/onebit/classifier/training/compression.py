"""Models of few bits or few weights, which learn from the dense model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onebit.classifier.training.candidates import Candidate, Size
from onebit.classifier.training.distillation import Distiller
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.validation import Validator
from onebit.classifier.training.weights import FINAL, Factored, Stack
from onebit.common.arrays import Floats
from onebit.compression import sparsify

_FOLD_MARGIN = 0.005  # by which a fold's model must beat the final model, to replace it
_KAPPA = 0.45


class _EarlyStopError(Exception):
    """A model is so far behind the dense one that its training need not be finished."""


@dataclass(frozen=True)
class Compressor:
    """The `validator` has the problem. `Distiller` describes the fields from `units` to `seed`."""

    validator: Validator
    teacher: Candidate
    units: Floats
    deviations: Floats
    patience: float
    seed: int
    distiller_type: type[Distiller] = Distiller

    @property
    def problem(self) -> Problem:
        return self.validator.problem

    def distil(self, start: Candidate, size: Size) -> Candidate:
        return self._distil(start, size, self._distiller)

    def distil_if_as_good(self, size: Size) -> Candidate | None:
        """From the teacher, if the result validates as well as that does."""

        def stop_if_far_behind(stack: Stack) -> None:
            validation = self.validator(stack.shifted(-self._shift))
            if validation.is_far_behind(self.teacher.validation):
                raise _EarlyStopError

        distiller = replace(self._distiller, checkpoint=stop_if_far_behind)
        try:
            candidate = self._distil(self.teacher, size, distiller)
        except _EarlyStopError:
            return None
        return candidate if self.is_as_good(candidate, self.teacher) else None

    def is_as_good(self, candidate: Candidate, best: Candidate) -> bool:
        """Whether the folds' models are as good as `best`, and the final model too.

        The final model has seen the held-out rows, which can only flatter it. So it must pass too.
        """
        if not candidate.validation.is_as_good_as(best.validation):
            return False
        final_in_every_fold = candidate.weights.stack[[FINAL] * self.problem.folds]
        return self.validator(final_in_every_fold).is_as_good_as(best.validation)

    def signs(self, start: Candidate, feature_scales: bool) -> Candidate:
        """The signs of the weights, with only their scales and the biases trained."""
        weights = self._distiller.rescale(start.calibrated.shifted(self._shift), feature_scales)
        return self._candidate(self._unshifted(weights), start, "signs", Size(2, feature_scales))

    def best_signs(self, feature_scales: bool) -> Candidate:
        """The one-bit weights nearest the teacher's, whatever the rows.

        With more features than rows, distillation fits the teacher on those rows alone.
        """
        stack = self.teacher.calibrated
        if self.problem.k > 2:
            W = stack.W - stack.W.mean(axis=1, keepdims=True)
            if not feature_scales:
                W = _best_signs(W * self.units) * np.abs(W * self.units).mean() / self.units
            stack = Stack(W.astype(np.float32), stack.b)
        weights = self._distiller.rescale(stack.shifted(self._shift), feature_scales)
        return self._candidate(
            self._unshifted(weights), self.teacher, "best signs", Size(2, feature_scales)
        )

    def largest(self, start: Candidate, nonzeros: int) -> Candidate:
        """Plain pruning by magnitude, with no training after it."""
        stack = start.weights.stack
        models, k, d = stack.W.shape
        # Each model becomes one column, so that its classes compete for the weights.
        columns = stack.W.reshape(models, k * d, 1).astype(float)
        shares = np.full(models, min(1, nonzeros / (k * d)))
        W = sparsify(columns, shares).reshape(models, k, d).astype(np.float32)
        weights = Factored.of(Stack(W, stack.b))
        return self._candidate(weights, start, "largest weights", Size(nonzeros=nonzeros))

    def _distil(self, start: Candidate, size: Size, distiller: Distiller) -> Candidate:
        weights = distiller.compress(start.calibrated.shifted(self._shift), size)
        method = "fixed in turn" if size.levels else "pruned in turn"
        weights = self._replace_bad_final(self._unshifted(weights))
        return self._candidate(weights, start, method, size)

    def _replace_bad_final(self, weights: Factored) -> Factored:
        """Use the first fold's model as the final one, if it is clearly better on that fold.

        Rounding is random, so the final model can come out badly even where the folds' do not.
        """
        stack = weights.stack
        first = self._on_first_fold(stack[[0]])
        final = self._on_first_fold(stack[[FINAL]])
        if first.beats(final, _FOLD_MARGIN):
            return weights[[*range(self.problem.folds), 0]]
        return weights

    @cached_property
    def _on_first_fold(self) -> Validator:
        return self.validator.on_folds(1)

    @cached_property
    def _shift(self) -> Floats:
        """Students learn with the class weights in their biases, as they will be used."""
        return np.log(self.problem.label_weights(self.validator.class_weights))

    def _unshifted(self, weights: Factored) -> Factored:
        return replace(weights, b=weights.b - np.float32(self._shift))

    @cached_property
    def _distiller(self) -> Distiller:
        return self.distiller_type(
            self.problem.weighted_by_class(self.validator.class_weights),
            teacher=self.teacher.calibrated.shifted(self._shift),
            units=self.units.astype(np.float32),
            deviations=self.deviations.astype(np.float32),
            patience=self.patience,
            seed=self.seed,
        )

    def _candidate(self, weights: Factored, start: Candidate, method: str, size: Size) -> Candidate:
        validation = self.validator(weights.stack)
        return Candidate(weights, validation, start.penalty, start.strength, method, size)


def _best_signs(W: Floats) -> Floats:
    """For each feature's centred weights m, the signs b that maximise m·b − κ‖b − mean(b)‖².

    This is the best rule that treats each feature alone, which docs/wrong-labels.md derives.
    """
    k = W.shape[1]
    deviation = np.sqrt(np.mean(W**2, axis=(1, 2), keepdims=True) * k / (k - 1))
    ascending = np.sort(W, axis=1) / deviation.clip(1e-30)
    # Pattern j makes the j smallest weights negative.
    negatives = np.arange(k)[:, None]
    products = -2 * (np.cumsum(ascending, axis=1) - ascending)
    best = np.argmax(products - _KAPPA * 4 * negatives * (k - negatives) / k, axis=1, keepdims=True)
    ranks = W.argsort(axis=1).argsort(axis=1)
    return np.where(ranks < best, -1.0, 1.0)
