"""The entry point: check the input, try a solver's methods in turn, certify what they return."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats
from onebit.errors import InputError, NumericalError
from onebit.solvers.certificate import TOLERANCE, certify, gap_bound, tall_gram
from onebit.solvers.method import Method
from onebit.solvers.penalties import PENALTIES, Penalty

# Aim below the bound, so that a gap worked out with other round-off meets it too.
_AIM = 0.5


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

    Parameters
    ----------
    penalty : "l2", "l1" or "linf"
    lambdas : positive numbers, in any order
    solver : "path" or "cvxpy"
    threads : int
        They share out the classes. The result does not depend on their number.

    Returns
    -------
    A `Solution`, with the `weights` (L, d, k), and their `gap` and `objective` (L, k). Unusable
    arguments raise InputError, and a gap above `certificate.gap_bound` raises NumericalError.

    Examples
    --------
    >>> solve_path(np.eye(2), [[1.0], [0.2]], "l1", [1]).weights.ravel().tolist()
    [0.5, 0.0]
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
    found = _certified(X, Y, PENALTIES[penalty], -negated, solver, threads)
    # One λ at a time, since that reorders and transposes in a single pass.
    weights = np.array([found.weights[at] for at in given], order="C")
    return Solution(weights, found.gap[given], found.objective[given])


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


def _methods(penalty: Penalty, solver: str, gram: Floats | None) -> Sequence[Method]:
    if solver == "cvxpy":
        from onebit.solvers.convex import methods

        return methods(penalty)
    if not penalty.has_path:
        raise InputError(f"the penalty {penalty.name} has no path solver; use the solver cvxpy")
    return penalty.path_methods(gram)


def _certified(
    X: Floats, Y: Floats, penalty: Penalty, lambdas: Floats, solver: str, threads: int
) -> Solution:
    """Run the first method, and each later one on the λ and classes that still fall short."""
    gram = tall_gram(X, len(lambdas) * Y.shape[1])

    def attempt(method: Method, targets: Floats, grid: Floats) -> Solution:
        W = method(X, targets, grid, threads)
        objective, gap = certify(X, targets, W, penalty, grid, gram)
        return Solution(W, np.where(np.isnan(gap), np.inf, gap), objective)

    first, *fallbacks = _methods(penalty, solver, gram)
    best = attempt(first, Y, lambdas)
    if np.abs(best.gap).max() <= _AIM * TOLERANCE[solver]:
        return best

    def bound() -> Floats:
        return gap_bound(X, Y, best.weights, penalty, lambdas, best.objective, solver)

    # In the useful range of λ, every method is tried before the wider round-off bound is accepted.
    useful = lambdas[:, None] >= 1e-5 * penalty.lambda_max(X.T @ Y)
    for method in fallbacks:
        short = np.abs(best.gap) > _AIM * np.where(useful, TOLERANCE[solver], bound())
        if not short.any():
            break
        for classes in np.unique(short[short.any(axis=1)], axis=0):
            points = (short == classes).all(axis=1)
            again = attempt(method, Y[:, classes], lambdas[points])
            i, j = np.nonzero(np.abs(again.gap) < np.abs(best.gap[np.ix_(points, classes)]))
            at, label = np.flatnonzero(points)[i], np.flatnonzero(classes)[j]
            best.weights[at, :, label] = again.weights[i, :, j]
            best.gap[at, label], best.objective[at, label] = again.gap[i, j], again.objective[i, j]

    limit = bound()
    failed = np.argwhere(np.abs(best.gap) > limit)
    if len(failed):
        at, label = failed[0]
        raise NumericalError(
            f"the {solver} solver cannot certify {penalty.name} at λ = {lambdas[at]:g} for class "
            f"{label}: the duality gap is {best.gap[at, label]:.2e} and the bound "
            f"{limit[at, label]:.2e} ({len(failed)} of {limit.size} solutions fail). "
            "Raise the smallest λ, or centre and scale the columns of X."
        )
    return best
