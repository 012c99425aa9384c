"""The dense model, in steps. The likelihood of held-out labels makes each choice.

1. `logistic`: softmax regression, which takes the labels as they are.
2. `with_noise`: the same with a transition matrix T, which is learnt on the way.
3. `with_relevance`: the same again, with less penalty on the features that proved useful.
4. `discriminant`: discriminant analysis, on recovered labels if many are wrong.
5. `blend`: a weighted sum of the last three.
6. `with_class_weights`: if there are any, a last fit in which they weigh the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onebit.classifier.training.calibration import Calibrated
from onebit.classifier.training.credible_noise import Judgement, credible_noise
from onebit.classifier.training.discriminant import discriminant_stacks, is_small
from onebit.classifier.training.problem import Problem
from onebit.classifier.training.recovered import (
    given_targets,
    is_worth_recovering,
    recovered_targets,
)
from onebit.classifier.training.softmax import LabelLoss, Softmax
from onebit.classifier.training.validation import Validator
from onebit.classifier.training.weights import Float32s, Stack
from onebit.common.arrays import Floats
from onebit.labels.transition import weighted_transition

_ALPHAS = 10.0 ** np.arange(0.5, -7.1, -0.5)
_EARLY_ALPHA = 0.05  # above it, a path can seem to level off before it has begun
_LEAST_GAIN = 0.002  # of the evidence, for a path to go on
_EXTRA_NOISE = 0.2  # more noise than the labels have makes the loss nearer a count of errors
_PRICE_OF_NOISE = 1.0  # nats, by which noise must beat its absence
_PLAIN_UNIFORM_NOISE = 0.05  # of the labels
_RELEVANCE_ALPHA = 2.0  # times α; the useful features are spared most of the penalty
_LEAST_RELEVANCE = 0.02  # of a typical feature's
_PRICE_OF_BLENDING = 3.0  # nats, by which a blend must beat a part that is far ahead
_SMALL_SPARSE_RANK = 500
_FAR_AHEAD = 10.0  # nats
# With this many rows, plus this many for each class, the scores are halved.
_DOUBT_ROWS = 10
_DOUBT_ROWS_A_CLASS = 2
_UNWEIGHTED_MARGIN = 0.005  # by which a model must beat the one that class weights have trained


@dataclass(frozen=True)
class Dense:
    """Models as they were solved at this α, and the calibration of their held-out scores."""

    solved: Stack
    alpha: float
    calibration: Calibrated

    @cached_property
    def stack(self) -> Stack:
        return self.calibration.stack(self.solved)

    @property
    def evidence(self) -> float:
        return self.calibration.evidence


class DenseTraining:
    """Each step is a property, which starts from the one before it."""

    def __init__(self, problem: Problem, seed: int, progress: Callable[[str], None]) -> None:
        self.problem = problem
        self.seed = seed
        self.progress = progress
        self._softmax = Softmax(problem)
        self._calibrator = problem.calibrator

    @cached_property
    def logistic(self) -> Dense:
        """Lower α until the held-out labels stop getting likelier.

        The loss is convex, so a poor fit cannot get stuck by passing itself off as noise.
        """
        loss = LabelLoss(self.problem.labels, np.eye(self.problem.k))
        solved = self._softmax.start()
        path: list[Dense] = []
        for alpha in _ALPHAS.tolist():
            if len(path) >= 2:
                # Extrapolate the start, since the weights grow about evenly in log α.
                older = path[-2].solved
                solved = Stack(2 * solved.W - older.W, 2 * solved.b - older.b)
            solved = self._solve(solved, alpha, loss)
            last = path[-1].calibration.noise if path else None
            calibration = self._calibrator.with_uniform_noise(self._scores(solved), start=last)
            path.append(Dense(solved, alpha, calibration))
            if _has_levelled_off(path):
                break
        return _likeliest(path)

    @cached_property
    def with_noise(self) -> Dense:
        """With T by class where that is clearly likelier, and else with uniform noise."""
        found = self._noise_path(self._calibrator.with_any_noise)
        may_be_uniform = self.logistic.calibration.wrong_share > _PLAIN_UNIFORM_NOISE
        if found.calibration.is_by_class and may_be_uniform:
            # An early, poor fit can pass for noise by class, and then stay. So try without it too.
            return _likeliest([found, self._noise_path(self._calibrator.with_uniform_noise)])
        return found

    @cached_property
    def with_relevance(self) -> Stack:
        """Each feature's penalty is divided by the square of the weight that it had before."""
        before = self.with_noise
        W = before.solved.W - before.solved.W.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(W, axis=1, keepdims=True)
        typical = np.sqrt(np.mean(norms**2, axis=2, keepdims=True))
        relevance = np.maximum(norms / typical.clip(1e-20), _LEAST_RELEVANCE)
        alpha = _RELEVANCE_ALPHA * before.alpha
        start = Stack(W, before.solved.b)
        return self._softmax.solve(start, alpha, self._loss_after(before), relevance)

    @cached_property
    def discriminant(self) -> Stack:
        """At the shrinkage that makes the held-out labels likeliest."""
        known = self.with_noise.calibration
        if is_worth_recovering(self.problem, known.wrong_share):
            self.progress("recovering the labels")
            targets = recovered_targets(self.problem, self.seed)
        else:
            targets = given_targets(self.problem)

        def evidence(stack: Stack) -> float:
            return self._calibrator.with_known_noise(known.noise, self._scores(stack)).evidence

        return max(discriminant_stacks(self.problem, targets), key=evidence)

    @cached_property
    def blend(self) -> Dense:
        """The models err in different ways, so their sum is mostly better than the best one."""
        total = self._sum_of(self._parts())
        calibration = self._calibrator.with_noise_if_seen(
            self._scores(total), price=_PRICE_OF_NOISE
        )
        return Dense(total, self.with_noise.alpha, calibration)

    def with_class_weights(self, class_weights: Floats) -> Dense:
        """Weights help where a linear model cannot fit all classes at once.

        Elsewhere they only add variance, so the unweighted model stays if it is clearly better.
        Both get the weights as biases in the end, and neither has them yet.
        """
        validate = self.validator(class_weights)
        label_weights = self.problem.label_weights(class_weights)
        transition, shares = weighted_transition(validate.noise.transition, label_weights)
        solver = Softmax(self.problem.weighted_by_class(class_weights))
        loss = LabelLoss(self.problem.labels, transition)
        solved = self.with_noise.solved.shifted(np.log(shares))
        path: list[Dense] = []
        for alpha in _ALPHAS[self.with_noise.alpha >= _ALPHAS].tolist():
            solved = solver.solve(solved, alpha, loss)
            unweighted = solved.shifted(-np.log(shares))
            path.append(Dense(unweighted, alpha, validate(unweighted).calibration))
            if _has_levelled_off(path):
                break

        weighted = _likeliest(path)
        if validate(self.blend.stack).beats(validate(weighted.solved), _UNWEIGHTED_MARGIN):
            return self.blend
        return weighted

    def validator(self, class_weights: Floats) -> Validator:
        """It judges every model by what the blend and the labels say of the rows' true classes."""
        problem = self.problem
        posterior = np.zeros((problem.k, problem.n), np.float32)
        posterior[:, problem.held_out] = self.judgement.posterior(self._calibrator.labels)
        # Few rows leave the temperature itself in doubt.
        confidence = problem.n / (problem.n + _DOUBT_ROWS + _DOUBT_ROWS_A_CLASS * problem.k)
        if np.ptp(class_weights):
            # A costly class's rows must not be given up as noise just because they fit badly.
            noise = self.judgement.calibration.noise
        else:
            noise = self.blend.calibration.noise
            confidence *= self._credible_scale()
        return Validator(problem, noise, posterior, confidence, class_weights)

    @cached_property
    def judgement(self) -> Judgement:
        """The noise in the held-out rows' labels that is not just the blend's misfit."""
        problem = self.problem
        rows = problem.held_out
        units = rows if problem.units is None else problem.units[rows]
        scores = self._scores(self.blend.stack)
        return credible_noise(self._calibrator, scores, lambda at: problem.Z[rows[at]], units)

    def _credible_scale(self) -> float:
        """Misfit that passed for noise made the blend too sure. This factor takes that back."""
        if not self.blend.calibration.wrong_share:
            return 1.0
        scale_only = replace(self._calibrator, intercept=False)
        noise = self.judgement.calibration.noise
        calibration = scale_only.with_known_noise(noise, self._scores(self.blend.stack))
        return min(1.0, calibration.scales.item())

    def on_every_fold(self) -> Stack:
        """The blend, which is trained again if some folds have no model of their own."""
        problem = self.problem
        folds = int(problem.fold.max()) + 1
        if problem.folds == folds:
            return self.blend.stack
        # It starts anew, since the models that there are have seen the other folds' labels.
        solver = Softmax(replace(problem, folds=folds))
        loss = self._loss_after(self.blend)
        return solver.solve(solver.start(), self.blend.alpha, loss)

    def _parts(self) -> list[Stack]:
        parts = [self.with_noise.stack]
        # Random features are all alike, and too many to factor their covariance.
        if not self.problem.has_random_features:
            parts.append(self.with_relevance)
            if self._is_discriminant_worthwhile():
                parts.append(self.discriminant)
        return parts

    def _is_discriminant_worthwhile(self) -> bool:
        """It makes sparse rows dense. If they are many, only recovered labels repay that cost."""
        problem = self.problem
        if not is_small(problem):
            return False
        if problem.shift is None or min(problem.n, problem.d) <= _SMALL_SPARSE_RANK:
            return True
        return is_worth_recovering(problem, self.with_noise.calibration.wrong_share)

    def _sum_of(self, parts: list[Stack]) -> Stack:
        """The last part stands alone if it is far ahead, since the others then add only noise."""
        noise = self.with_noise.calibration.noise
        scores = [self._scores(part) for part in parts]
        together = self._calibrator.with_known_noise(noise, *scores)
        first = self._calibrator.with_known_noise(noise, scores[0])
        last = self._calibrator.with_known_noise(noise, scores[-1])
        to_beat = max(together.evidence - _PRICE_OF_BLENDING, first.evidence + _FAR_AHEAD)
        if last.evidence > to_beat:
            return last.stack(parts[-1])
        return together.stack(*parts)

    def _noise_path(self, calibrate: Callable[[Float32s], Calibrated]) -> Dense:
        """Estimate T from held-out scores, train with it, and lower α, for as long as that pays."""
        start = replace(self.logistic, calibration=calibrate(self._scores(self.logistic.solved)))
        last = start
        path: list[Dense] = []
        for alpha in _ALPHAS[start.alpha >= _ALPHAS].tolist():
            solved = self._solve(last.solved, alpha, self._loss_after(last))
            last = Dense(solved, alpha, calibrate(self._scores(solved)))
            path.append(last)
            if _has_levelled_off(path):
                break
        return _likeliest([start, *path])

    def _loss_after(self, before: Dense) -> LabelLoss:
        transition = before.calibration.transition
        noisier = (1 - _EXTRA_NOISE) * transition + _EXTRA_NOISE / self.problem.k
        return LabelLoss(self.problem.labels, noisier)

    def _solve(self, start: Stack, alpha: float, loss: LabelLoss) -> Stack:
        self.progress(f"softmax on {self.problem.d} features, α = {alpha:.1g}")
        return self._softmax.solve(start, alpha, loss)

    def _scores(self, stack: Stack) -> Float32s:
        return self.problem.held_out_scores(stack)


def _has_levelled_off(path: list[Dense]) -> bool:
    if len(path) < 2 or path[-1].alpha > _EARLY_ALPHA:
        return False
    before = _likeliest(path[:-1]).evidence
    return path[-1].evidence < before + _LEAST_GAIN * abs(before)


def _likeliest(path: list[Dense]) -> Dense:
    return max(path, key=lambda dense: dense.evidence)
