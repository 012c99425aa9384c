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
_OSQP = {
    "solver": cp.OSQP,
    "eps_abs": 3e-5,
    "eps_rel": 3e-5,
    "max_iter": 500,
    "check_termination": 10,
    "polishing": False,
}
_FIRST_ORDER_FROM = 2e-3  # times λ_max; further down, OSQP's solutions are too rough to polish
_BELOW_LAMBDA_MAX = 1 - 1e-13  # allows for round-off in a λ_max that the caller worked out
_NULL = 1e-12  # an eigenvalue of XᵀX this small beside the largest counts as zero
_PIQP = {"solver": cp.PIQP}
_PIQP_DENSE = _PIQP | {"backend": "dense", "preconditioner_iter": 0}
_PIQP_TIGHT = _PIQP | dict.fromkeys(
    ["eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"], 1e-13
)


def methods(penalty: Penalty) -> list[Method]:
    """The fastest programs first, then the paper's own at tight tolerances on two back ends."""
    programs: list[Program] = [
        _InteriorPoint(),
        partial(_primal, options=_CLARABEL_TIGHT),
        partial(_primal, options=_PIQP_TIGHT),
        partial(_primal, options=_CLARABEL_TIGHT, unit_columns=True),
    ]
    if penalty.dual_is_box:
        programs.insert(0, _Box())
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


class _Compiled:
    """Keeps its last program, so that CVXPY compiles it and the back end sets it up only once."""

    X: Floats | None = None
    problem: cp.Problem
    v: cp.Variable
    target: cp.Parameter


class _Parametric(_Compiled):
    """‖Xw − y‖² + λ f(w), with y and λ as parameters.

    Unless X is wide, the loss is wᵀXᵀXw − 2yᵀXw: one dense block, which is quicker to factor.
    """

    def __init__(self, options: dict[str, Any], gram_below: float) -> None:
        self.options = options
        self.gram_below = gram_below  # d/n

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        y_norm = np.linalg.norm(y)
        x_norm = _column_norm(X)
        unit = y_norm / x_norm
        by_gram = X.shape[1] < self.gram_below * len(X)
        # Without a degree, the unit stays inside f, and so each y needs a program of its own.
        if X is not self.X or penalty.degree is None:
            self.X = X
            self._compile(penalty, X / x_norm, unit, by_gram)
        self.target.value = y @ X / (y_norm * x_norm) if by_gram else y / y_norm
        self.weight.value = lam / y_norm**2 * unit ** (penalty.degree or 0)
        return unit * np.asarray(self.v.value) if _solved(self.problem, self.options) else None

    def _compile(self, penalty: Penalty, A: Floats, unit: float, by_gram: bool) -> None:
        n, d = A.shape
        self.v = cp.Variable(d)
        self.weight = cp.Parameter(nonneg=True)
        if by_gram:
            self.target = cp.Parameter(d)
            loss = cp.quad_form(self.v, cp.psd_wrap(A.T @ A)) - 2 * self.target @ self.v
        else:
            self.target = cp.Parameter(n)
            loss = cp.sum_squares(A @ self.v - self.target)
        inner = unit * self.v if penalty.degree is None else self.v
        self.problem = cp.Problem(cp.Minimize(loss + self.weight * penalty.expression(cp, inner)))


class _Kernel(_Compiled):
    """θᵀ(XXᵀ + λI)θ − 2yᵀθ, the dual of ridge, which has only n unknowns. Then w = Xᵀθ."""

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        if X is not self.X or lam != self.lam:
            self._compile(X, lam)
        y_norm = np.linalg.norm(y)
        self.target.value = y / y_norm
        if not _solved(self.problem, _PIQP_DENSE):
            return None
        return y_norm / self.unit * (np.asarray(self.v.value) @ X)

    def _compile(self, X: Floats, lam: float) -> None:
        self.X = X
        self.lam: float = lam
        K = X @ X.T + lam * np.eye(len(X))
        self.unit = K.diagonal().mean()
        self.v = cp.Variable(len(X))
        self.target = cp.Parameter(len(X))
        objective = cp.quad_form(self.v, cp.psd_wrap(K / self.unit)) - 2 * self.target @ self.v
        self.problem = cp.Problem(cp.Minimize(objective))


class _Box(_Compiled):
    """`_dual` in the unknowns c = Xᵀθ, whose bounds cost a back end far less than constraints do.

    Then ‖θ‖² is cᵀ(XᵀX)⁺c, and c must have no part in the null space of X. The multipliers of
    that constraint are the part of w in the null space.
    """

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        if X.shape[1] > 2 * len(X):
            return None
        x_norm = _column_norm(X)
        if X is not self.X:
            self.X = X
            self._compile(X / x_norm)
        # c is in units of its bound, λ/2.
        least_squares = self.inverse @ (y @ X) / (lam / 2)
        self.target.value = least_squares
        if not _solved(self.problem, _PIQP_DENSE):
            return None
        w = least_squares - self.inverse @ np.asarray(self.v.value)
        for constraint in self.problem.constraints:
            w -= constraint.dual_value @ self.null
        return np.asarray(lam / (2 * x_norm**2) * w)

    def _compile(self, A: Floats) -> None:
        spectrum, V = np.linalg.eigh(A.T @ A)
        is_null = spectrum < _NULL * spectrum[-1]
        root = V[:, ~is_null] / np.sqrt(spectrum[~is_null])
        self.inverse = root @ root.T
        self.null = V.T[is_null]
        self.v = cp.Variable(len(V), bounds=[-1, 1])
        self.target = cp.Parameter(len(V))
        objective = cp.quad_form(self.v, cp.psd_wrap(self.inverse)) / 2 - self.target @ self.v
        constraints = [self.null @ self.v == 0] if is_null.any() else []
        self.problem = cp.Problem(cp.Minimize(objective), constraints)


class _FirstOrder:
    """OSQP, which needs polishing, but factors X once for all y and λ."""

    def __init__(self) -> None:
        self.program = _Parametric(_OSQP, gram_below=2)

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        if lam < _FIRST_ORDER_FROM * penalty.lambda_max((y @ X)[:, None])[0]:
            return None
        return self.program(penalty, X, y, lam)


class _InteriorPoint:
    """The program with the fewest unknowns that the penalty allows."""

    def __init__(self) -> None:
        self.kernel = _Kernel()
        self.gram = _Parametric(_CLARABEL_FAST, gram_below=np.inf)

    def __call__(self, penalty: Penalty, X: Floats, y: Floats, lam: float) -> Floats | None:
        n, d = X.shape
        if penalty.dual_is_box:
            return _dual(X, y, lam)
        if penalty.dual_is_quadratic and d > n:
            return self.kernel(penalty, X, y, lam)
        if d < 3 * n:
            return self.gram(penalty, X, y, lam)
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
    return unit * np.asarray(v.value) if solved else None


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
