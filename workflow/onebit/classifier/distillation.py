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

from onebit.classifier.packing import lengthen, shorten
from onebit.classifier.problem import Problem, Singles, Stack, softmax
from onebit.common.arrays import Integers

# One level's height at the start, in units of the weights' root mean square.
_FIRST_SCALE = {0: 1.0, 2: 1.9, 3: 1.45, 4: 1.2, 15: 0.48, 255: 0.04}
_LEVEL_RATE, _FLOAT_RATE, _SCALE_RATE, _BIAS_RATE = 0.2, 0.1, 0.03, 0.05
_STEPS, _BATCH, _ROUND = 300, 256, 10
_FIXING = 0.1, 0.85  # the part of the training in which weights are fixed
_REVIEWED, _SCALES_FIXED = 0.45, 0.6
_MOST_KEPT = 2 * 10**6
_OVERLAP = 0.5  # a row on which the models agree less than this, over k, is given up


@dataclass(frozen=True)
class Factored:
    """Weights that are values (models, k, d) times scales (models, 1, d) and (models, k, 1)."""

    values: Singles
    feature_scale: Singles
    class_scale: Singles
    b: Singles
    levels: int = 0

    def __getitem__(self, models: list[int]) -> "Factored":
        parts = self.values, self.feature_scale, self.class_scale, self.b
        values, u, v, b = (part[models] for part in parts)
        return Factored(values, u, v, b, self.levels)

    @property
    def stack(self) -> Stack:
        return Stack(self.values * self.feature_scale * self.class_scale, self.b)


def unfactored(stack: Stack) -> Factored:
    models, k, d = stack.W.shape
    if k == 2:  # only the second class's lead matters
        stack = Stack(stack.W - stack.W[:, :1], stack.b - stack.b[:, :1])
    return Factored(
        stack.W, np.ones((models, 1, d), np.float32), np.ones((models, k, 1), np.float32), stack.b
    )


