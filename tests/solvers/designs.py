"""Small degenerate problems, and a duality gap written out from its definition."""

import numpy as np

SHAPES = [(1, 1), (1, 7), (9, 1), (6, 6), (30, 8), (12, 40), (40, 60), (200, 25), (8, 450)]


def _gaussian(rng, n, d):
    return rng.standard_normal((n, d))


def _copies(rng, n, d, factors):
    return _gaussian(rng, n, d)[:, rng.integers(0, d // 3 + 1, d)] * rng.choice(factors, d)


def _low_rank(rng, n, d):
    rank = min(n, d) // 2 + 1
    return _gaussian(rng, n, rank) @ _gaussian(rng, rank, d)


def _one_hot(rng, n, d):
    blocks = [np.eye(3)[rng.integers(0, 3, n)] for _ in range(d // 3 + 1)]
    return np.hstack(blocks)[:, :d]


def _centred(X):
    return X - X.mean(axis=0)


def _overwrite(rng, X, value):
    X[:, rng.random(X.shape[1]) < 0.4] = value
    return X


def _cyclic(rng, n, d):
    return rng.integers(-1, 2, n)[(np.arange(n)[:, None] + np.arange(d)) % n] * 1.0


DESIGNS = {
    "gaussian": _gaussian,
    "repeated": lambda rng, n, d: _copies(rng, n, d, [1.0]),
    "negated": lambda rng, n, d: _copies(rng, n, d, [1.0, -1.0]),
    "proportional": lambda rng, n, d: _copies(rng, n, d, [1.0, -2.0, 0.1, 3.0]),
    "constant": lambda rng, n, d: _overwrite(rng, _gaussian(rng, n, d), 1.0),
    "blank": lambda rng, n, d: _overwrite(rng, _gaussian(rng, n, d), 0.0),
    "dependent": _low_rank,
    "nearly_dependent": lambda rng, n, d: _low_rank(rng, n, d).astype(np.float32).astype(float),
    "nearly_repeated": lambda rng, n, d: (
        _copies(rng, n, d, [1.0]) + 10.0 ** rng.uniform(-14, -3) * _gaussian(rng, n, d)
    ),
    "repeated_rows": lambda rng, n, d: _gaussian(rng, n, d)[rng.integers(0, n // 2 + 1, n)],
    "binary": lambda rng, n, d: (rng.random((n, d)) < rng.choice([0.1, 0.5, 0.9])) * 1.0,
    "signs": lambda rng, n, d: rng.choice([-1.0, 1.0], (n, d)),
    "integer": lambda rng, n, d: rng.integers(-2, 3, (n, d)) * 1.0,
    "identity": lambda rng, n, d: np.eye(n)[:, np.arange(d) % n],
    "cyclic": _cyclic,
    "one_hot": _one_hot,
    "centred_one_hot": lambda rng, n, d: _centred(_one_hot(rng, n, d)),
    "powers": lambda rng, n, d: rng.random((n, 1)) ** (np.arange(d) % 25),
    "units": lambda rng, n, d: _gaussian(rng, n, d) * 10.0 ** rng.uniform(-6, 6, d),
    "dependent_units": lambda rng, n, d: _low_rank(rng, n, d) * 10.0 ** rng.uniform(-3, 3, d),
    "offset": lambda rng, n, d: _gaussian(rng, n, d) + 10.0 ** rng.uniform(1, 3),
}


def draw(design, shape, seed, centred=False):
    """X and one-hot targets for three classes, of which some may be empty."""
    rng = np.random.default_rng(seed)
    X = DESIGNS[design](rng, *shape)
    Y = np.eye(3)[rng.integers(0, 3, shape[0])]
    return X, _centred(Y) if centred else Y


def lambda_max(X, Y, penalty):
    """For each class; for `l2`, which has none, the top of the Gram spectrum."""
    if penalty == "l2":
        return np.full(Y.shape[1], np.linalg.norm(X, 2) ** 2)
    return 2 * (np.max if penalty == "l1" else np.sum)(np.abs(X.T @ Y), axis=0)


def grid(X, Y, penalty, points, decades=4):
    top = lambda_max(X, Y, penalty).max()
    return (top if top > 1e-9 else 1.0) * np.logspace(0, -decades, points)


def objective_and_gap(X, y, w, penalty, lam):
    e = y - X @ w
    c = np.abs(X.T @ e)
    if penalty == "l2":
        objective, dual = e @ e + lam * w @ w, 2 * e @ y - e @ e - c @ c / lam
    else:
        size, pull = (np.abs(w).sum(), c.max()) if penalty == "l1" else (np.abs(w).max(), c.sum())
        theta = e if 2 * pull <= lam else e * lam / (2 * pull)
        objective, dual = e @ e + lam * size, 2 * theta @ y - theta @ theta
    return objective, (objective - dual) / (objective or 1.0)


def worst_gap(X, Y, weights, penalty, lambdas):
    return max(
        abs(objective_and_gap(X, y, w, penalty, lam)[1])
        for lam, W in zip(lambdas, weights, strict=True)
        for y, w in zip(Y.T, W.T, strict=True)
    )
