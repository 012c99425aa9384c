"""Weights of a few levels, or few weights, trained to give a full-precision model's probabilities.

This is the paper's idea for another loss. The weights are bounded, as its `linf` penalty bounds
them, which draws many to the outer levels. Those nearest a level are then fixed there, a few at
a time, while Adam refits the others. Pruning fixes the smallest at zero in the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.packing import FLOAT8, pack_scales, unpack_scales
from onebit.classifier.training.adam import Adam
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.problem import Problem, softmax
from onebit.classifier.training.weights import Factored, Float32s, Stack
from onebit.common.arrays import Integers

# The distance between levels at the start, in units of the weights' root mean square.
_FIRST_SPACING = {2: 1.9, 3: 1.45, 4: 1.2, 15: 0.48}

# Adam's learning rates.
_LEVEL_RATE = 0.2
_FLOAT_RATE = 0.1
_SCALE_RATE = 0.03
_BIAS_RATE = 0.05

_STEPS = 300
_WARM_UP_STEPS = 10
_STEPS_BETWEEN_FIXING = 10
_BATCH_ROWS = 256

# When things happen, as shares of the steps.
_FIXING_STARTS = 0.1
_CHECKPOINT = 0.45
_FEATURE_SCALES_FREEZE = 0.6
_FIXING_ENDS = 0.85

_MOST_CACHED_PROBABILITIES = 2 * 10**6
# A row counts for half where student and teacher agree with this probability, divided by k.
_HALF_WEIGHT_AGREEMENT = 0.5


@dataclass(frozen=True)
class Distiller:
    """Trains students on the `teacher`'s probabilities.

    `units` turn weights into those of the raw features, and `deviations` are those of the prepared
    features. With more `patience`, the steps are more and smaller. Part of the way through,
    `checkpoint` is called with the students, and may raise an exception to stop the training.
    """

    problem: Problem
    teacher: Stack
    units: Float32s
    deviations: Float32s
    patience: float
    seed: int
    checkpoint: Callable[[Stack], None] | None = None

    @property
    def steps(self) -> int:
        return round(_STEPS * self.patience)

    def compress(self, start: Stack, size: Size) -> Factored:
        """Prune, quantise, or do both in that order."""
        if not size.levels:
            return self.prune(start, size.nonzeros)
        if size.nonzeros:
            start = self.prune(start, size.nonzeros).stack
        return self.quantise(start, size.levels, size.feature_scales, size.nonzeros > 0)

    def prune(self, start: Stack, nonzeros: int) -> Factored:
        """Keep so many weights, or fewer if `start` has fewer."""
        start = start.normalised()
        W = start.W
        if W.shape[1] > 2 and W.all():
            # Shifting all classes alike changes no prediction, and brings most weights nearer 0.
            W = W - np.median(W, axis=1, keepdims=True)
        models, k, d = W.shape
        # With these scales, the size of a value is how much its weight moves a score.
        feature_scale = np.broadcast_to(1 / self.deviations, (models, 1, d))
        values = W / feature_scale
        class_scale = np.repeat(_rms(values, axis=(1, 2)), k, axis=1)
        factored = Factored(values / class_scale, feature_scale, class_scale, start.b)
        return self._train(factored, free=W != 0, nonzeros=nonzeros)

    def quantise(self, start: Stack, levels: int, feature_scales: bool, sparse: bool) -> Factored:
        """Without `feature_scales`, all the raw features' weights share their levels."""
        start = start.normalised()
        W = start.W
        if sparse:
            free = W != 0
        else:
            if self.problem.k > 2:
                W = W - W.mean(axis=1, keepdims=True)
            free = np.broadcast_to(W.any(axis=2, keepdims=True), W.shape)

        if feature_scales:
            feature_scale = _rms(W, axis=1, where=free)
        else:
            feature_scale = np.tile(1 / self.units, (len(W), 1, 1))
        feature_scale = feature_scale / _rms(feature_scale, axis=2)
        values = W / feature_scale
        if levels == 255:
            # So many levels can span all the weights, with some room to grow.
            class_scale = np.abs(values).max(axis=2, keepdims=True) / 120 + np.float32(1e-20)
        else:
            class_scale = _rms(values, axis=2, where=free) * np.float32(_FIRST_SPACING[levels])
        factored = Factored(values / class_scale, feature_scale, class_scale, start.b, levels)
        return self._train(factored, free, learn_feature_scales=feature_scales)

    def rescale(self, start: Stack, feature_scales: bool) -> Factored:
        """Keep the signs of these weights, and fit only a scale and a bias for each class."""
        start = start.normalised()
        W = start.W
        # A class with no weights, such as the first of two, stays at 0.
        values = np.where(W < 0, -0.5, 0.5).astype(np.float32) * W.any(axis=2, keepdims=True)
        if feature_scales:
            feature_scale = np.abs(W).mean(axis=1, keepdims=True)
            feature_scale = feature_scale / _rms(feature_scale, axis=2) + np.float32(1e-3)
        else:
            feature_scale = np.tile(1 / self.units, (len(W), 1, 1))
        class_scale = 2 * np.abs(W / feature_scale).mean(axis=2, keepdims=True) + np.float32(1e-20)
        factored = Factored(values, feature_scale, class_scale, start.b, levels=2)
        return self._train(factored, free=np.zeros(W.shape, bool))

    def _train(
        self,
        start: Factored,
        free: NDArray[np.bool_],
        *,
        learn_feature_scales: bool = False,
        nonzeros: int = 0,
    ) -> Factored:
        """Fix the `free` values in turn: at the levels, or with none, all but `nonzeros` at 0."""
        student = _Student(start, free, self.patience, learn_feature_scales, self.problem.intercept)
        fixing_interval = min(_STEPS_BETWEEN_FIXING, self.steps // 20)
        for step, rows in enumerate(self._batches):
            done = step / self.steps
            if start.levels:
                student.clip_to_levels()
            if step % fixing_interval == 0 and done > _FIXING_STARTS and student.free.any():
                if start.levels:
                    student.fix_nearest(share_left_free(done))
                else:
                    student.fix_smallest(nonzeros, share_left_free(done) ** 2)
            if start.levels and step == int(_FEATURE_SCALES_FREEZE * self.steps):
                student.freeze_feature_scales(self.units)

            stack = student.stack()
            if self.checkpoint and step == int(_CHECKPOINT * self.steps):
                self.checkpoint(stack)
            student.step(stack, self._gradient(stack, rows), rate_factor(step, done))
        return student.factored()

    @cached_property
    def _batches(self) -> list[Integers]:
        """The rows of each step. There are enough to see each row about twice."""
        n = self.problem.n
        size = max(_BATCH_ROWS, n // self.steps * 2)
        if size >= n:
            return [np.arange(n)] * self.steps
        rng = np.random.default_rng(self.seed)
        return [rng.integers(n, size=size) for _ in range(self.steps)]

    @cached_property
    def _teacher_probabilities(self) -> Float32s | None:
        """For all rows, unless they are too many to keep or as cheap to compute as to look up."""
        problem = self.problem
        if problem.n * self.teacher.b.size > _MOST_CACHED_PROBABILITIES:
            return None
        if problem.d <= 4 * problem.k:
            return None
        return softmax(problem.scores(self.teacher, problem.Z))

    def _gradient(self, stack: Stack, rows: Integers) -> Stack:
        """Of the cross-entropy with the teacher, on a batch of rows."""
        problem = self.problem
        Z = problem.Z[rows]
        student = softmax(problem.scores(stack, Z))
        if self._teacher_probabilities is None:
            teacher = softmax(problem.scores(self.teacher, Z))
        else:
            teacher = self._teacher_probabilities.take(rows, axis=2)

        # Rows on which the two disagree count for less, so that a small student spends its few
        # weights on the rows that it can get right.
        agreement = np.einsum("mkn,mkn->mn", student, teacher)
        weights = problem.training.take(rows, axis=1) * agreement
        weights /= agreement + _HALF_WEIGHT_AGREEMENT / problem.k
        slopes = student - teacher
        slopes *= weights[:, None]
        return problem.gradient(slopes, Z)


class _Student:
    """Factored weights in training. `free` is 1 for each value that is not yet fixed, else 0."""

    def __init__(
        self,
        start: Factored,
        free: NDArray[np.bool_],
        patience: float,
        learn_feature_scales: bool,
        intercept: bool,
    ) -> None:
        self.free = free.astype(np.float32)
        self._first_share_free = free.mean(axis=2, keepdims=True)
        self._levels = start.levels
        self._top_level = (start.levels - 1) / 2
        self._learn_feature_scales = learn_feature_scales
        rate = _LEVEL_RATE if start.levels else _FLOAT_RATE
        self._values = Adam(start.values, rate / patience ** (2 / 3) * self.free)

        # The logarithms of the scales and the biases are few, so one optimiser holds them side by
        # side. That saves calls to NumPy, which cost more than the arithmetic.
        _, k, d = start.values.shape
        self._features = slice(0, d)
        self._classes = slice(d, d + k)
        self._biases = slice(d + k, None)
        relative_rates = np.zeros(d + k + start.b.shape[1], np.float32)
        if learn_feature_scales:
            relative_rates[self._features] = 1
        if start.levels:
            relative_rates[self._classes] = 1
        if intercept:
            relative_rates[self._biases] = _BIAS_RATE / _SCALE_RATE
        rest = [np.log(start.feature_scale[:, 0]), np.log(start.class_scale[..., 0]), start.b]
        self._rest = Adam(np.hstack(rest), _SCALE_RATE * relative_rates)
        self._rest_gradient = np.zeros_like(self._rest.x)

        # These are views, which follow the optimiser's steps.
        self._log_feature_scale = self._rest.x[:, None, self._features]
        self._log_class_scale = self._rest.x[:, self._classes, None]
        self._b = self._rest.x[:, self._biases]
        self._scales = self._product_of_scales()

    def _product_of_scales(self) -> Float32s:
        return np.exp(self._log_feature_scale) * np.exp(self._log_class_scale)

    def stack(self) -> Stack:
        return Stack(self._values.x * self._scales, self._b)

    def factored(self) -> Factored:
        feature_scale = np.exp(self._log_feature_scale)
        class_scale = np.exp(self._log_class_scale)
        return Factored(self._values.x, feature_scale, class_scale, self._b.copy(), self._levels)

    def step(self, stack: Stack, gradient: Stack, factor: float) -> None:
        """Carry the gradient at `stack` over to the factors by the chain rule, and follow it."""
        if self._learn_feature_scales:
            self._rest_gradient[:, self._features] = np.einsum("mkd,mkd->md", gradient.W, stack.W)
        if self._levels:
            self._rest_gradient[:, self._classes] = np.vecdot(gradient.W, stack.W)
        self._rest_gradient[:, self._biases] = gradient.b
        self._rest.step(self._rest_gradient, factor)
        self._values.step(gradient.W * self._scales, factor)
        if self._levels:  # the scales of floats are not trained
            self._scales = self._product_of_scales()

    def clip_to_levels(self) -> None:
        values = self._values.x
        values.clip(-self._top_level, self._top_level, out=values)

    def freeze_feature_scales(self, units: Float32s) -> None:
        """Round them as the file will, so that the remaining steps can make up for the rounding."""
        raw = np.exp(self._log_feature_scale) * units
        largest = raw.max(axis=2, keepdims=True)
        rounded = unpack_scales(pack_scales(raw / largest, FLOAT8)) * largest / units
        self._log_feature_scale[...] = np.log(rounded)
        self._scales = self._product_of_scales()
        self._rest.rate[self._features] = 0
        self._learn_feature_scales = False

    def fix_nearest(self, share_left: float) -> None:
        """In each class, fix the values nearest a level, to leave this share of the free ones."""
        values = self._values.x
        top = np.float32(self._top_level)
        nearest = np.rint(values + top) - top
        # Values that are already fixed sort first.
        distance = np.where(self.free, np.abs(values - nearest), -1)
        share_fixed = 1 - share_left * self._first_share_free
        rank = np.ceil((values.shape[2] - 1) * share_fixed).astype(int)
        threshold = np.take_along_axis(np.sort(distance), rank, axis=2)
        fixed = (distance <= threshold) & (self.free > 0)
        values[fixed] = nearest[fixed]
        self.free[fixed] = 0
        self._values.rate *= self.free

    def fix_smallest(self, nonzeros: int, share_left: float) -> None:
        """In each model, keep `nonzeros` values and this share of the others. The rest become 0."""
        for values, free in zip(self._values.x, self.free, strict=True):
            kept = nonzeros + int(share_left * (values.size - nonzeros))
            # The largest sort first, and those that are already fixed last.
            dropped = np.argsort(-np.abs(values) - free, axis=None)[kept:]
            values.flat[dropped] = 0
            free.flat[dropped] = 0
        self._values.rate *= self.free


def share_left_free(done: float) -> float:
    """It falls from 1 to 0, fastest at first, while many weights can make up for a fixed one."""
    progress = max(done - _FIXING_STARTS, 0) / (_FIXING_ENDS - _FIXING_STARTS)
    return max(0.0, 1 - progress) ** 2


def rate_factor(step: int, done: float) -> float:
    """The learning rate warms up, holds until half of the steps are done, and then decays."""
    warm_up = min(1, (step + 1) / _WARM_UP_STEPS)
    decay = 0.02 + min(1, 2 * (1 - done))
    return warm_up * decay


def _rms(W: Float32s, axis: int | tuple[int, ...], where: NDArray | bool = True) -> Float32s:
    """The root mean square of the entries `where`, given that the others are 0. It is never 0."""
    count = np.broadcast_to(where, W.shape).sum(axis=axis, keepdims=True)
    mean_square = (W**2).sum(axis=axis, keepdims=True) / count.clip(1)
    return (np.sqrt(mean_square) + 1e-12).astype(np.float32)
