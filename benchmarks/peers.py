"""Other libraries' solvers at their best settings, each as (X, Y, λ descending) -> (L, d, k).

Their objectives carry ½ or 1/2n where ours has neither, so λ is converted for each.
"""

from functools import partial

import celer
import cvxpy as cp
import numpy as np
import skglm
import spams
from sklearn import linear_model

# Coordinate descent stops at a gap relative to ‖y‖², which is up to 100 times the objective.
TOLERANCE = 1e-10


def _gram_pays(X, lambdas):
    n, d = X.shape
    return d <= 5 * n and (len(lambdas) > 1 or d < n)


def _interpolate(knots, path, mus):
    """Read the grid off a piecewise linear path (d, K), whose knots descend."""
    position = np.interp(-mus, np.maximum.accumulate(-knots), np.arange(len(knots)))
    before = position.astype(int)
    after, share = np.minimum(before + 1, len(knots) - 1), position - before
    return (path[:, before] * (1 - share) + path[:, after] * share).T


def spams_lars(X, Y, lambdas):
    options = {"lambda1": lambdas[-1] / 2, "mode": spams.PENALTY, "numThreads": 1}
    Y = np.asfortranarray(Y)
    if len(lambdas) == 1:
        return spams.lasso(Y, D=np.asfortranarray(X), **options).toarray()[None]
    G, B = (X.T @ X).T if _gram_pays(X, lambdas) else None, (Y.T @ X).T
    D = np.asfortranarray(X) if G is None else None
    options |= {"return_reg_path": True, "max_length_path": 4 * min(X.shape)}
    W = []
    for i in range(Y.shape[1]):
        y, b = Y[:, i : i + 1], B[:, i : i + 1]
        _, path = spams.lasso(y, **({"D": D} if G is None else {"Q": G, "q": b}), **options)
        path = path[:, : np.flatnonzero(path.any(axis=0)).max(initial=0) + 1]
        # SPAMS does not return the knots; each is the correlation of any column in use there.
        used = np.abs(path).argmax(axis=0)
        if G is None:
            lit = path.any(axis=1)
            fitted = np.einsum("nk,nk->k", D[:, used], D[:, lit] @ path[lit])
        else:
            fitted = np.einsum("dk,dk->k", G[:, used], path)
        knots = np.where(path.any(axis=0), np.abs(b[used, 0] - fitted), np.abs(b).max())
        W.append(_interpolate(knots, path, lambdas / 2))
    return np.stack(W, axis=-1)


def sklearn_lars(X, Y, lambdas):
    n, W = len(X), []
    options = {"method": "lasso", "alpha_min": lambdas[-1] / (2 * n), "max_iter": 100_000}
    G = X.T @ X if _gram_pays(X, lambdas) else None
    for y, b in zip(Y.T, Y.T @ X, strict=True):
        if G is None:
            alphas, _, path = linear_model.lars_path(X, y, **options)
        else:
            alphas, _, path = linear_model.lars_path_gram(b, G, n_samples=n, **options)
        W.append(_interpolate(alphas * n, path, lambdas / 2))
    return np.stack(W, axis=-1)


def _each_class(solve, Y):
    return np.stack([solve(y).T for y in np.ascontiguousarray(Y.T)], axis=-1)


def sklearn_descent(X, Y, lambdas):
    G = X.T @ X if X.shape[1] < len(X) else False
    X, alphas = np.asfortranarray(X), lambdas / (2 * len(X))
    options = {"precompute": G, "tol": TOLERANCE, "max_iter": 100_000, "copy_X": False}
    return _each_class(lambda y: linear_model.lasso_path(X, y, alphas=alphas, **options)[1], Y)


def celer_path(X, Y, lambdas):
    X, alphas = np.asfortranarray(X), lambdas / (2 * len(X))
    options = {"alphas": alphas, "tol": TOLERANCE, "max_iter": 200, "prune": True}
    return _each_class(lambda y: celer.celer_path(X, y, "lasso", **options)[1], Y)


def skglm_path(X, Y, lambdas):
    X, alphas = np.asfortranarray(X), lambdas / (2 * len(X))
    # skglm stops on the error in the correlations, which the gap measures relative to λ.
    model = skglm.Lasso(fit_intercept=False, tol=1e-8 * alphas[-1], max_iter=200)
    return _each_class(lambda y: model.path(X, y, alphas)[1], Y)


def cvxpy_osqp(X, Y, lambdas):
    """`linf`, compiled once and warm-started along the grid, at CVXPY's default accuracy."""
    n, d = X.shape
    w, lam = cp.Variable(d), cp.Parameter(nonneg=True)
    if d < n:
        target, targets = cp.Parameter(d), Y.T @ X
        loss = cp.quad_form(w, cp.psd_wrap(X.T @ X)) - 2 * target @ w
    else:
        target, targets = cp.Parameter(n), Y.T
        loss = cp.sum_squares(X @ w - target)
    problem = cp.Problem(cp.Minimize(loss + lam * cp.norm_inf(w)))
    W = np.empty((len(lambdas), d, Y.shape[1]))
    for i, target.value in enumerate(targets):
        for at, lam.value in enumerate(lambdas):
            problem.solve(solver=cp.OSQP, warm_start=True)
            W[at, :, i] = w.value
    return W


def sklearn_ridge(X, Y, lambdas):
    models = (linear_model.Ridge(lam, fit_intercept=False, copy_X=False) for lam in lambdas)
    return np.stack([model.fit(X, Y).coef_.T.reshape(X.shape[1], -1) for model in models])


def sklearn_logistic(X, Y, lambdas, solver):
    """Its Newton solvers start from the last λ's weights, which liblinear cannot do."""

    def path(y):
        model = linear_model.LogisticRegression(l1_ratio=1, fit_intercept=False, warm_start=True)
        model.set_params(solver=solver, random_state=0)
        W = []
        for lam in lambdas:
            # The gap measures the error in the gradient relative to λ, so the tolerance follows λ.
            model.set_params(alpha=lam, tol=1e-9 * lam / lambdas[0]).fit(X, y)
            W.append(model.coef_[0].copy())
        return np.array(W).T

    return _each_class(path, Y)


def skglm_logistic(X, Y, lambdas):
    """Proximal Newton with warm starts. It stops on the error in the gradient, as above."""
    X = np.asfortranarray(X)

    def path(y):
        model = skglm.SparseLogisticRegression(
            fit_intercept=False, warm_start=True, max_iter=200, max_epochs=1000
        )
        W = []
        for alpha in lambdas / len(X):
            model.set_params(alpha=alpha, tol=1e-8 * alpha).fit(X, y)
            W.append(model.coef_[0].copy())
        return np.array(W).T

    return _each_class(path, Y)


# By loss, then by penalty.
PEERS = {
    "squares": {
        "l2": {"scikit-learn Ridge": sklearn_ridge},
        "l1": {
            "SPAMS LARS": spams_lars,
            "scikit-learn LARS": sklearn_lars,
            "scikit-learn descent": sklearn_descent,
            "celer": celer_path,
            "skglm": skglm_path,
        },
        "linf": {"CVXPY OSQP": cvxpy_osqp},
    },
    "logistic": {
        "l2": {},
        "l1": {
            "scikit-learn liblinear": partial(sklearn_logistic, solver="liblinear"),
            "scikit-learn Newton": partial(sklearn_logistic, solver="newton-cd"),
            "skglm Newton": skglm_logistic,
        },
        "linf": {},
    },
}