@dataclass(frozen=True)
class Distiller:
    """`units` turn weights into those of the raw features. `sizes` are the features' deviations.

    With more `patience`, the steps are more and smaller. Part of the way through, `review` sees the
    models, and may raise an exception to give up.
    """

    problem: Problem
    teacher: Stack
    units: Singles
    sizes: Singles
    patience: float
    seed: int
    review: Callable[[Stack], None] | None = None

    @property
    def steps(self) -> int:
        return round(_STEPS * self.patience)

    def prune(self, start: Stack, nonzeros: int) -> Factored:
        """Keep so many weights, or fewer if `start` has fewer."""
        W = unfactored(start).stack.W
        if self.problem.k > 2 and W.all():
            W = W - np.median(W, axis=1, keepdims=True)  # this changes no prediction
        sizes = np.broadcast_to(1 / self.sizes, (len(W), 1, W.shape[2]))
        scale = _rms(W / sizes, (1, 2)) * np.ones_like(start.b[..., None])
        factored = Factored(W / sizes / scale, sizes, scale, unfactored(start).b)
        return self._train(factored, free=W != 0, learn_features=False, nonzeros=nonzeros)

    def quantise(self, start: Stack, levels: int, feature_scales: bool, sparse: bool) -> Factored:
        """Without `feature_scales`, all the raw features' weights share their levels."""
        W, b = (getattr(unfactored(start).stack, name) for name in "Wb")
        if self.problem.k > 2 and not sparse:
            W = W - W.mean(axis=1, keepdims=True)
        free = (W != 0) if sparse else np.broadcast_to(W.any(axis=2, keepdims=True), W.shape)
        u = _rms(W, 1, free) if feature_scales else np.tile(1 / self.units, (len(W), 1, 1))
        u = u / _rms(u, 2)
        v = _rms(W / u, 2, free) * np.float32(_FIRST_SCALE[levels])
        if levels == 255:
            v = np.abs(W / u).max(axis=2, keepdims=True) / 120 + np.float32(1e-20)
        return self._train(Factored(W / u / v, u, v, b, levels), free, feature_scales)

    def rescale(self, signs: Stack, feature_scales: bool) -> Factored:
        """Keep the signs of these weights, and fit only a scale and a bias for each class."""
        W, b = (getattr(unfactored(signs).stack, name) for name in "Wb")
        values = np.where(W < 0, -0.5, 0.5).astype(np.float32) * W.any(axis=2, keepdims=True)
        u = np.tile(np.ones_like(self.units) if feature_scales else 1 / self.units, (len(W), 1, 1))
        v = 2 * np.abs(W / u).mean(axis=2, keepdims=True) + np.float32(1e-20)
        return self._train(Factored(values, u, v, b, 2), np.zeros(W.shape, bool), False)

    def _train(
        self, start: Factored, free: NDArray, learn_features: bool, nonzeros: int = 0
    ) -> Factored:
        levels, top = start.levels, (start.levels - 1) / 2
        free, share_free = free.astype(np.float32), free.mean(axis=2, keepdims=True)
        rate = (_LEVEL_RATE if levels else _FLOAT_RATE) / self.patience ** (2 / 3)
        values = _Adam(start.values, rate * free)
        # The logarithms of the scales and the biases are few, so they take their steps together.
        _, k, d = start.values.shape
        rest = [np.log(start.feature_scale[:, 0]), np.log(start.class_scale[..., 0]), start.b]
        rates = [learn_features, levels > 0, _BIAS_RATE / _SCALE_RATE * self.problem.intercept]
        small = _Adam(np.hstack(rest), _SCALE_RATE * np.repeat(rates, [d, k, k]).astype(np.float32))
        slopes = np.zeros_like(small.x)
        log_u, log_v, b = small.x[:, None, :d], small.x[:, d:-k, None], small.x[:, -k:]
        for step, rows in enumerate(self._batches):
            done = step / self.steps
            if levels:
                values.x.clip(-top, top, out=values.x)
            if step % min(_ROUND, self.steps // 20) == 0 and done > _FIXING[0] and free.any():
                left = max(0.0, 1 - (done - _FIXING[0]) / (_FIXING[1] - _FIXING[0])) ** 2
                if levels:
                    _fix_nearest(values.x, free, top, left * share_free)
                else:
                    _fix_smallest(values.x, free, nonzeros, left**2)
                values.rate *= free
            if levels and step == int(_SCALES_FIXED * self.steps):
                log_u[...], learn_features = np.log(self._storable(np.exp(log_u))), False
                small.rate[:d] = 0
            if levels or not step:
                scales = np.exp(log_u) * np.exp(log_v)
            stack = Stack(values.x * scales, b)
            if self.review and step == int(_REVIEWED * self.steps):
                self.review(stack)
            gradient = self._gradient(stack, rows)
            pace = min(1, (step + 1) / 10) * (0.02 + min(1, 2 * (1 - done)))
            if learn_features:
                slopes[:, :d] = np.einsum("mkd,mkd->md", gradient.W, stack.W)
            if levels:
                slopes[:, d:-k] = np.vecdot(gradient.W, stack.W)
            slopes[:, -k:] = gradient.b
            small.step(slopes, pace, step)
            values.step(gradient.W * scales, pace, step)
        return Factored(values.x, np.exp(log_u), np.exp(log_v), b.copy(), levels)

    def _storable(self, u: Singles) -> Singles:
        """The nearest scales that take one byte each for the raw features."""
        raw = u * self.units
        largest = raw.max(axis=2, keepdims=True)
        return lengthen(shorten(raw / largest, "uint8")) * largest / self.units

    @cached_property
    def _taught(self) -> Singles | None:
        """The teacher's probabilities for all rows, if they are few enough to be worth keeping."""
        problem = self.problem
        few = problem.n * self.teacher.b.size <= _MOST_KEPT and problem.d > 4 * problem.k
        return softmax(problem.scores(self.teacher, problem.Z)) if few else None

    @cached_property
    def _batches(self) -> list[Integers]:
        n, rng = self.problem.n, np.random.default_rng(self.seed)
        batch = max(_BATCH, n // self.steps * 2)
        every = np.arange(n)
        return [rng.integers(n, size=batch) if batch < n else every for _ in range(self.steps)]

    def _gradient(self, stack: Stack, rows: Integers) -> Stack:
        """Of the cross-entropy with the teacher, on a batch of rows."""
        problem, known = self.problem, self._taught
        Z = problem.Z[rows]
        ours = softmax(problem.scores(stack, Z))
        theirs = softmax(problem.scores(self.teacher, Z)) if known is None else known.take(rows, 2)
        overlap = np.einsum("mkn,mkn->mn", ours, theirs)
        ours -= theirs
        weights = problem.training.take(rows, 1) * overlap / (overlap + _OVERLAP / problem.k)
        ours *= weights[:, None]
        return problem.gradient(ours, Z)


class _Adam:
    def __init__(self, x: Singles, rate: Singles) -> None:
        self.x, self.rate = np.array(x, np.float32), rate
        self.mean, self.square = np.zeros_like(self.x), np.zeros_like(self.x)

    def step(self, gradient: Singles, pace: float, count: int) -> None:
        """`mean` is kept at ten times its size, which saves a product."""
        self.mean *= 0.9
        self.mean += gradient
        change = gradient * gradient
        change -= self.square
        change *= max(0.01, 1 / (count + 1))
        self.square += change
        np.sqrt(self.square, out=change)
        change += 1e-9
        np.divide(self.mean, change, out=change)
        change *= self.rate
        change *= pace / 10
        self.x -= change


def _rms(W: Singles, axis: int | tuple[int, ...], where: NDArray | bool = True) -> Singles:
    count = np.broadcast_to(where, W.shape).sum(axis=axis, keepdims=True)
    return (np.sqrt((W**2).sum(axis=axis, keepdims=True) / count.clip(1)) + 1e-12).astype(
        np.float32
    )


def _fix_nearest(values: Singles, free: Singles, top: float, share: NDArray) -> None:
    """In each class, fix the weights nearest a level until this share is left free."""
    nearest = np.rint(values + np.float32(top)) - np.float32(top)
    distance = np.where(free, np.abs(values - nearest), -1)
    place = np.ceil((values.shape[2] - 1) * (1 - share)).astype(int)
    fixed = (distance <= np.take_along_axis(np.sort(distance), place, 2)) & (free > 0)
    values[fixed], free[fixed] = nearest[fixed], 0


def _fix_smallest(values: Singles, free: Singles, nonzeros: int, spare: float) -> None:
    """In each model, keep `nonzeros` weights and this share of the others."""
    for W, kept in zip(values, free, strict=True):
        count = nonzeros + int(spare * (W.size - nonzeros))
        smallest = np.argsort(-np.abs(W) - kept, axis=None)[count:]
        W.flat[smallest], kept.flat[smallest] = 0, 0
