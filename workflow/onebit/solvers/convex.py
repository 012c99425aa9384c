"""The paper's method: one convex program for each λ and class, through CVXPY."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from onebit.common.arrays import Floats
from onebit.solvers import newton
from onebit.solvers.method import Method
from onebit.solvers.penalties import Penalty
from onebit.solvers.problem import Problem, Strategy
from onebit.solvers.reduction import reduce_rows

# (penalty, X, y, λ) -> w, or None if the back end gave up
Program = Callable[[Penalty, Floats, Floats, float], Floats | None]

_CLARABEL = {"solver": cp.CLARABEL, "max_threads": 1}
_CLARABEL_FAST = _CLARABEL | {
    "direct_solve_method": "faer",
    "iterative_refinement_enable": False,
    "equilibrate_enable": False,
}
_CLARABEL_TIGHT = _CLARABEL | dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-13)
_OSQP = {"solver": cp.OSQP, "eps_abs": 3e-5, "eps_rel": 3e-5, "max_iter": 500, "polishing": False}
_FIRST_ORDER_FROM = 2e-3  # times λ_max; further down, OSQP's solutions are too rough to polish
_BELOW_LAMBDA_MAX = 1 - 1e-13  # allows for round-off in a λ_max that the caller worked out
_PIQP = {"solver": cp.PIQP}
_PIQP_DENSE = _PIQP | {"backend": "dense", "preconditioner_iter": 0}
_PIQP_TIGHT = _PIQP | dict.fromkeys(
    ["eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"], 1e-13
)


def methods(penalty: Penalty) -> list[Method]:
    """The fastest programs first, then the paper's own at tight tolerances on two back ends."""
    programs: list[Program] = [
        _interior_point,
        partial(_primal, options=_CLARABEL_TIGHT),
        partial(_primal, options=_PIQP_TIGHT),
        partial(_primal, options=_CLARABEL_TIGHT, unit_columns=True),
    ]
    if penalty.suits_first_order:
        programs.insert(0, _FirstOrder())
    return [partial(_solve_each, program, penalty) for program in programs]


def _solve_each(
    program: Program, penalty: Penalty, X: Floats, Y: Floats, lambdas: Floats, threads: int
) -> Floats:
    """One at a time, since CVXPY is not thread-safe. Failures are NaN, which nothing certifies."""
    W = np.zeros((len(lambdas), X.shape[1], Y.shape[1]))
    needed = lambdas[:, None] < penalty.lambda_max(X.T @ Y) * _BELOW_LAMBDA_MAX
    needed &= Y.any(axis=0) & X.any()
    used = X.any(axis=0)
    R, targets = reduce_rows(X, Y)
    R = R[:, used]
    for at, label in np.argwhere(needed):
        y = targets[:, label]
        lam = lambdas[at]
        if not y.any():
            continue
        w = program(penalty, R, y, lam)
        W[at, used, label] = np.nan if w is None else penalty.polish(R, y, w, lam)
    return W


def strategies() -> list[Strategy]:
    """For any loss but squares: one program, at ever more careful settings."""
    return [
        partial(_solve_any_loss, options=_CLARABEL | {"direct_solve_method": "faer"}),
        partial(_solve_any_loss, options=_CLARABEL_TIGHT),
        partial(_solve_any_loss, options=_CLARABEL_TIGHT, unit_columns=True),
    ]


def _solve_any_loss(
    problem: Problem,
    lambdas: Floats,
    threads: int,
    options: dict[str, Any],
    unit_columns: bool = False,
) -> Floats:
    """Σᵢ ℓ(xᵢᵀw + offset, yᵢ) + λ f(w), for each λ and class. Failures are NaN."""
    W = np.zeros((len(lambdas), problem.X.shape[1], problem.Y.shape[1]))
    used = problem.X.any(axis=0)
    if not used.any():
        return W
    X = problem.X[:, used]
    # Scores are near 1 whatever n is, so the program is posed with the entries of X near 1.
    unit = np.sqrt(len(X)) / (np.linalg.norm(X, axis=0) if unit_columns else _column_norm(X))
    for at, label in np.argwhere(lambdas[:, None] < problem.lambda_max() * _BELOW_LAMBDA_MAX):
        y = problem.Y[:, label]
        offset = problem.offset[label]
        v = cp.Variable(X.shape[1])
        # With a variable of their own for the scores, X appears only once in the cone program.
        scores = cp.Variable(len(X))
        fit = problem.loss.expression(cp, scores, y)
        total = fit + _scaled_penalty(problem.penalty, v, unit, lambdas[at])
        if _minimise(total, [scores == (X * unit) @ v + offset], options):
            objective = newton.Objective(X, y, offset, problem.loss, problem.penalty, lambdas[at])
            W[at, used, label] = newton.polish(objective, unit * v.value)
        else:
            W[at, used, label] = np.nan
    return W


