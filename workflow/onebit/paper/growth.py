"""How simulation approaches the theorems as n grows. The claims and the figure both use this."""

from onebit.paper.evidence import PENALTIES, Evidence, Series, Untested
from onebit.paper.experiments import MIXTURES
from onebit.paper.intervals import Estimates, joined
from onebit.theory.limit import margin_bound

STRONGEST = 3  # so many of ridge's largest λ stand for λ → ∞
_STRONG = 1e6


def as_margins(errors: Estimates, experiment: str) -> Estimates:
    return errors.margins(MIXTURES[experiment].k)


def strongest_ridge(evidence: Evidence, experiment: str) -> Series:
    errors = evidence.series(experiment, "l2")
    if len(errors) < STRONGEST + 2 or errors.lambdas[-STRONGEST] < _STRONG:
        raise Untested(f"{STRONGEST} values of λ from {_STRONG:g} on, and two smaller, for ridge")
    return errors.at(errors.lambdas[-STRONGEST:])


def rivals(evidence: Evidence, experiment: str) -> Estimates:
    """The errors of the other penalties, at every λ."""
    return joined(evidence.series(experiment, penalty) for penalty in PENALTIES[1:])


def bound(experiment: str) -> float:
    """Appendix E: the margin that no penalty can exceed."""
    data = MIXTURES[experiment]
    return margin_bound(d=data.d, n=data.n, k=data.k, r=data.r, sigma=data.common_sigma)


def simulated_and_predicted(
    evidence: Evidence, experiment: str, penalty: str
) -> tuple[Series, Series]:
    """The errors at each large λ."""
    large = evidence.large_lambdas(experiment, penalty)
    simulated = evidence.series(experiment, penalty)
    predicted = evidence.series(experiment, penalty, "error", "paper_theory")
    return simulated.at(large), predicted.at(large)


def margin_ratios(evidence: Evidence, experiment: str, penalty: str) -> Estimates:
    """Q_k⁻¹ of the simulated error over that of the predicted one, at each large λ."""
    simulated, predicted = simulated_and_predicted(evidence, experiment, penalty)
    return as_margins(simulated, experiment) / as_margins(predicted, experiment)


def distance(evidence: Evidence, experiment: str, penalty: str) -> Estimates:
    """Between the simulated error and the predicted one, on average over the large λ."""
    simulated, predicted = simulated_and_predicted(evidence, experiment, penalty)
    return abs(simulated - predicted).mean()
