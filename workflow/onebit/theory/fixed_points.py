"""The fixed point of χ and V at each λ, and the weights (draws, k, d) that it gives."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.linalg import blas, lapack

from onebit.common.arrays import Floats
from onebit.errors import NumericalError
from onebit.solvers.penalties import Face, Penalty
from onebit.theory.cavity import Cavity

Weights = Iterator[tuple[float, Floats]]

# One draw in eight, and at least four, set the fixed point. The others are only scored.
_FROZEN_ONE_IN = 8
_FEWEST_FROZEN = 4
_AVERAGED = 6  # draws that set the fixed point of ridge
_COLUMNS_AT_ONCE = 5
_STEPS = 40
_UNDAMPED_STEPS = 7
_TOLERANCE = 0.01
_INTERPOLATING = 5  # a mean χ above which sampling is unreliable


def _inverse(A: Floats) -> Floats:
    """Of a positive definite matrix, which is overwritten."""
    factor, failed = lapack.dpotrf(A.T, lower=True, overwrite_a=True)
    if failed:
        raise NumericalError("The moment theory met a singular matrix.")
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return np.asarray(inverse)


def ridge_weights(cavity: Cavity, lambdas: Floats) -> Weights:
    """In closed form: the columns share χ, which Newton's method finds, and V is linear."""
    chi = cavity.traces(np.eye(cavity.B.shape[2])) / lambdas.min()
    slope = 0.0  # of log χ against log λ
    last = None
    for lam in np.unique(lambdas):
        # χ falls as λ rises, and Newton's method always converges from above. So the last χ is a
        # safe start, if the nearer one that is extrapolated from it fails.
        extrapolated = chi if last is None else chi * (lam / last) ** slope
        for start in (extrapolated, chi):
            try:
                found, W = _ridge(cavity, lam, start)
            except NumericalError:
                continue
            if last is not None:
                ratio = (found.sum() + 1e-300) / (chi.sum() + 1e-300)
                slope = np.log(ratio) / np.log(lam / last)
            chi = found
            last = lam
            yield lam, W
            break


def _ridge(cavity: Cavity, lam: float, chi: Floats) -> tuple[Floats, Floats]:
    B, P = cavity.B, cavity.P
    _, k, d = B.shape
    for _ in range(_STEPS):
        inverse = _inverse(cavity.curvature(chi) + lam * np.eye(d))
        # The class averages change that inverse by k directions in each draw (Woodbury).
        U = (B.reshape(-1, d) @ inverse).reshape(B.shape)
        gain = np.linalg.solve(np.eye(k) + U @ B.mT, U)
        R, T = _second_moments(cavity, inverse, U[:_AVERAGED], gain[:_AVERAGED])
        T /= (1 + chi) ** 2
        system = np.eye(k) - T * cavity.rows
        if not np.all(np.linalg.solve(system, np.ones(k)) > 0):
            break  # χ is so far below its root that the step would lead away from it
        step = np.linalg.solve(system, cavity.traces(R) - chi)
        if np.all(np.abs(step) < _TOLERANCE * (1 + chi) / 3):
            driven = cavity.variances(P.mT @ gain) + np.tensordot(T, cavity.scatter.mean(axis=0), 1)
            V = np.linalg.solve(system, driven.reshape(k, -1)).reshape(k, k, k)
            G = cavity.field(np.tile(chi[:, None], k), V, slice(None))
            free = (G.reshape(-1, d) @ inverse).reshape(G.shape)
            return (chi + step).clip(0), free + (P.mT - free @ B.mT) @ gain
        chi = (chi + step).clip(0)
    raise NumericalError(f"The moment theory did not converge at λ = {lam:g}.")


def _second_moments(
    cavity: Cavity, inverse: Floats, U: Floats, gain: Floats
) -> tuple[Floats, Floats]:
    """The means over draws of R = `inverse` − Uᵀ·gain, and of T_ac = tr(Σ_aRΣ_cR)."""

    def paired(products: Floats) -> Floats:
        flat = products.reshape(len(products), -1)
        return np.asarray(flat @ products.mT.reshape(len(products), -1).T)

    m, k, d = U.shape
    U = U.reshape(-1, d)
    gain = gain.reshape(-1, d)
    R = inverse - U.T @ gain / m
    # Near interpolation it matters that the mean of a square exceeds the square of the mean.
    across = gain @ cavity.shapes @ U.T
    within = np.einsum("gmimj->gmij", across.reshape(-1, m, k, m, k))
    T = paired(cavity.shapes @ R) + paired(within) / m - paired(across) / m**2
    return R, cavity.loadings @ T @ cavity.loadings.T


