"""Statements of the printed paper that a run can put to the test; docs/differences.md has all."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from onebit.paper.claims.evidence import Claim, Evidence, Untested, percent
from onebit.paper.claims.results import Finding, bound
from onebit.paper.experiments import MIXTURES


def printed_ridge_margin(
    lam: float, *, d: int, n: int, k: int, r: float, c: float, sigma: float
) -> float:
    """The argument of Q_k in Theorem E.1, letter for letter."""
    spread, own = 2 * c - k * c**2 / (k - 1), 1 + k * sigma**2 / n
    s_less_t = np.sqrt(k * spread / (k - 1))
    tilde = lam * k / n + sigma**2 * k
    others = ((k - 2) * r + own) * d + tilde
    delta = others * (d * own + tilde) - (k - 1) * (r * d) ** 2
    gamma = ((d * own + tilde) * c / (k - 1) - r * d * (1 - c)) / delta
    zeta = (-c * r * d + (1 - c) * others) / delta
    alpha_less_beta = s_less_t * np.sqrt(n * k) / (n * tilde + sigma**2 * d * k)
    squared_norm = 2 * d * ((zeta - gamma) ** 2 * (own - r) + (alpha_less_beta * sigma) ** 2)
    return float(d * (zeta - gamma) * (1 - r) / squared_norm)


def _close(ours: float, printed: float) -> bool:
    return abs(ours - printed) <= 0.05


def _error_of_zero_weights(evidence: Evidence) -> Finding:
    error = evidence.at(1500, "gmm_750", "l1")
    return f"W = 0 errs {percent(error)} of the time, which is (k−1)/k", _close(error, 1 / 5)


def _ridge_denominator(evidence: Evidence) -> Finding:
    printed = printed_ridge_margin(1e4, **vars(MIXTURES["gmm_750"]))
    ours, corrected = (
        evidence.at(1e4, "gmm_750", "l2", "margin", s) for s in ("simulation", "paper_theory")
    )
    return (
        f"at λ = 10000 the printed margin is {printed:.1f}, the simulated one {ours:.2f}, "
        f"and with the square root {corrected:.2f}",
        _close(printed / ours, 1),
    )


def _margin_sign(evidence: Evidence) -> Finding:
    ours, corrected = (
        evidence.at(50, "gmm_750", "l1", "margin", s) for s in ("simulation", "paper_theory")
    )
    found = f"at λ = 50 the printed margin is {-corrected:.2f} and the simulated one {ours:.2f}"
    return found, _close(-corrected / ours, 1)


def _bound_attained(evidence: Evidence) -> Finding:
    margin, stderr = evidence.wide("gmm_750", "l2", "margin").iloc[-1]
    limit = bound("gmm_750")
    return f"ridge reaches {margin:.2f} of {limit:.2f} at n = 500", margin >= limit - 2 * stderr


def _zeta_is_a_count(evidence: Evidence) -> Finding:
    count = 750 * evidence.at(1e4, "gmm_750", "linf", "boundary_share") / 2
    return f"{count:.0f} weights at each end at λ = 10000: R/2 is a share", count <= 1


def _corruption_limit(evidence: Evidence) -> Finding:
    error = evidence.at(1e4, "gmm_750", "l2")
    return f"the paper's own c = 0.3 is above 1/4, and ridge errs {percent(error)}", error > 0.01


def _figure_7_caption(evidence: Evidence) -> Finding:
    noisy, clean = (
        evidence.at(300, name, "linf", "boundary_share", "paper_theory")
        for name in ("gmm_1200", "gmm_1200_clean")
    )
    plotted = evidence.plotted(300, "gmm_1200", "linf", "boundary_share")
    return (
        f"the share at λ = 300 is plotted at {percent(plotted)}; it is {percent(noisy)} for "
        f"c = 0.2 and {percent(clean)} for c = 0",
        _close(clean, plotted),
    )


def _boundary_is_measured(evidence: Evidence) -> Finding:
    ours, predicted = (
        evidence.at(1000, "gmm_750", "linf", "boundary_share", s)
        for s in ("simulation", "paper_theory")
    )
    plotted = evidence.plotted(1000, "gmm_750", "linf", "boundary_share")
    return (
        f"at λ = 1000: plotted {percent(plotted)}, predicted {percent(predicted)}, "
        f"measured {percent(ours)}",
        _close(ours, plotted),
    )


def _linf_never_fails(evidence: Evidence) -> Finding:
    errors = evidence.series("gmm_750", "linf")["value"]
    if errors.index[-1] < 1.5e5:
        raise Untested("λ up to 150000 for linf")
    return (
        f"the error returns to {percent(errors.iloc[-1])} by λ = {errors.index[-1]:g}, as W = 0",
        _close(errors.iloc[-1], errors.min()),
    )


def _plotted_point(evidence: Evidence, lam: float, name: str, quantity: str) -> Finding:
    ours, plotted = (
        evidence.at(lam, name, "l1", quantity),
        evidence.plotted(lam, name, "l1", quantity),
    )
    share = evidence.at(lam, name, "l1", "nonzero_share")
    return (
        f"at λ = {lam:g}: plotted {percent(plotted)}, ours {percent(ours)}, "
        f"with {percent(share)} of the weights non-zero",
        _close(ours, plotted),
    )


def claims(evidence: Evidence) -> Iterator[Claim]:
    def erratum(
        judge: Callable[[Evidence], Finding],
        claim: str,
        where: str,
        stated: str,
        criterion: str = "Within five points.",
    ) -> Claim:
        return Claim(claim, where, stated, criterion, partial(judge, evidence))

    ratio = "Within 5% of the simulated margin."
    yield erratum(
        _error_of_zero_weights, "Q_k is the chance that all rivals win", "Eq. 10", "Q_k(0) = 1/k"
    )
    claim = "Ridge's margin divides by the squared norm"
    yield erratum(_ridge_denominator, claim, "Theorem 4.3", "‖w − w′‖²", ratio)
    claim = "The margin carries γ₂ − γ₁"
    yield erratum(_margin_sign, claim, "Theorems 4.4, 4.6", "negative", ratio)
    claim, criterion = "Ridge attains the bound at finite n", "Within two standard errors."
    yield erratum(_bound_attained, claim, "Appendix E", "claimed only as n → ∞", criterion)
    claim = "ζ = ⌈R/2⌉ weights lie at each end"
    yield erratum(_zeta_is_a_count, claim, "Theorem 4.6", "1 weight", "At most one.")
    claim, criterion = "Corruption must be below 1/(k−1)", "Beyond it the error is above 1%."
    yield erratum(_corruption_limit, claim, "Section 3.1", "c < 0.25", criterion)
    yield erratum(_figure_7_caption, "The top of Figure 7 is at c = 0", "Figure 7", "c = 0")
    claim = "The boundary curves are measurements"
    yield erratum(_boundary_is_measured, claim, "Figures 3, 7", "measured")
    yield erratum(_linf_never_fails, "linf loses nothing as λ grows", "Section 5.3", "no drop")
    judge = partial(_plotted_point, lam=0.1, name="gmm_750", quantity="error_sparsified")
    claim = "The sparsified curves at λ ≤ 10 follow the stated recipe"
    yield erratum(judge, claim, "Figures 2, 6", "near chance")
    judge = partial(_plotted_point, lam=1000, name="gmm_600", quantity="error")
    yield erratum(judge, "l1 beats chance at λ = 1000", "Figure 6", "below 80%")
