"""Class probabilities and a transition matrix, fitted to the likelihood of the given labels.

Fitting them to the posterior instead would be clustering, which splits a large class among the
small ones. The given labels forbid that: a class that claims rows must explain their labels.
"""

from dataclasses import dataclass

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.labels.ridge import columns_for
from onebit.labels.transition import gain_over_uniform, price_of, shrunk_transition, surer_counts

# The parameters' normal priors keep separable classes, clean labels and empty classes finite.
_SCALE_PRECISION = 0.5
_NOISE_PRECISION = 0.1
_BIAS_PRECISION = 1.0
_MODERATE_NOISE = -1.0
_SHARP_SCALE = 1.5
_LEAST_LOGIT = -60.0

_MOST_STEPS = 20
_MOST_HALVINGS = 8
_LEAST_GAIN = 0.1  # nats


@dataclass(frozen=True)
class Calibration:
    """The parameters, and the counts that T is estimated from: all zero for uniform noise.

    The parameters are the logarithm of an inverse temperature for each set of logits, then the
    log-odds of c as a share of (k−1)/k, and then a bias for each class.
    """

    parameters: Floats
    counts: Floats

    @property
    def noise_at(self) -> int:
        """The position of the log-odds, which is also the number of scales."""
        return len(self.parameters) - len(self.counts) - 1

    @property
    def scales(self) -> Floats:
        return np.exp(self.parameters[: self.noise_at])

    @property
    def biases(self) -> Floats:
        return self.parameters[self.noise_at + 1 :]

    @property
    def noise(self) -> float:
        """The share of uniformly flipped labels, over its largest value (k−1)/k."""
        return float(1 / (1 + np.exp(-self.parameters[self.noise_at])))

    @property
    def transition(self) -> Floats:
        k = len(self.counts)
        return shrunk_transition(self.counts, self.noise * (k - 1) / k)

    def with_noise(self, counts: Floats, log_odds: float) -> Calibration:
        parameters = self.parameters.copy()
        parameters[self.noise_at] = log_odds
        return Calibration(parameters, counts)

    def probabilities(self, logits: Floats, sizes: Floats) -> Floats:
        """P, from the features alone, for classes of about these sizes."""
        scales = self.scales.tolist()
        combined = scales[0] * logits[0]
        for scale, more in zip(scales[1:], logits[1:], strict=True):
            combined += scale * more
        combined += (self.biases + np.log(sizes + 1)).astype(logits.dtype)
        combined -= combined.max(axis=1, keepdims=True)
        odds = np.exp(combined.clip(_LEAST_LOGIT, 0, out=combined), out=combined)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


@dataclass(frozen=True)
class Fit:
    """A calibration, and what it gives on the rows that it was fitted to."""

    calibration: Calibration
    probabilities: Floats
    posterior: Floats
    likelihoods: Floats
    objective: float


def first_guess(k: int, scales: int = 2) -> Floats:
    """Sharp classes and many wrong labels.

    Soft classes and no wrong labels can be a local maximum too, from which no round would move.
    """
    parameters = np.zeros(scales + 1 + k)
    parameters[:scales] = _SHARP_SCALE
    return parameters


def posterior_of(
    probabilities: Floats, transition: Floats, labels: Labels
) -> tuple[Floats, Floats]:
    """R ∝ P·T[:, label], and each given label's likelihood."""
    joint = probabilities * columns_for(transition.astype(probabilities.dtype), labels)
    likelihoods = joint.sum(axis=1)
    return joint / likelihoods[:, None], likelihoods


def calibrate(logits: Floats, sizes: Floats, labels: Labels, guess: Floats) -> Fit:
    """Fit uniform noise, and then noise that depends on the class if that earns its parameters."""
    no_counts = np.zeros((len(sizes), len(sizes)))
    uniform = maximise(logits, sizes, labels, Calibration(guess, no_counts))
    counts = surer_counts(uniform.probabilities, labels)
    price = price_of(counts)
    if price == 0 or gain_over_uniform(counts) <= price:
        return uniform

    start = uniform.calibration.with_noise(counts, _MODERATE_NOISE)
    by_class = maximise(logits, sizes, labels, start)
    if by_class.objective - uniform.objective > price:
        return by_class
    return uniform


def maximise(
    logits: Floats,
    sizes: Floats,
    labels: Labels,
    start: Calibration,
    *,
    weights: Floats | None = None,
    fit_noise: bool = True,
    fit_biases: bool = True,
) -> Fit:
    """Newton's method, with the outer products of the rows' gradients as the curvature.

    `logits` is (sets, n, k), and `weights` are the rows'.
    """
    row_weights = np.ones(len(labels)) if weights is None else weights
    noise_at = start.noise_at
    # A parameter that is not fitted has no prior.
    precisions = np.full(len(start.parameters), _BIAS_PRECISION if fit_biases else 0.0)
    precisions[:noise_at] = _SCALE_PRECISION
    precisions[noise_at] = _NOISE_PRECISION if fit_noise else 0.0
    free = np.flatnonzero(precisions)

    def evaluate(parameters: Floats) -> Fit:
        calibration = Calibration(parameters, start.counts)
        probabilities = calibration.probabilities(logits, sizes)
        posterior, likelihoods = posterior_of(probabilities, calibration.transition, labels)
        objective = row_weights @ np.log(likelihoods) - precisions @ parameters**2 / 2
        return Fit(calibration, probabilities, posterior, likelihoods, objective)

    fit = evaluate(start.parameters)
    for _ in range(_MOST_STEPS):
        parameters = fit.calibration.parameters
        gradients = _row_gradients(fit, logits, labels)[free]
        weighted = gradients * row_weights
        gradient = weighted.sum(axis=1) - (precisions * parameters)[free]
        curvature = weighted @ gradients.T + np.diag(precisions[free])
        step = np.zeros(len(parameters))
        step[free] = np.linalg.solve(curvature, gradient)
        if gradient @ step[free] < _LEAST_GAIN:
            break
        step /= max(1.0, np.abs(step[: noise_at + 1]).max())
        for halvings in range(_MOST_HALVINGS):
            tried = evaluate(parameters + step / 2**halvings)
            if tried.objective > fit.objective:
                break
        gain = tried.objective - fit.objective
        if gain > 0:
            fit = tried
        if gain < _LEAST_GAIN:
            break
    return fit


def _row_gradients(fit: Fit, logits: Floats, labels: Labels) -> Floats:
    """(parameters, n): the gradient of each given label's log-likelihood."""
    calibration = fit.calibration
    k = len(calibration.counts)
    by_logit = fit.posterior - fit.probabilities
    by_scale = np.einsum("mij,ij->mi", logits, by_logit) * calibration.scales[:, None]
    # T is linear in c.
    slope = shrunk_transition(calibration.counts, 1) - shrunk_transition(calibration.counts, 0)
    by_c = np.einsum("ij,ij->i", fit.probabilities, columns_for(slope, labels)) / fit.likelihoods
    by_noise = by_c * (calibration.noise * (1 - calibration.noise) * (k - 1) / k)
    return np.vstack([by_scale, by_noise, by_logit.T])