def sampled_weights(cavity: Cavity, penalty: Penalty, lambdas: Floats) -> Weights:
    """Down the grid, until the weights nearly interpolate. A λ that does not settle is skipped."""
    k = cavity.B.shape[1]
    W = np.zeros(cavity.B.shape)
    chi = np.zeros((k, k))
    V = np.zeros((k, k, k))
    count = max(_FEWEST_FROZEN, len(W) // _FROZEN_ONE_IN)
    frozen = slice(count)
    others = slice(count, None)
    for lam in np.unique(lambdas)[::-1]:
        with suppress(NumericalError):
            for step in range(_STEPS):
                new_chi = _solve(cavity, penalty, lam, chi, V, W, frozen)
                new_V = cavity.variances(W[frozen])
                moved = _log_sizes(cavity, new_chi, new_V) - _log_sizes(cavity, chi, V)
                settled = np.sqrt(np.mean(moved**2, axis=(1, 2))).max() < _TOLERANCE
                damping = 1 if step < _UNDAMPED_STEPS else 0.5
                chi = chi + damping * (new_chi - chi)
                V = V + damping * (new_V - V)
                # The first steps can overshoot, so they may go further.
                limit = _INTERPOLATING if settled or step > 3 else 3 * _INTERPOLATING
                if _largest_mean_response(cavity, chi) > limit:
                    return
                if settled:
                    _solve(cavity, penalty, lam, chi, V, W, others)
                    yield lam, W.copy()
                    break


def _log_sizes(cavity: Cavity, chi: Floats, V: Floats) -> Floats:
    """Logarithms of 1 + χ and of the residuals' variances, by whose change a step is judged."""
    residuals = cavity.scatter.mean(axis=0) / cavity.rows.clip(1)[:, None, None] + V
    return np.log([1 + chi, 0.01 + np.einsum("all->al", residuals)])


def _largest_mean_response(cavity: Cavity, chi: Floats) -> float:
    """The largest of the columns' χ, each averaged over the rows."""
    return float(np.max(cavity.rows @ chi) / max(cavity.rows.sum(), 1))


def _solve(
    cavity: Cavity, penalty: Penalty, lam: float, chi: Floats, V: Floats, W: Floats, draws: slice
) -> Floats:
    """Bring these draws of W up to date. The frozen draws also give the new χ."""
    B = cavity.B[draws]
    weights = W[draws]
    fields = cavity.field(chi, V, draws) + cavity.P[draws].mT @ B
    responses = np.zeros_like(chi)
    k = len(chi)
    are_frozen = draws.start is None
    # Several columns at a time, since each product with the covariances must read them all.
    for columns in np.array_split(np.arange(k), math.ceil(k / _COLUMNS_AT_ONCE)):
        curvatures = cavity.curvature(chi[:, columns])
        R = np.zeros_like(curvatures)
        for averages, own_fields, own_weights in zip(B, fields, weights, strict=True):
            between = averages.T.copy() @ averages
            for column, curvature, response in zip(columns, curvatures, R, strict=True):
                H = between + curvature
                w = own_weights[column]
                w[:] = penalty.minimise(H, own_fields[column], lam, w)
                if are_frozen:
                    _add_response(response, H, penalty.face(w), lam)
        if are_frozen:
            responses[:, columns] = cavity.traces(R) / len(B)
    return responses


def _add_response(R: Floats, H: Floats, face: Face, lam: float) -> None:
    """Add ∂w/∂h, which is the inverse of H on the face."""
    places = np.flatnonzero(face.free)
    block = H.take(places, 0).take(places, 1)
    block.flat[:: len(places) + 1] += lam * face.curvature + 1e-12 * H.diagonal().max()
    inverse = _inverse(block) if len(places) else block
    np.add.at(R.ravel(), (len(R) * places[:, None] + places).ravel(), inverse.ravel())
    if (along := face.along) is not None:
        u = along.copy()
        u[places] -= inverse @ (H @ along)[places]
        blas.dger(1 / (u @ H @ u), u, u, a=R.T, overwrite_a=True)
