"""Temperatures, biases and label noise, fitted by likelihood to held-out scores.

The model of the noise is that of `onebit.labels`. This module adapts scores to it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onebit.classifier.training.weights import Float32s, Stack
from onebit.common.arrays import Floats, Integers, Labels
from onebit.labels.calibration import Calibration, Fit
from onebit.labels.estimation import Evidence
from onebit.labels.transition import weighted_transition

# Larger sets of scores are sampled down to about this many, but to no fewer rows than this.
_SAMPLE_SCORES = 2**17
_LEAST_SAMPLE_ROWS = 3000
# Logits are given this deviation, so that one prior on the temperature suits every model.
_LOGIT_DEVIATION = 2.0
_LOG_SCALE_RANGE = (-1.0, 2.5)  # of a first guess
_ROWS_FOR_A_BIAS = 10  # in a class on average; fewer would only add noise to it
_CERTAIN_ROWS = 1e9  # counts so large leave a T as it is
_PRICE_OF_CLASSES = 2.0  # nats, by which noise that depends on the class must beat uniform noise


@dataclass(frozen=True)
class Calibrated:
    """The true classes' logits are the sum of each set of scores times its scale, plus `biases`.

    `evidence` is the log-likelihood of the labels in nats, less the cost of the parameters.
    """

    scales: Floats
    biases: Floats
    noise: Calibration
    wrong_share: float
    evidence: float

    @cached_property
    def transition(self) -> Floats:
        return self.noise.transition

    @property
    def is_by_class(self) -> bool:
        return bool(self.noise.counts.any())

    def logits(self, *scores: Float32s) -> Float32s:
        """Each set of scores is (k, rows)."""
        return self._combined(scores) + self.biases.astype(np.float32)[:, None]

    def stack(self, *stacks: Stack) -> Stack:
        """The models whose scores are those logits."""
        W = self._combined(tuple(stack.W for stack in stacks))
        b = self._combined(tuple(stack.b for stack in stacks))
        return Stack(W, b + self.biases.astype(np.float32))

    def _combined(self, arrays: tuple[Float32s, ...]) -> Float32s:
        terms = [scale * array for scale, array in zip(self.scales.tolist(), arrays, strict=True)]
        return sum(terms[1:], terms[0])


@dataclass(frozen=True)
class Calibrator:
    """For scores (k, rows) of rows with these labels and weights."""

    labels: Labels
    weights: Floats
    k: int
    intercept: bool = True
    fit_biases: bool = True

    def without_noise(self, *scores: Float32s) -> Calibrated:
        evidence, units = self._evidence(scores)
        return replace(self._calibrated(evidence.without_noise(), units), wrong_share=0.0)

    def with_uniform_noise(self, *scores: Float32s, start: Calibration | None = None) -> Calibrated:
        """A `start`, from similar scores, saves steps."""
        evidence, units = self._evidence(scores)
        return self._calibrated(evidence.with_uniform_noise(start), units)

    def with_any_noise(self, *scores: Float32s) -> Calibrated:
        """The noise is uniform, unless one that depends on the class earns its parameters."""
        evidence, units = self._evidence(scores)
        uniform = evidence.with_uniform_noise()
        by_class = evidence.with_noise_by_class(uniform)
        if by_class.objective > uniform.objective + _PRICE_OF_CLASSES:
            return self._calibrated(by_class, units)
        return self._calibrated(uniform, units)

    def with_noise_if_seen(self, *scores: Float32s, price: float) -> Calibrated:
        """The same, but with no noise unless it gains this many nats."""
        noisy = self.with_any_noise(*scores)
        clean = self.without_noise(*scores)
        return noisy if noisy.evidence > clean.evidence + price else clean

    def with_known_noise(self, noise: Calibration, *scores: Float32s) -> Calibrated:
        """The search starts from the scores as they are."""
        evidence, units = self._evidence(scores)
        log_scales = np.clip(-np.log(units * len(scores)), *_LOG_SCALE_RANGE)
        parameters = np.r_[log_scales, noise.parameters[noise.noise_at], np.zeros(self.k)]
        fit = evidence.with_known_noise(Calibration(parameters, noise.counts))
        return self._calibrated(fit, units)

    def with_label_weights(
        self, noise: Calibration, label_weights: Floats, scores: Float32s
    ) -> Calibrated:
        """As `with_known_noise`, but fitted where the weights put the boundaries.

        The logits are still for classes without weights.
        """
        transition, class_weights = weighted_transition(noise.transition, label_weights)
        shift = np.log(class_weights)
        weighted = replace(self, weights=self.weights * label_weights[self.labels])
        known = Calibration(noise.parameters, _CERTAIN_ROWS * transition)
        found = weighted.with_known_noise(known, scores + shift.astype(np.float32)[:, None])
        return replace(found, biases=found.biases + (found.scales - 1) * shift, noise=noise)

    @cached_property
    def _sample(self) -> Integers | slice:
        n = len(self.labels)
        count = max(_SAMPLE_SCORES // self.k, _LEAST_SAMPLE_ROWS)
        if n <= count:
            return slice(None)
        return np.sort(np.random.default_rng(0).permutation(n)[:count])

    @cached_property
    def _sample_weights(self) -> Floats:
        """They sum to Kish's effective number of rows, so that their unit adds no evidence."""
        weights = self.weights[self._sample]
        return weights * (weights.sum() / (weights @ weights))

    @property
    def evidence_of_guessing(self) -> float:
        """The log-likelihood of the labels by their shares alone."""
        sizes = np.bincount(self.labels[self._sample], self._sample_weights)
        sizes = sizes[sizes > 0]
        return float(sizes @ np.log(sizes / sizes.sum()))

    @property
    def log_sizes(self) -> Floats:
        """The biases that say nothing but how common each label is."""
        return np.log1p(self._sizes)

    @cached_property
    def _sizes(self) -> Floats:
        if not self.intercept:
            return np.zeros(self.k)
        return np.bincount(self.labels[self._sample], self._sample_weights, self.k).astype(float)

    def _evidence(self, scores: tuple[Float32s, ...]) -> tuple[Evidence, Floats]:
        """Also gives the factor that each set of scores was multiplied by.

        The classes' shares are taken out first, since a temperature must not sharpen them.
        """
        # In C order, since sums over a few classes are many times slower if those are contiguous.
        logits = np.array([each[:, self._sample] for each in scores], order="C")
        logits -= self.log_sizes.astype(np.float32)[:, None]
        logits -= logits.mean(axis=1, keepdims=True)
        deviations = np.array([np.sqrt(np.vdot(each, each) / each.size) for each in logits])
        units = _LOGIT_DEVIATION / len(scores) / deviations.clip(1e-3)
        logits *= units[:, None, None]
        labels = self.labels[self._sample]
        has_rows = len(labels) >= _ROWS_FOR_A_BIAS * self.k
        fit_biases = self.intercept and self.fit_biases and has_rows
        evidence = Evidence(logits.mT, self._sizes, labels, self._sample_weights, fit_biases)
        return evidence, units

    def _calibrated(self, fit: Fit, units: Floats) -> Calibrated:
        calibration = fit.calibration
        scales = calibration.scales * units
        biases = calibration.biases + (1 - scales.sum()) * self.log_sizes
        labels = self.labels[self._sample]
        right = fit.posterior[np.arange(len(labels)), labels]
        wrong_share = 1 - float(np.average(right, weights=self._sample_weights))
        return Calibrated(scales, biases, calibration, wrong_share, fit.objective)
