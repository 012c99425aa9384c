"""How simulation approaches the theorems as n grows. The claims and the figure both use this.

Errors are tiny here, so they are compared as the margins that they stand for, by Q_k⁻¹. The
theorems speak of a typical trial, and so does the mean of each trial's Q_k⁻¹. Q_k⁻¹ of the mean
error is lower, since the worst trial decides it.
"""

from onebit.paper.evidence import PENALTIES, Evidence, Series, Untested
from onebit.paper.experiments import MIXTURES
from onebit.paper.intervals import Estimates, joined
from onebit.theory.limit import margin_bound

TYPICAL = "typical_margin"
_STRONGEST = 3  # so many of ridge's largest λ stand for λ → ∞
_STRONG = 1e6


def as_margins(errors: Estimates, experiment: str) -> Estimates:
    return errors.margins(MIXTURES[experiment].k)


def strong_ridge(evidence: Evidence, experiment: str, quantity: str) -> Series:
    values = evidence.series(experiment, "l2", quantity)
    if len(values) < _STRONGEST + 2 or values.lambdas[-_STRONGEST] < _STRONG:
        raise Untested(f"{_STRONGEST} values of λ from {_STRONG:g} on, and two smaller, for ridge")
    return values.at(values.lambdas[-_STRONGEST:])


def rivals(evidence: Evidence, experiment: str, quantity: str) -> Estimates:
    """Of the other penalties, at every λ."""
    return joined(evidence.series(experiment, penalty, quantity) for penalty in PENALTIES[1:])


def bound(experiment: str) -> float:
    """Appendix E: the margin that no penalty can exceed."""
    data = MIXTURES[experiment]
    return margin_bound(d=data.d, n=data.n, k=data.k, r=data.r, sigma=data.common_sigma)


def at_large_lambdas(
    evidence: Evidence,
    experiment: str,
    penalty: str,
    quantity: str = "error",
    source: str = "simulation",
) -> Series:
    large = evidence.large_lambdas(experiment, penalty)
    return evidence.series(experiment, penalty, quantity, source).at(large)


def margin_ratios(evidence: Evidence, experiment: str, penalty: str, quantity: str) -> Estimates:
    """At each large λ, the `TYPICAL` margin or that of the mean "error", over the predicted one."""
    simulated: Estimates = at_large_lambdas(evidence, experiment, penalty, quantity)
    if quantity != TYPICAL:
        simulated = as_margins(simulated, experiment)
    predicted = at_large_lambdas(evidence, experiment, penalty, source="paper_theory")
    return simulated / as_margins(predicted, experiment)


def distance(evidence: Evidence, experiment: str, penalty: str) -> Estimates:
    """Between the simulated error and the predicted one, on average over the large λ."""
    simulated = at_large_lambdas(evidence, experiment, penalty)
    predicted = at_large_lambdas(evidence, experiment, penalty, source="paper_theory")
    return abs(simulated - predicted).mean()
