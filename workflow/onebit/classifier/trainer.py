"""Trains and validates models of any size on one preparation of the features."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from onebit.classifier.calibration import calibrate
from onebit.classifier.distillation import Distiller, Factored, unfactored
from onebit.classifier.least_squares import least_squares
from onebit.classifier.model import FORMAT_VERSION, LARGEST_32_BIT_TERMS
from onebit.classifier.packing import (
    Arrays,
    lengthen,
    narrowest_floats,
    pack,
    packed_bytes,
    shorten,
)
from onebit.classifier.preparation import Preparation
from onebit.classifier.problem import Problem, Stack
from onebit.classifier.softmax import Softmax
from onebit.classifier.validation import Verdict, judge
from onebit.common.arrays import Floats
from onebit.compression import sparsify

_ALPHAS = 10.0 ** np.arange(0.5, -7.1, -0.5)
_ROBUST_FLOOR = 0.2  # more floor than the labels need makes the loss nearer a count of errors
_MARGIN = 0.001  # by which another method must beat the usual one
_ASTRAY = 0.005  # by which a fold's model must beat the model of all rows, to replace it
# With fewer, the paper's `l1` and `linf` gain nothing, and their solvers need not be compiled.
_MANY_FEATURES = 100
_FEW_ROWS = 256
_ENOUGH_ROWS = 3000  # held out, to compare small models


class Size(NamedTuple):
    """Weights of so many `levels` (0 for floats), of which at most `nonzeros` if that is not 0."""

    levels: int = 0
    feature_scales: bool = False
    nonzeros: int = 0


@dataclass(frozen=True)
class Candidate:
    """`strength` is the λ or α of its `penalty`, and `method` says how it was compressed."""

    weights: Factored
    verdict: Verdict
    penalty: str
    strength: float
    method: str = "as solved"
    size: Size = Size()  # noqa: RUF009

    @cached_property
    def calibrated(self) -> Stack:
        stack, sharpness = self.weights.stack, np.float32(self.verdict.calibration.sharpness)
        return Stack(sharpness * stack.W, sharpness * stack.b)


class _HopelessError(Exception):
    """A model is so far behind that its training need not be finished."""


class Trainer:
    """`d` counts all the raw features. Random features are centred and scaled here, in place."""

    def __init__(
        self,
        problem: Problem,
        preparation: Preparation,
        d: int,
        class_weights: Floats,
        seed: int,
        progress: Callable[[str], None],
    ) -> None:
        self.problem, self.preparation, self.d = problem, preparation, d
        self.class_weights, self.seed, self.progress = class_weights, seed, progress
        self.units, self.offset = preparation.scale, preparation.offset
        if preparation.hidden:
            self.offset = problem.Z.mean(axis=0, dtype=float) * problem.intercept
            problem.Z[...] -= self.offset.astype(np.float32)
            self.units = np.full(problem.d, 1 / max(float(problem.Z[:5000].std()), 1e-6))
            problem.Z[...] *= np.float32(self.units[0])
        self._softmax = Softmax(problem)
        # Small models are compared on as few folds as hold out enough rows.
        held = np.cumsum(np.bincount(problem.fold)[: problem.folds])
        self._quick = replace(
            problem, folds=min(int(np.sum(held < _ENOUGH_ROWS)) + 1, problem.folds)
        )

    def _judged(self, weights: Factored, *about: str | float | Size) -> Candidate:
        problem = self.problem if len(weights.b) > self.problem.folds else self._quick
        return Candidate(weights, judge(problem, weights.stack, self.class_weights), *about)  # type: ignore[arg-type]

    def quickened(self, candidate: Candidate) -> Candidate:
        """The same candidate, judged on the folds that small models use."""
        stack = candidate.weights.stack[[*range(self._quick.folds), -1]]
        return self._judged(unfactored(stack), candidate.penalty, candidate.strength)

    @cached_property
    def softmax(self) -> Candidate:
        """Down a path of α until the held-out likelihood turns, learning the floor on the way."""
        problem, stack, floor = self.problem, self._softmax.start(), 0.0
        path: list[tuple[float, float, Stack]] = []
        for alpha in _ALPHAS:
            self.progress(f"softmax on {problem.d} features, α = {alpha:.1g}")
            if len(path) > 1:  # the weights grow about evenly in log α
                older = path[-2][-1]
                stack = Stack(2 * stack.W - older.W, 2 * stack.b - older.b)
            stack = self._softmax.solve(stack, alpha, floor)
            calibration = calibrate(
                problem.held_out_scores(stack), problem.labels[problem.held_out]
            )
            path.append((calibration.loss, alpha, stack))
            floor = min(calibration.floor, 0.8)
            losses = [loss for loss, *_ in path]
            if alpha < 0.02 and min(losses[-2:]) > 0.998 * min(losses[:-2]):
                break
        _, alpha, stack = min(path, key=lambda point: point[0])
        return self._judged(unfactored(stack), "softmax", alpha)

    def _least_squares(self, problem: Problem, penalty: str) -> Iterator[Candidate]:
        self.progress(f"least squares with {penalty}")
        for lam, stack in least_squares(problem, penalty):
            yield self._judged(unfactored(stack), penalty, lam)

    @cached_property
    def ridge(self) -> Candidate | None:
        candidates = self._least_squares(self.problem, "l2")
        return min(candidates, key=lambda candidate: candidate.verdict.loss, default=None)

    @cached_property
    def dense(self) -> Candidate:
        """The best of softmax, softmax with more floor, ridge, and the mean of the two kinds."""
        best, floor = self.softmax, self.softmax.verdict.calibration.floor
        stack = best.weights.stack
        stack = Stack(*(part - part.mean(axis=1, keepdims=True) for part in (stack.W, stack.b)))
        robust = self._softmax.solve(stack, best.strength, floor + _ROBUST_FLOOR * (1 - floor))
        rivals = [self._judged(unfactored(robust), "softmax", best.strength)]
        if ridge := None if self.preparation.hidden else self.ridge:
            a, b = best.calibrated, ridge.calibrated
            mean = unfactored(Stack((a.W + b.W) / 2, (a.b + b.b) / 2))
            rivals += [ridge, self._judged(mean, "softmax and l2", best.strength)]
        return _best(best, rivals)

    @cached_property
    def reference(self) -> Candidate:
        return self.quickened(self.dense)

    @cached_property
    def _distiller(self) -> Distiller:
        preparation, units = self.preparation, (self.units / self.units.max()).astype(np.float32)
        sizes = (
            np.ones(self.problem.d)
            if preparation.hidden
            else preparation.spread.deviation * self.units
        )
        # Random features are many and alike, so weights can make up for each other, given time.
        # With few rows each step sees them all, and fewer steps do as well.
        patience = 9 if preparation.hidden else 1 if self.problem.n > _FEW_ROWS else 0.3
        return Distiller(
            self._quick,
            self.reference.calibrated,
            units,
            sizes.astype(np.float32),
            patience,
            self.seed,
        )

    @cached_property
    def _reviewed_distiller(self) -> Distiller:
        def review(stack: Stack) -> None:
            if judge(self._quick, stack, self.class_weights).is_far_behind(self.reference.verdict):
                raise _HopelessError

        return replace(self._distiller, review=review)

    def train_if_as_good(self, size: Size) -> Candidate | None:
        """From the dense model, if the result validates as well as that does."""
        if size == Size():
            return self.reference
        self.progress(f"a model of {self.nbytes(size):,} bytes")
        with suppress(_HopelessError):
            candidate = self.compress(self.reference, size, self._reviewed_distiller)
            return candidate if self.is_as_good(candidate, self.reference) else None
        return None

    def is_as_good(self, candidate: Candidate, best: Candidate) -> bool:
        """The folds' models must be, and so must the one that is saved.

        That one has seen the rows, which only helps it. If it still does worse, it is worse.
        """
        if not candidate.verdict.is_as_good_as(best.verdict):
            return False
        saved = candidate.weights.stack[[-1] * self._quick.folds]
        return judge(self._quick, saved, self.class_weights).is_as_good_as(best.verdict)

    def train(self, size: Size) -> Candidate:
        """From the dense model, and with many features by the paper's penalty for that size too."""
        if size == Size():
            return self.reference
        self.progress(f"a model of {self.nbytes(size):,} bytes")
        candidate = self.compress(self.reference, size)
        if self.preparation.hidden or self.problem.d < _MANY_FEATURES:
            return candidate
        rivals = []
        if size.nonzeros:
            solved = list(self._least_squares(self._quick, "l1"))
            enough = [c for c in solved if np.count_nonzero(c.weights.values[-1]) >= size.nonzeros]
            rivals = [self.compress(each, size) for each in enough[-1:] or solved[:1]]
        elif size.levels == 2 and self._solved_linf:
            rivals = [self.signs(self._solved_linf, size.feature_scales)]
        return _best(candidate, rivals)

    @cached_property
    def _solved_linf(self) -> Candidate | None:
        """The `linf` solution whose plain signs validate best."""

        def loss(candidate: Candidate) -> float:
            W = candidate.weights.values
            signs = Stack(np.sign(W) * np.abs(W).mean(axis=2, keepdims=True), candidate.weights.b)
            return judge(self._quick, signs, self.class_weights).loss

        return min(self._least_squares(self._quick, "linf"), key=loss, default=None)

    def signs(self, start: Candidate, feature_scales: bool) -> Candidate:
        weights = self._distiller.rescale(start.calibrated, feature_scales)
        return self._judged(
            weights, start.penalty, start.strength, "signs", Size(2, feature_scales)
        )

    def largest(self, start: Candidate, nonzeros: int) -> Candidate:
        """Plain pruning by magnitude, with no training after it."""
        W, b = start.weights.stack.W, start.weights.b
        kept = sparsify(
            W.reshape(len(W), -1, 1).astype(float), np.full(len(W), min(1, nonzeros / W[0].size))
        )
        weights = unfactored(Stack(kept.reshape(W.shape).astype(np.float32), b))
        return self._judged(
            weights, start.penalty, start.strength, "largest weights", Size(nonzeros=nonzeros)
        )

    def compress(self, start: Candidate, size: Size, by: Distiller | None = None) -> Candidate:
        stack, distiller = start.calibrated, by or self._distiller
        if size.nonzeros:
            weights = distiller.prune(stack, size.nonzeros)
            stack = weights.stack
        if size.levels:
            sparse = bool(size.nonzeros)
            weights = distiller.quantise(stack, size.levels, size.feature_scales, sparse)
        method = "fixed in turn" if size.levels else "pruned in turn"
        # Rounding is a matter of luck too, and the folds do not vouch for the model that is kept.
        one_fold, stack = replace(self._quick, folds=1), weights.stack
        first, kept = (judge(one_fold, stack[[i]], self.class_weights) for i in (0, -1))
        if first.beats(kept, _ASTRAY):
            weights = weights[[*range(self._quick.folds), 0]]
        return self._judged(weights, start.penalty, start.strength, method, size)

    @property
    def columns(self) -> int:
        """How many classes' weights are stored."""
        return 1 if self.problem.k == 2 else self.problem.k

    def nbytes(self, size: Size) -> int:
        return model_bytes(self.preparation, self.d, self.problem.k, size)

    def arrays(self, candidate: Candidate) -> Arrays:
        """The numbers of the model that was trained on all the rows."""
        weights, size, preparation = candidate.weights, candidate.size, self.preparation
        sharpness, last = candidate.verdict.calibration.sharpness, slice(-self.columns, None)
        values, b = (
            weights.values[-1, last].T.astype(float),
            sharpness * weights.b[-1].astype(float),
        )
        u, v = (
            weights.feature_scale[-1, 0] * self.units,
            sharpness * weights.class_scale[-1, last, 0],
        )
        arrays: Arrays = {"format_version": np.array(FORMAT_VERSION), "kind": np.array("compact")}
        arrays["levels"] = np.array(size.levels)
        if size.levels:
            arrays["class_scale"] = shorten(v * u.max(), "uint16")
            W = values * lengthen(arrays["class_scale"])
            if size.feature_scales:
                arrays["feature_scale"] = shorten(u / u.max(), "uint8")
                W *= lengthen(arrays["feature_scale"])[:, None]
        else:
            W = values = (values * u[:, None] * v).astype(np.float32).astype(float)
        b += np.log(self.class_weights)
        # The offsets fold into the biases, with the weights as they are after rounding.
        bias = b[last] - b[0] * (self.columns == 1) - self.offset @ W
        arrays["bias"] = bias.astype(np.float64 if preparation.needs_doubles else np.float32)
        if _needs_wide_inputs(preparation, W):
            arrays["input_type"] = np.array("float64")
        values = values.ravel()
        if size.nonzeros:
            arrays["indices"] = np.flatnonzero(values).astype(np.min_scalar_type(values.size - 1))
            values = values[arrays["indices"]]
        return arrays | {"values": pack(values, size.levels)} | _input_arrays(preparation, self.d)


