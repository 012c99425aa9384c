"""The recovery itself: fit ridge to the posterior, and update the posterior from its scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.labels.calibration import Calibration, calibrate, first_guess, posterior_of
from onebit.labels.discriminants import Discriminants, discriminants
from onebit.labels.ridge import Ridge, columns_for, product

_MOST_ROUNDS = 8
_TALL = 2  # rows for each dimension of X
_SETTLED = 0.01  # of a row's probability, moved by one round on average
_DRIFT = 10.0  # nats of the given labels' log-likelihood, below the best round
# A few numbers are chosen in each round, and the first rows are enough for that.
_ROWS_FOR_CHOICES = 5000


class Choices(NamedTuple):
    """What one round chose: the position of ridge's λ, and the calibration."""

    at: int
    calibration: Calibration


class Rounds:
    """The posterior of the true classes, which starts as the given labels."""

    def __init__(self, ridge: Ridge, labels: Labels, k: int) -> None:
        self.ridge = ridge
        self.labels = labels
        self.posterior: Floats = columns_for(np.eye(k), labels)
        self.history: list[Choices] = []
        # How the other rows' posteriors moved in the last round, for each row's target.
        self._responses = np.zeros_like(self.posterior)
        self._residuals = np.zeros_like(self.posterior)

    @property
    def transition(self) -> Floats:
        return self.history[-1].calibration.transition

    def discriminate(self, at: int) -> Discriminants:
        """Score each row by the others, and take out what they learnt from it in the last round."""
        scores = self.ridge.left_out_scores(self.posterior, at)
        self._residuals = self.posterior - self.posterior.mean(axis=0) - scores
        if self.history:
            # This is the Onsager term of message passing. Without it, wrong labels confirm
            # themselves.
            scores -= self.ridge.echoes(self.history[-1].at, at)[:, None] * self._responses
        return discriminants(scores, self.posterior, self.ridge.echoes(at, at).mean())

    def update(self, found: Discriminants, choices: Choices) -> None:
        """Combine what the features say with the given labels."""
        calibration = choices.calibration
        probabilities = calibration.probabilities(found.logits, self.posterior.sum(axis=0))
        R, _ = posterior_of(probabilities, calibration.transition, self.labels)
        slopes = np.tensordot(calibration.scales, found.slopes, axes=1)
        mean_jacobian = (np.diag(R.sum(axis=0)) - R.T @ R) / len(R)
        self._responses = product(self._residuals, slopes @ mean_jacobian)
        self.posterior = R
        self.history.append(choices)


def run_rounds(ridge: Ridge, labels: Labels, k: int) -> Rounds:
    """Repeat until the posterior settles, or drifts from the labels. Rows are in random order."""
    rounds = Rounds(ridge, labels, k)
    sample = labels[:_ROWS_FOR_CHOICES]
    guess = first_guess(k)
    is_tall = len(labels) > _TALL * len(ridge.eigenvalues)
    best = -np.inf
    for number in range(_MOST_ROUNDS):
        before = rounds.posterior
        # Cleaner targets call for a smaller λ. With few rows, echoes would favour it unfairly.
        if number == 0 or (number == 1 and is_tall):
            at = ridge.best_lambda(before, np.eye(k)[sample])
        found = rounds.discriminate(at)
        logits = found.logits[:, : len(sample)]
        fit = calibrate(logits, before.sum(axis=0), sample, guess)
        if fit.objective < best - _DRIFT:
            break
        best = max(best, fit.objective)
        guess = fit.calibration.parameters
        rounds.update(found, Choices(at, fit.calibration))
        if np.abs(rounds.posterior - before).sum() / 2 < _SETTLED * len(labels):
            break
    return rounds


def replay_rounds(ridge: Ridge, labels: Labels, k: int, history: Sequence[Choices]) -> Rounds:
    """Run the rounds on other rows, with the choices that were made before."""
    rounds = Rounds(ridge, labels, k)
    for choices in history:
        rounds.update(rounds.discriminate(choices.at), choices)
    return rounds
