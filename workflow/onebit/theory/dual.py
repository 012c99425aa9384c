"""The finite-size problem of one draw, solved through its dual of k unknowns a class.

min over w of ρ‖w‖² − 2gᵀw + m‖M̃w − p‖² + λf(w) is solved by w = η(g + M̃ᵀa)/ρ, where a minimises
‖a‖²/2m − pᵀa + ‖η‖²/2ρ. That is strongly convex and piecewise quadratic, so a damped Newton
method ends exactly once it finds the right piece. Many problems, one a row, share M̃.
"""

from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.errors import NumericalError
from onebit.theory.prox import Prox, Response

_TOLERANCE = 1e-9
_STEPS = 2000
_MOST_PRODUCTS = 2**22
_REMEDY = "it needs a sigma of about 0.001 or more"


class Problems(NamedTuple):
    """g (rows, d), p (rows, k), and λ and ρ (rows, 1)."""

    g: Floats
    p: Floats
    lambdas: Floats
    rho: Floats


class Dual:
    """The problems of one penalty that share the class averages M̃ (k, d)."""

    def __init__(self, averages: Floats, m: float, prox: type[Prox]) -> None:
        self.averages, self.m, self.prox = averages, m, prox
        k, d = averages.shape
        # With few classes, all the Hessians are one matrix product with this table.
        small = d * k * k <= _MOST_PRODUCTS
        self.products = (averages[:, None] * averages).reshape(k * k, d).T if small else None

    def solve(self, problems: Problems, start: Floats) -> Floats:
        """The minimisers w (rows, d), from the guess `start` (rows, k) of a."""
        weights = np.empty_like(problems.g)
        rows = np.arange(len(start))
        # Each row tries a + length·step; at a, its objective is `value` and falls at `descent`.
        a, step = start.copy(), np.zeros_like(start)
        length, value, descent = np.ones((3, len(a)))
        for _ in range(_STEPS):
            trial = a + length[:, None] * step
            eta, new_value, gradient, newton = self._evaluate(problems, trial)
            done = np.abs(newton).max(axis=1) <= _TOLERANCE * np.abs(trial).max(axis=1)
            weights[rows[done]] = eta[done] / problems.rho[done]
            if done.all():
                return weights
            rise = np.vecdot(gradient, step)
            # The slope still shows progress once the values differ only by round-off.
            accept = (rise <= 0) | (new_value < value - 1e-4 * length * descent)
            secant = np.clip(descent / (descent + np.abs(rise)), 0.1, 0.9)
            length = np.where(accept, 1.0, length * secant)
            a[accept], step[accept] = trial[accept], newton[accept]
            value[accept], descent[accept] = new_value[accept], -np.vecdot(gradient, newton)[accept]
            if done.any():
                rows, a, step, length, value, descent = (
                    part[~done] for part in (rows, a, step, length, value, descent)
                )
                problems = Problems(*(part[~done] for part in problems))
        raise NumericalError(
            f"the finite-size model did not converge at λ = {problems.lambdas[0, 0]:g}; {_REMEDY}"
        )

    def _evaluate(self, problems: Problems, a: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """η, the dual objective, its gradient and the Newton step at a."""
        g, p, lambdas, rho = problems
        response = self.prox.respond(a @ self.averages + g, lambdas, rho)
        eta = response.value
        value = np.vecdot(a, a / (2 * self.m) - p) + np.vecdot(eta, eta) / (2 * rho[:, 0])
        gradient = a / self.m - p + eta @ self.averages.T / rho
        try:
            newton = np.linalg.solve(self._hessian(response, rho), -gradient[..., None])
        except np.linalg.LinAlgError as error:
            raise NumericalError(f"the finite-size model is singular; {_REMEDY}") from error
        return eta, value, gradient, np.asarray(newton[..., 0], dtype=float)

    def _hessian(self, response: Response, rho: Floats) -> Floats:
        k = len(self.averages)
        if self.products is not None:
            curvature = (response.slope @ self.products).reshape(-1, k, k)
        else:
            curvature = np.empty((len(rho), k, k))
            for row, slope in enumerate(response.slope):
                scaled = self.averages.T[slope > 0] * np.sqrt(slope[slope > 0])[:, None]
                curvature[row] = scaled.T @ scaled
        if response.coupling is not None:
            along = response.coupling @ self.averages.T
            curvature += along[:, :, None] * along[:, None, :]
        return curvature / rho[..., None] + np.eye(k) / self.m
