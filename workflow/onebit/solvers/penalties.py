"""All that differs between penalties f in loss + λ f(w), and their registry.

Arrays of weights or correlations are (..., d, k), and λ broadcasts against (..., k).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.common.registry import Registry
from onebit.errors import NumericalError
from onebit.solvers.losses import LOSSES
from onebit.solvers.method import Method, WeightedSolver

_ROUNDOFF = 16 * np.finfo(np.float64).eps
_WEIGHTS_AT_ONCE = 256


class Face(NamedTuple):
    """How a minimiser can move: by its `free` weights, and `along` one more direction.

    `curvature` is half the second derivative of f in a free weight.
    """

    free: NDArray[np.bool_]
    along: Floats | None = None
    curvature: float = 0.0


class Penalty(ABC):
    """A convex penalty. The abstract methods are enough to solve through CVXPY and certify."""

    name: str
    label: str = ""  # for figures; by default its name
    compressions: tuple[str, ...] = ()  # the names of those that its weights are meant for
    decades: int = 4  # how far below λ_max the useful range of λ goes
    has_path: bool = False
    has_theory: bool = False
    # Optional facts that let CVXPY be given a better program.
    degree: int | None = None  # p such that f(aw) = aᵖ f(w) for a > 0
    dual_is_box: bool = False  # the dual constraint is |Xᵀθ| ≤ λ/2, entry by entry
    dual_is_quadratic: bool = False  # f is ‖w‖², whose dual is a least-squares problem
    suits_first_order: bool = False  # it has a degree, and `polish` can finish a rough solution

    @abstractmethod
    def value(self, W: Floats) -> Floats:
        """f of each column."""

    @abstractmethod
    def lambda_max(self, XtY: Floats) -> Floats:
        """The λ from which each column's solution is zero; inf if there is none."""

    @abstractmethod
    def dual(self, XtE: Floats, lam: Floats) -> tuple[Floats | float, Floats | float]:
        """The s that makes θ = s·e dual feasible, and λ f*(2Xᵀθ/λ), f* being f's conjugate."""

    @abstractmethod
    def expression(self, cp: Any, w: Any) -> Any:
        """f of the CVXPY vector w, `cp` being the cvxpy module."""

    def roundoff(self, noise: Floats, lam: Floats, objective: Floats) -> Floats:
        """The relative gap that errors of size `noise` in Xᵀe cause, when f* is smooth."""
        return np.asarray(np.sum(noise**2, axis=-2) / (lam * objective))

    def polish(self, X: Floats, y: Floats, w: Floats, lam: float) -> Floats:
        """Give a back end's solution w (d,) the exact structure of the minimiser.

        By default, that is its exact zeros.
        """
        squares = np.einsum("nd,nd->d", X, X)
        return self._with_exact_zeros(w, X.T @ (y - X @ w), squares, lam)

    def _with_exact_zeros(self, w: Floats, c: Floats, squares: Floats, lam: float) -> Floats:
        """Zero each weight for which that, on its own, does not raise the objective.

        c is −½ the gradient of the quadratic loss, and `squares` is half its Hessian's diagonal.
        The test needs no threshold, so it holds in any units.
        """
        value = self.value(w[:, None])[0]
        without = np.empty(len(w))
        for start in range(0, len(w), _WEIGHTS_AT_ONCE):
            tried = np.arange(start, min(start + _WEIGHTS_AT_ONCE, len(w)))
            copies = np.tile(w[:, None], len(tried))
            copies[tried, tried - start] = 0.0
            without[tried] = self.value(copies)
        rise = 2 * c * w + squares * w**2 + lam * (without - value)
        return np.where(rise <= _ROUNDOFF * lam * abs(value), 0.0, w)

    def path_methods(self, gram: Floats | None = None) -> Sequence[Method]:
        """Ways to solve a whole grid, to be tried in this order; needed if `has_path`.

        `gram` is XᵀX, if that is known already.
        """
        return ()

    def weighted_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        """What solves the Newton steps of a loss other than squares, if `has_path`.

        Override it to start the first step from `start`, and each later one from the last.
        """
        return self.careful_solver(X, start)

    def careful_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        """A `weighted_solver` that solves each step afresh, by the last of `path_methods`."""
        method = self.path_methods()[-1]

        def solve(scales: Floats, b: Floats, lam: float) -> Floats:
            return method(scales[:, None] * X, b[:, None], np.array([lam]), 1)[0, :, 0]

        return solve

    def face(self, w: Floats) -> Face:
        """The face of f on which a minimiser w (d,) lies. Defining it gives the moment theory."""
        raise NotImplementedError

    @property
    def has_moment_theory(self) -> bool:
        return self.has_theory or type(self).face is not Penalty.face

    def minimise(self, H: Floats, h: Floats, lam: float, start: Floats) -> Floats:
        """The w (d,) of least wᵀHw − 2hᵀw + λf(w). `start` solves a problem like this one."""
        import cvxpy as cp

        if lam >= self.lambda_max(h[:, None]):
            return np.zeros(len(h))
        w = cp.Variable(len(h))
        loss = cp.quad_form(w, cp.psd_wrap(H)) - 2 * h @ w
        problem = cp.Problem(cp.Minimize(loss + lam * self.expression(cp, w)))
        problem.solve(cp.CLARABEL)
        if w.value is None:
            raise NumericalError(f"CVXPY found no minimiser for {self.name} at λ = {lam:g}.")
        found = np.asarray(w.value, dtype=np.float64)
        return self._with_exact_zeros(found, h - H @ found, H.diagonal(), lam)


