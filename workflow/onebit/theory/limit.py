"""The limit of large d and n: the paper's prediction, and the one that holds at every λ.

The two differ only in whether the weights feed back on the noise of the training rows. Given the
free share F, everything on the diagonal is explicit, λ included. So there is one root in F, then
one in the correlation Ω of two classes' fields.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from onebit.common.arrays import Floats
from onebit.datasets.mixture import Mixture
from onebit.errors import NumericalError
from onebit.theory.prox import Prox
from onebit.theory.row_groups import RowGroups
from onebit.theory.symmetry import COMMON, CONTRAST, diagonal, mean_covariance

TOLERANCE = 1e-8
# Free shares down to e^−300, whose squares still fit a float; below that W counts as zero.
_WIDEST_ODDS = 300.0
_BISECTIONS = 54
_NEWTON_STEPS = 40


class State:
    """The fixed point at which F has the given log-odds, between 0 and its largest value.

    Arrays are (L,), or (2, L) for the eigenvalues of a matrix.
    """

    def __init__(
        self, mixture: Mixture, prox: type[Prox], odds: Floats, rows: RowGroups, *, feedback: bool
    ) -> None:
        d = mixture.d
        n = rows.counts.sum()
        variance = mixture.common_sigma**2
        self.mixture = mixture
        self.C = mean_covariance(mixture)
        most = min(d, n) if feedback else d  # weights of a class that can be free
        used = most * expit(odds)
        unused = most * expit(-odds)
        self.prox = prox(used / d, (d - most + unused) / d)
        # `left` is the share of each row's residual that remains once the free weights have bent
        # towards that row. Without feedback they do not bend.
        if feedback:
            b = rows.response(used, n - most + unused)
            left = 1 / (1 + rows.variances * b)
        else:
            b = used / (n * variance)
            left = np.ones((len(rows.counts), len(odds)))
        curvature = rows.counts * rows.variances * left
        self.rho = curvature.sum(axis=0)
        self.noise_rho = curvature[0]
        self.noise_left = left[0]
        # The field's covariance is Σ = source + gain·E[ηηᵀ], and slack = 1 − gain·F.
        gains = d * (curvature / self.rho) ** 2 / rows.counts if feedback else np.zeros_like(left)
        self.gain = gains.sum(axis=0)
        self._noise_gain = gains[0]
        self.slack = np.sum(curvature / self.rho * left, axis=0)
        average = mixture.m * self.C + variance
        self.A = np.sqrt(mixture.m * rows.between) / (1 + average * b)
        label_noise = variance * rows.within / (1 + variance * b) ** 2
        self.source = self.A**2 * average / mixture.m + label_noise
        damping = self.slack + self.gain * self.prox.shortfall()
        self.S = np.sqrt(diagonal(self.source, mixture.k) / damping)
        self.lambdas = self.prox.lambdas(self.S, self.rho, d)

    @cached_property
    def _correlated(self) -> NDArray[np.bool_]:
        """Whether Ω ≥ 0. η is odd, so a negative Ω is a positive one with a field negated."""
        return self.source[COMMON] >= self.source[CONTRAST]

    @cached_property
    def gap_and_residual(self) -> tuple[Floats, Floats]:
        """1 − |Ω|, from slack·gap + gain·(F·gap − spread) = the source's diagonal − |the rest|."""
        k = self.mixture.k
        mirrored = (2 * self.source[COMMON] + (k - 2) * self.source[CONTRAST]) / k
        wanted = np.where(self._correlated, self.source[CONTRAST], mirrored) / self.S**2
        gap = np.minimum(wanted / self.slack, 1)
        # On log scales the left side has a slope near 1 to 1.5, so Newton's method cannot stray.
        for _ in range(_NEWTON_STEPS):
            shortfall, slope = self.prox.spread_shortfall(gap) if self.gain.any() else (0.0, 0.0)
            left = self.slack * gap + self.gain * shortfall
            miss = np.log(left / wanted)
            pending = np.abs(miss) > 1e-12
            if not pending.any():
                break
            step = miss * left / (gap * (self.slack + self.gain * slope))
            gap = np.where(pending, np.minimum(gap * np.exp(-step), 1.5), gap)
        return gap, np.abs(miss)

    @cached_property
    def moments(self) -> Floats:
        """The eigenvalues of E[η(u)η(u)ᵀ] / S²."""
        k = self.mixture.k
        gap, _ = self.gap_and_residual
        square = self.prox.spread(np.ones_like(gap))
        spread = self.prox.spread(gap)
        contrast = np.where(self._correlated, spread, 2 * square - spread)
        return np.stack([np.maximum(k * square - (k - 1) * contrast, 0), contrast])

    @cached_property
    def feedback(self) -> Floats:
        """The covariance of the part of a field that the weights cause through the noise."""
        return self._noise_gain * self.S**2 * self.moments

    @cached_property
    def margin(self) -> Floats:
        """Eq. 9: (H₁₁ − H₁₂) / (σ√(2(K₁₁ − K₁₂)))."""
        mixture = self.mixture
        signal = (self.C * self.A)[CONTRAST] / (mixture.common_sigma * self.S)
        return signal * self.prox.free * np.sqrt(mixture.d / (2 * self.moments[CONTRAST]))


@dataclass(frozen=True)
class Limit:
    """The fixed point at each λ. Where `zero` is set W = 0, and the state is its limit F → 0."""

    state: State
    zero: NDArray[np.bool_]
    residual: Floats

    @property
    def margin(self) -> Floats:
        return np.where(self.zero, 0.0, self.state.margin)

    @property
    def share(self) -> Floats:
        return np.where(self.zero, self.state.prox.share_at_zero, self.state.prox.share)


def solve_limit(mixture: Mixture, prox: type[Prox], lambdas: Floats, *, feedback: bool) -> Limit:
    """Bisect on the odds of the free share, along which λ falls, and check both equations."""
    rows = RowGroups.few_classes(mixture)
    odds = np.full(len(lambdas), -_WIDEST_ODDS)
    zero = State(mixture, prox, odds, rows, feedback=feedback).lambdas <= lambdas
    for halving in range(_BISECTIONS):
        middle = odds + _WIDEST_ODDS / 2**halving
        too_few = State(mixture, prox, middle, rows, feedback=feedback).lambdas > lambdas
        odds = np.where(too_few & ~zero, middle, odds)
    state = State(mixture, prox, odds, rows, feedback=feedback)
    missed = np.where(zero, 0.0, np.abs(state.lambdas / lambdas - 1))
    residual = np.maximum(missed, state.gap_and_residual[1])
    failed = ~((residual < TOLERANCE) & np.isfinite(state.margin))
    if failed.any():
        raise NumericalError(
            f"the theory did not converge for {mixture} at λ = {lambdas[failed][0]:g}: "
            f"its relative residual is {residual[failed][0]:.2g}"
        )
    return Limit(state, zero, residual)


def margin_bound(*, d: int, n: int, k: int, r: float, sigma: float) -> float:
    """Compute the margin that no penalty can exceed: Theorem 4.1, with its missing 1/σ.

    Parameters
    ----------
    d, n, k, r, sigma
        The mixture's parameters, as for `draw_mixture`.

    Returns
    -------
    float
        The bound on the margin. `q_k` turns it into an error.

    Examples
    --------
    >>> from onebit.theory import margin_bound
    >>> round(margin_bound(d=750, n=500, k=5, r=0.8, sigma=1), 2)
    8.45
    """
    m = Mixture(d, n, k, r, 0.0, sigma).m
    return (1 - r) * math.sqrt(d / (2 * (1 - r + sigma**2 / m))) / sigma
