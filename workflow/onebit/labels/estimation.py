"""Which noise the labels have, judged by logits from models that have not seen them.

There are three answers, each with more parameters than the last: no noise, uniform noise, and a
transition matrix T that depends on the class.
"""

from dataclasses import dataclass, replace

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.labels.calibration import Calibration, Fit, first_guess, maximise
from onebit.labels.transition import left_out_columns, posterior_counts, surer_counts

_LEAST_NOISE = 1e-6
_MOST_NOISE = 0.95  # of its largest value, (k−1)/k
_ALTERNATIONS = 4  # between fitting the temperature and fitting T
_UPDATES_OF_T = 3  # in each of them


@dataclass(frozen=True)
class Evidence:
    """`logits` (sets, n, k) leave out the classes' `sizes`, and `weights` are the rows'.

    Each method returns a `Fit`. Their objectives are in nats, and can be compared.
    """

    logits: Floats
    sizes: Floats
    labels: Labels
    weights: Floats
    fit_biases: bool = True

    def without_noise(self) -> Fit:
        sharp = self._guess()
        softer = Calibration(sharp.parameters / 2, sharp.counts)
        return self.with_known_noise(with_share(softer, sharp.counts, 0))

    def with_known_noise(self, start: Calibration) -> Fit:
        """Only the temperatures and the biases are fitted."""
        return self._maximise(start, fit_noise=False)

    def with_uniform_noise(self, start: Calibration | None = None) -> Fit:
        return self._maximise(start or self._guess(), fit_noise=True)

    def with_noise_by_class(self, uniform: Fit) -> Fit:
        """EM, from the labels of the surest rows.

        T has k² entries, which could explain any labels. So each row meets a T that was estimated
        from the other rows, in the updates and in the objective.
        """
        # The surer rows are half of all.
        counts = 2 * surer_counts(uniform.probabilities, self.labels) * self.weights.mean()
        fit = uniform
        for _ in range(_ALTERNATIONS):
            start = with_share(fit.calibration, counts, _wrong_share(counts))
            fit = self.with_known_noise(start)
            counts, likelihoods = self._update_counts(fit)
        optimism = float(self.weights @ np.log(fit.likelihoods / likelihoods))
        return replace(fit, objective=fit.objective - optimism)

    def _update_counts(self, fit: Fit) -> tuple[Floats, Floats]:
        """The rows of each class with each label, and each label's likelihood by the other rows."""
        posterior = fit.posterior
        for _ in range(_UPDATES_OF_T):
            own = posterior * self.weights[:, None].astype(posterior.dtype)
            counts = posterior_counts(own, self.labels)
            columns = left_out_columns(counts, _wrong_share(counts), own, self.labels)
            joint = fit.probabilities * columns
            likelihoods = joint.sum(axis=1)
            posterior = joint / likelihoods[:, None]
        return counts, likelihoods

    def _guess(self) -> Calibration:
        k = len(self.sizes)
        return Calibration(first_guess(k, len(self.logits)), np.zeros((k, k)))

    def _maximise(self, start: Calibration, fit_noise: bool) -> Fit:
        return maximise(
            self.logits,
            self.sizes,
            self.labels,
            start,
            weights=self.weights,
            fit_noise=fit_noise,
            fit_biases=self.fit_biases,
        )


def with_share(calibration: Calibration, counts: Floats, c: float) -> Calibration:
    """Its T is from these counts, shrunk towards a share c of uniform flips."""
    k = len(counts)
    noise = min(max(c * k / (k - 1), _LEAST_NOISE), _MOST_NOISE)
    return calibration.with_noise(counts, float(np.log(noise / (1 - noise))))


def _wrong_share(counts: Floats) -> float:
    total = counts.sum()
    return float(1 - np.trace(counts) / total) if total else 0.0
