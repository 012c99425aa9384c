"""How simulation approaches the theorems as n grows. The claims and the figure both use this.

Errors are tiny here, so they are compared as the margins that they stand for, by Q_k⁻¹. The
theorems speak of a typical trial, and so does the mean of each trial's Q_k⁻¹. Q_k⁻¹ of the mean
error is lower, since the worst trial decides it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from onebit.metrics import q_k
from onebit.paper.evidence import PENALTIES, Evidence, Key, Series, Untested
from onebit.paper.experiments import MIXTURES
from onebit.paper.intervals import Estimates, joined
from onebit.theory.limit import margin_bound

TYPICAL = "typical_margin"
_STRONGEST = 3  # so many of ridge's largest λ stand for λ → ∞
_STRONG = 1e6
_QUANTILES = ndtri((np.arange(50) + 0.5) / 50)


def errors(evidence: Evidence, experiment: str, penalty: str) -> Series:
    """A few trials may all miss the rare large error that would decide their mean.

    Their margins are far less skewed. So the standard error is at least what normal margins, with
    the mean and spread of theirs, would give.
    """
    simulated = evidence.series(experiment, penalty)
    typical = evidence.series(experiment, penalty, TYPICAL)
    if np.isinf(typical.stderr).any():
        return simulated
    root_of_trials = np.sqrt(evidence.used[Key(experiment, penalty, TYPICAL)])
    possible = typical.value + _QUANTILES[:, None] * typical.stderr * root_of_trials
    spread = q_k(possible.clip(0), MIXTURES[experiment].k).std(axis=0)
    return replace(simulated, stderr=np.maximum(simulated.stderr, spread / root_of_trials))


def margins(evidence: Evidence, experiment: str, penalty: str, quantity: str) -> Series:
    """The `TYPICAL` margins, or those of the mean "error"."""
    typical = evidence.series(experiment, penalty, TYPICAL)
    if quantity == TYPICAL:
        return typical
    mean = evidence.series(experiment, penalty)
    of_mean = mean.margins(MIXTURES[experiment].k)
    # A mean that one trial decides has a standard error as large as itself. Its margin is then
    # as uncertain as that of a single trial.
    dominance = np.minimum(mean.stderr, mean.value) / np.maximum(mean.value, 1e-300)
    of_one_trial = typical.stderr * np.sqrt(evidence.used[Key(experiment, penalty, TYPICAL)])
    stderr = np.maximum(of_mean.stderr, dominance * of_one_trial)
    return Series(of_mean.value, stderr, mean.lambdas)


def strongest(ridge: Series) -> Series:
    if len(ridge) < _STRONGEST + 2 or ridge.lambdas[-_STRONGEST] < _STRONG:
        raise Untested(f"{_STRONGEST} values of λ from {_STRONG:g} on, and two smaller, for ridge")
    return ridge.at(ridge.lambdas[-_STRONGEST:])


def rivals(evidence: Evidence, experiment: str, quantity: str) -> Estimates:
    """Of the other penalties, at every λ."""
    return joined(evidence.series(experiment, penalty, quantity) for penalty in PENALTIES[1:])


def bound(experiment: str) -> float:
    """Appendix E: the margin that no penalty can exceed."""
    data = MIXTURES[experiment]
    return margin_bound(d=data.d, n=data.n, k=data.k, r=data.r, sigma=data.common_sigma)


def margin_ratios(evidence: Evidence, experiment: str, penalty: str, quantity: str) -> Estimates:
    """The `margins` over the predicted ones, at each large λ."""
    predicted = evidence.at_large_lambdas(experiment, penalty, source="paper_theory")
    simulated = margins(evidence, experiment, penalty, quantity).at(predicted.lambdas)
    return simulated / predicted.margins(MIXTURES[experiment].k)


def distance(evidence: Evidence, experiment: str, penalty: str) -> Estimates:
    """Between the simulated error and the predicted one, on average over the large λ."""
    predicted = evidence.at_large_lambdas(experiment, penalty, source="paper_theory")
    return abs(errors(evidence, experiment, penalty).at(predicted.lambdas) - predicted).mean()