class Ridge(Penalty):
    """‖w‖², the sum of the squared weights."""

    name = "l2"
    label = "ridge"
    degree = 2
    dual_is_quadratic = True
    has_path = has_theory = True

    def value(self, W: Floats) -> Floats:
        return np.asarray(np.einsum("...dk,...dk->...k", W, W))

    def lambda_max(self, XtY: Floats) -> Floats:
        return np.full(XtY.shape[-1], np.inf)

    def dual(self, XtE: Floats, lam: Floats) -> tuple[float, Floats]:
        return 1.0, self.value(XtE) / lam

    def expression(self, cp: Any, w: Any) -> Any:
        return cp.sum_squares(w)

    def polish(self, X: Floats, y: Floats, w: Floats, lam: float) -> Floats:
        from onebit.solvers.polish import polish_l2

        return polish_l2(X, y, w, lam)

    def path_methods(self, gram: Floats | None = None) -> Sequence[Method]:
        from onebit.solvers.ridge import by_gram, by_qr

        return partial(by_gram, known=gram), by_qr

    def weighted_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        from onebit.solvers.ridge import WeightedRidge

        return WeightedRidge(X, start)


class Norm(Penalty):
    """A norm: λ_max is twice the dual norm of Xᵀy, and f* is zero on the dual ball."""

    degree = 1
    dual_order: float

    @abstractmethod
    def dual_norm(self, XtE: Floats) -> Floats:
        """The certificate's own dual norm, so that an error in `lambda_max` could not hide."""

    def lambda_max(self, XtY: Floats) -> Floats:
        return np.asarray(2 * np.linalg.norm(XtY, self.dual_order, axis=-2))

    def dual(self, XtE: Floats, lam: Floats) -> tuple[Floats, float]:
        return lam / np.maximum(lam, 2 * self.dual_norm(XtE)), 0.0

    def roundoff(self, noise: Floats, lam: Floats, objective: Floats) -> Floats:
        return 2 * self.dual_norm(noise) / lam

    def _resume(self, homotopy: Any, H: Floats, h: Floats, lam: float, start: Floats) -> Floats:
        """`minimise` by homotopy: from `start` or, if that ends short of optimal, from zero."""
        for each in (start, np.zeros(len(h))):
            w = homotopy.resume(H, h, lam / 2, each)
            slope = 2 * (h - H @ w) / lam
            feasible = self.dual_norm(slope[:, None]) <= 1 + 1e-4
            if feasible and slope @ w >= (1 - 1e-4) * self.value(w[:, None]):
                return np.asarray(w)
        raise NumericalError(f"The homotopy found no minimiser for {self.name} at λ = {lam:g}.")


class Lasso(Norm):
    """‖w‖₁, which makes the weights sparse."""

    name = "l1"
    label = "ℓ₁"
    compressions = ("sparsified",)
    decades = 3
    has_path = has_theory = True
    dual_is_box = True
    dual_order = np.inf

    def value(self, W: Floats) -> Floats:
        return np.asarray(np.abs(W).sum(axis=-2))

    def dual_norm(self, XtE: Floats) -> Floats:
        return np.asarray(np.abs(XtE).max(axis=-2))

    def expression(self, cp: Any, w: Any) -> Any:
        return cp.norm1(w)

    def polish(self, X: Floats, y: Floats, w: Floats, lam: float) -> Floats:
        from onebit.solvers.polish import polish_l1

        return polish_l1(X, y, w, lam / 2)

    def path_methods(self, gram: Floats | None = None) -> Sequence[Method]:
        from onebit.solvers.homotopy import L1

        return L1(gram).methods(self.polish)

    def weighted_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        from onebit.solvers.homotopy import L1

        return L1().weighted_solver(X, start)

    def face(self, w: Floats) -> Face:
        return Face(w != 0)

    def minimise(self, H: Floats, h: Floats, lam: float, start: Floats) -> Floats:
        from onebit.solvers.homotopy import L1

        return self._resume(L1(), H, h, lam, start)


class MaxNorm(Norm):
    """‖w‖∞, which pushes the weights to two values."""

    name = "linf"
    label = "ℓ∞"
    compressions = ("one_bit",)
    has_path = has_theory = True
    suits_first_order = True
    dual_order = 1

    def value(self, W: Floats) -> Floats:
        return np.asarray(np.abs(W).max(axis=-2))

    def dual_norm(self, XtE: Floats) -> Floats:
        return np.asarray(np.abs(XtE).sum(axis=-2))

    def expression(self, cp: Any, w: Any) -> Any:
        return cp.norm_inf(w)

    def polish(self, X: Floats, y: Floats, w: Floats, lam: float) -> Floats:
        from onebit.solvers.polish import polish_linf

        return polish_linf(X, y, w, lam / 2)

    def path_methods(self, gram: Floats | None = None) -> Sequence[Method]:
        from onebit.solvers.homotopy import Linf

        return Linf(gram).methods(self.polish)

    def weighted_solver(self, X: Floats, start: Floats) -> WeightedSolver:
        from onebit.solvers.homotopy import Linf

        return Linf().weighted_solver(X, start)

    def face(self, w: Floats) -> Face:
        """The weights on the boundary can only move together."""
        free = np.abs(w) < np.abs(w).max()
        if not w.any():
            return Face(free)
        return Face(free, along=np.where(free, 0.0, np.sign(w)))

    def minimise(self, H: Floats, h: Floats, lam: float, start: Floats) -> Floats:
        from onebit.solvers.homotopy import Linf

        return self._resume(Linf(), H, h, lam, start)


PENALTIES: Registry[Penalty] = Registry(Penalty)


def solver_for(penalty: str, wanted: str, loss: str = "squares") -> str:
    """The solver that is wanted, or CVXPY for a penalty or a loss that has no path solver."""
    if PENALTIES[penalty].has_path and LOSSES[loss].has_path:
        return wanted
    return "cvxpy"