class _FirstOrder:
    """‖Xw − y‖² + λ f(w) by OSQP, which needs polishing, but factors X once for all y and λ."""

    X: Floats | None = None

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        if lam < _FIRST_ORDER_FROM * penalty.lambda_max((y @ X)[:, None])[0]:
            return None
        y_norm = np.linalg.norm(y)
        x_norm = _column_norm(X)
        if X is not self.X:
            self.X = X
            self.v = cp.Variable(X.shape[1])
            self.y = cp.Parameter(len(y))
            self.weight = cp.Parameter(nonneg=True)
            loss = cp.sum_squares(X / x_norm @ self.v - self.y)
            self.problem = cp.Problem(
                cp.Minimize(loss + self.weight * penalty.expression(cp, self.v))
            )
        self.y.value = y / y_norm
        self.weight.value = lam / y_norm**2 * (y_norm / x_norm) ** penalty.degree
        return y_norm / x_norm * self.v.value if _solved(self.problem, _OSQP) else None


def _interior_point(penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
    """The program with the fewest unknowns that the penalty allows."""
    n, d = X.shape
    if penalty.dual_is_box:
        return _dual(X, y, lam)
    if penalty.dual_is_quadratic and d > n:
        return _kernel(X, y, lam)
    if d < 3 * n:
        return _gram(penalty, X, y, lam)
    return _primal(penalty, X, y, lam, _PIQP)


def _primal(
    penalty: Penalty,
    X: Floats,
    y: Floats,
    lam: float,
    options: dict[str, Any],
    unit_columns: bool = False,
) -> Floats | None:
    """‖Xw − y‖² + λ f(w)."""
    y_norm = np.linalg.norm(y)
    unit = y_norm / (np.linalg.norm(X, axis=0) if unit_columns else _column_norm(X))
    v = cp.Variable(X.shape[1])
    loss = cp.sum_squares((X * (unit / y_norm)) @ v - y / y_norm)
    solved = _minimise(loss + _scaled_penalty(penalty, v, unit, lam / y_norm**2), [], options)
    return unit * v.value if solved else None


def _gram(penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
    """wᵀXᵀXw − 2yᵀXw + λ f(w): one dense block, which a supernodal solver factors quickly."""
    y_norm = np.linalg.norm(y)
    unit = y_norm / _column_norm(X)
    A = X * (unit / y_norm)
    v = cp.Variable(X.shape[1])
    loss = cp.quad_form(v, cp.psd_wrap(A.T @ A)) - 2 * (y / y_norm @ A) @ v
    solved = _minimise(
        loss + _scaled_penalty(penalty, v, unit, lam / y_norm**2), [], _CLARABEL_FAST
    )
    return unit * v.value if solved else None


def _dual(X: Floats, y: Floats, lam: float) -> Floats | None:
    """Project y onto |Xᵀθ| ≤ λ/2, which has only n unknowns. The multipliers are w."""
    y_norm = np.linalg.norm(y)
    x_norm = _column_norm(X)
    theta = cp.Variable(len(y))
    limit = lam / (2 * y_norm * x_norm)
    upper = (X.T / x_norm) @ theta <= limit
    lower = (X.T / -x_norm) @ theta <= limit
    distance = cp.sum_squares(theta) / 2 - (y / y_norm) @ theta
    solved = _minimise(distance, [upper, lower], _PIQP_DENSE)
    return y_norm / x_norm * (upper.dual_value - lower.dual_value) if solved else None


def _kernel(X: Floats, y: Floats, lam: float) -> Floats | None:
    """θᵀ(XXᵀ + λI)θ − 2yᵀθ, the dual of ridge, which has only n unknowns. Then w = Xᵀθ."""
    K = X @ X.T + lam * np.eye(len(y))
    y_norm = np.linalg.norm(y)
    unit = K.diagonal().mean()
    theta = cp.Variable(len(y))
    objective = cp.quad_form(theta, cp.psd_wrap(K / unit)) - 2 * (y / y_norm) @ theta
    solved = _minimise(objective, [], _PIQP_DENSE)
    return y_norm / unit * (np.asarray(theta.value) @ X) if solved else None


def _column_norm(X: Floats) -> float:
    """Back ends have absolute tolerances, so programs are posed with y and the columns near 1."""
    return float(np.linalg.norm(X) / np.sqrt(X.shape[1]))


def _scaled_penalty(penalty: Penalty, v: Any, unit: Any, weight: float) -> Any:
    """weight · f(unit · v), with the scale outside f where f's degree allows."""
    if penalty.degree is None:
        return weight * penalty.expression(cp, cp.multiply(unit, v))
    typical = np.exp(np.mean(np.log(unit)))
    inner = cp.multiply(unit / typical, v) if np.ndim(unit) else v
    return weight * typical**penalty.degree * penalty.expression(cp, inner)


def _minimise(objective: Any, constraints: list[Any], options: dict[str, Any]) -> bool:
    return _solved(cp.Problem(cp.Minimize(objective), constraints), options)


def _solved(problem: cp.Problem, options: dict[str, Any]) -> bool:
    with warnings.catch_warnings():
        # The certificate judges accuracy, and far more strictly.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(**options)
        except cp.SolverError:
            return False
    return problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)
