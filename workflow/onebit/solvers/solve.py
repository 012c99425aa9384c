"""The entry point: check the input, try a solver's methods in turn, certify what they return."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from onebit.errors import InputError, NumericalError
from onebit.solvers.certificate import TOLERANCE, certify, gap_bound
from onebit.solvers.penalties import PENALTIES, Floats, Method, Penalty


@dataclass(frozen=True)
class Solution:
    """Minimisers and their certificates, in the order of the λ given."""

    weights: Floats  # (L, d, k)
    gap: Floats  # (L, k), relative to the objective
    objective: Floats  # (L, k)


def solve_path(
    X: ArrayLike,
    Y: ArrayLike,
    penalty: str,
    lambdas: ArrayLike,
    solver: str = "path",
    *,
    threads: int = 1,
) -> Solution:
    """Minimise ‖Xw − y‖² + λ f(w) for each λ and each column y of Y; X is (n, d), Y is (n, k).

    Raises InputError for unusable arguments, and NumericalError if any duality gap exceeds
    `certificate.gap_bound`. The result does not depend on `threads`.
    """
    X, Y = _numbers("X", X, 2, "(n, d)"), _numbers("Y", Y, 2, "(n, k)")
    lambdas = _numbers("lambdas", lambdas, 1, "(L,)")
    if len(X) != len(Y):
        raise InputError(f"X has {len(X)} rows but Y has {len(Y)}")
    if lambdas.min() <= 0:
        raise InputError(f"every λ must be positive, but lambdas holds {lambdas.min():g}")
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be a whole number of at least 1, not {threads!r}")
    for kind, name, known in ("penalty", penalty, PENALTIES), ("solver", solver, TOLERANCE):
        if not isinstance(name, str) or name not in known:
            raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")

    negated, given = np.unique(-lambdas, return_inverse=True)
    found = _first_certified(X, Y, PENALTIES[penalty], -negated, solver, threads)
    return Solution(found.weights[given], found.gap[given], found.objective[given])


def _numbers(name: str, values: ArrayLike, ndim: int, shape: str) -> Floats:
    """`values` as finite float64, without a copy if they are so already."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of real numbers: {error}") from None
    if array.ndim != ndim or array.size == 0:
        raise InputError(f"{name} must be non-empty with shape {shape}, not {array.shape}")
    flat = array.ravel(order="K")
    with np.errstate(all="ignore"):
        if np.isfinite(flat @ flat):
            return array
    bad = np.argwhere(~np.isfinite(array))
    if len(bad):
        raise InputError(f"{name} holds NaN or infinity, first at index {bad[0].tolist()}")
    if ndim == 2:
        raise InputError(f"{name} holds values too large to square; rescale it")
    return array


def _methods(penalty: Penalty, solver: str) -> Sequence[Method]:
    if solver == "cvxpy":
        from onebit.solvers.convex import methods

        return methods(penalty)
    if not penalty.has_path:
        raise InputError(f"the penalty {penalty.name} has no path solver; use the solver cvxpy")
    return penalty.path_methods()


def _first_certified(
    X: Floats, Y: Floats, penalty: Penalty, lambdas: Floats, solver: str, threads: int
) -> Solution:
    """Run the first method, and each later one on the λ and classes still without a certificate."""
    first, *fallbacks = _methods(penalty, solver)
    W = first(X, Y, lambdas, threads)
    objective, gap = certify(X, Y, W, penalty, lambdas)
    while not np.all(np.abs(gap) <= TOLERANCE[solver]):
        bound = gap_bound(X, Y, W, penalty, lambdas, objective, solver)
        failed = ~(np.abs(gap) <= bound)
        if not failed.any():
            break
        if not fallbacks:
            at, label = np.argwhere(failed)[0]
            raise NumericalError(
                f"the {solver} solver cannot certify {penalty.name} at λ = {lambdas[at]:g} for "
                f"class {label}: the duality gap is {gap[at, label]:.2e} and the bound "
                f"{bound[at, label]:.2e} ({failed.sum()} of {failed.size} solutions fail). "
                "Raise the smallest λ, or centre and scale the columns of X."
            )
        method = fallbacks.pop(0)
        for labels in np.unique(failed[failed.any(axis=1)], axis=0):
            at = (failed == labels).all(axis=1)
            again = method(X, Y[:, labels], lambdas[at], threads)
            cells = np.ix_(at, labels)
            W[cells[0], :, cells[1]] = again.transpose(0, 2, 1)
            objective[cells], gap[cells] = certify(X, Y[:, labels], again, penalty, lambdas[at])
    return Solution(W, gap, objective)
