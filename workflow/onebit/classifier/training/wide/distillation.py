"""Few weights for wide rows, trained to give a teacher's probabilities.

The teacher has all but memorised the training rows, so its answers there say little beyond their
labels. Each step therefore drops some of the rows' features, and softens both models' answers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.adam import Adam
from onebit.classifier.training.candidates import Size
from onebit.classifier.training.distillation import Distiller, rate_factor, share_left_free
from onebit.classifier.training.problem import softmax
from onebit.classifier.training.weights import Factored, Float32s, Stack
from onebit.classifier.training.wide.problem import WideProblem
from onebit.common.arrays import Integers

_DROPOUT = 0.2
_TEMPERATURE = np.float32(1.5)
_RATE = np.float32(0.05)

# When things happen, as shares of the steps.
_PRUNING_ENDS = 0.5
_ROUNDING_STARTS = 0.45
_CHECKPOINT = 0.55
_REGROWTH_ENDS = 0.65

_STEPS_BETWEEN_PRUNING = 10
_DECAY_WHILE_PRUNED = np.float32(0.85)
_CURVATURE_POWER = 0.2
_ROWS_TO_TRUST = 6  # a feature in so many rows has half the worth on fresh rows that it has here
_SPACING = {2: 2.0, 4: 1.2, 15: 0.5, 255: 0.06}  # times the median weight


@dataclass(frozen=True)
class WideDistiller(Distiller):
    """Here `units` and `deviations` have an entry for each pair of a feature and a class."""

    problem: WideProblem

    def compress(self, start: Stack, size: Size) -> Factored:
        """Adam trains floats, and the loss is that of their pruned and rounded form.

        So a pruned weight is still trained, and returns if it grows to outdo a kept one.
        """
        is_trained = start.W != 0
        moves = start.W * self.deviations
        scale = np.sqrt(np.mean(moves**2) + np.float32(1e-20)) / self.deviations
        values = Adam(start.W / scale, _RATE * is_trained)
        biases = Adam(start.b, np.full_like(start.b, _RATE))
        is_kept = is_trained
        spacing = None
        for step, rows in enumerate(self._batches):
            done = step / self.steps
            if step % _STEPS_BETWEEN_PRUNING == 0 and step and done < _REGROWTH_ENDS:
                others = max(start.W.shape[2] - size.nonzeros, 0)
                extra = int(others * share_left_free(done / _PRUNING_ENDS) ** 2)
                is_kept = self._most_useful(values, size.nonzeros + extra) & is_trained
                values.x *= np.where(is_kept, np.float32(1), _DECAY_WHILE_PRUNED)
                if size.levels and done > _ROUNDING_STARTS:
                    spacing = _spacing(values.x * scale * self.units * is_kept, size.levels)

            stack = Stack(values.x * scale * is_kept, biases.x)
            if spacing is None:
                student = Factored.of(stack)
            else:
                student = self._rounded(stack, spacing, size.levels)
                stack = student.stack
            if self.checkpoint and step == int(_CHECKPOINT * self.steps):
                self.checkpoint(stack)
            gradient = self._gradient(stack, rows)
            values.step(gradient.W * scale, rate_factor(step, done))
            biases.step(gradient.b, rate_factor(step, done))
        return student

    def _rounded(self, stack: Stack, spacing: Float32s, levels: int) -> Factored:
        """The weights of the raw features share their levels. Those that are 0 stay so."""
        top = (levels - 1) / 2
        values = (stack.W * self.units / spacing).clip(-top, top)
        values = (np.rint(values + top) - top) * (stack.W != 0)
        feature_scale = np.broadcast_to(1 / self.units, values.shape)
        return Factored(values, feature_scale, spacing, stack.b, levels)

    def _most_useful(self, values: Adam, count: int) -> NDArray[np.bool_]:
        """A weight's worth grows with its size, and with the curvature of the loss along it."""
        worth = np.abs(values.x) * values.mean_square**_CURVATURE_POWER * self._trust
        is_kept = np.ones(worth.shape, bool)
        dropped = worth.shape[2] - count
        if dropped > 0:
            least = np.argpartition(worth, dropped, axis=2)[..., :dropped]
            np.put_along_axis(is_kept, least, False, axis=2)
        return is_kept

    @cached_property
    def _trust(self) -> Float32s:
        """A rare feature is commoner in the rows that brought it in than it will be again."""
        pairs = self.problem.pairs
        rows = np.add.reduceat(self.problem.counts, pairs.starts[:-1], axis=2)[..., pairs.features]
        return np.sqrt(rows / (rows + _ROWS_TO_TRUST))

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1])

    def _gradient(self, stack: Stack, rows: Integers) -> Stack:
        problem = self.problem
        Z = problem.Z[rows]
        Z.data *= self._rng.random(Z.nnz) > _DROPOUT
        Z.eliminate_zeros()
        slopes = softmax(problem.scores(stack, Z) / _TEMPERATURE)
        slopes -= softmax(problem.scores(self.teacher, Z) / _TEMPERATURE)
        slopes *= problem.training.take(rows, axis=1)[:, None]
        return problem.gradient(slopes, Z)


def _spacing(W: Float32s, levels: int) -> Float32s:
    """(models, 1, 1): the distance between levels.

    It follows the median weight, so that a weight in another unit does not stretch it.
    """
    medians = [np.median(np.abs(each[each != 0])) if each.any() else 1 for each in W]
    return _SPACING[levels] * np.array(medians, np.float32).reshape(-1, 1, 1)