def _best(usual: Candidate, rivals: list[Candidate]) -> Candidate:
    better = [rival for rival in rivals if rival.verdict.beats(usual.verdict, _MARGIN)]
    return min(better, key=lambda candidate: candidate.verdict.loss, default=usual)


def _needs_wide_inputs(preparation: Preparation, W: Floats) -> bool:
    """Whether rounding a typical row to 32 bits would move its scores by more than a near tie."""
    if preparation.hidden:
        # An input reaches a score through all the random features, with random signs.
        W = preparation.scale[:, None] * np.linalg.norm(W, axis=0)
    return bool(np.max(np.abs(preparation.spread.mean) @ np.abs(W)) > LARGEST_32_BIT_TERMS)


def _input_arrays(preparation: Preparation, d: int) -> Arrays:
    """Which features are used, and how any random features are made from them."""
    arrays: Arrays = {}
    if len(used := preparation.spread.used) < d:
        arrays["used"] = np.packbits(np.isin(np.arange(d), used))
    if preparation.hidden:
        arrays |= {
            "hidden": np.array(preparation.hidden),
            "seed": np.array(preparation.seed, np.uint32),
        }
        for name, values in {
            "input_offset": preparation.offset,
            "input_scale": preparation.scale,
        }.items():
            arrays[name] = narrowest_floats(values if np.ptp(values) else values[:1])
    return arrays


def model_bytes(preparation: Preparation, d: int, k: int, size: Size) -> int:
    """What `Trainer.arrays` gives for this size, at the most."""
    inputs, columns = preparation.hidden or len(preparation.scale), 1 if k == 2 else k
    count = min(size.nonzeros or math.inf, inputs * columns)
    indices = size.nonzeros and count * np.min_scalar_type(inputs * columns - 1).itemsize
    scales = size.levels and 2 * columns + size.feature_scales * inputs
    others = sum(a.nbytes for name, a in _input_arrays(preparation, d).items() if name != "hidden")
    biases = columns * (8 if preparation.needs_doubles else 4)
    return int(packed_bytes(int(count), size.levels) + indices + scales + biases + others)
