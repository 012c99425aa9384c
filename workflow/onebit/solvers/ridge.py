"""The `l2` path."""

import numpy as np

from onebit.solvers.penalties import Floats


def by_gram(X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
    """One eigendecomposition of the smaller Gram matrix serves every λ and class."""
    (n, d), k = X.shape, Y.shape[1]
    wide = d > n
    gram = X @ X.T if wide else X.T @ X
    spectrum, V = np.linalg.eigh(gram)
    rotated = (Y.T if wide else Y.T @ X) @ V
    shrunk = rotated / (np.maximum(spectrum, 0) + lambdas[:, None, None])
    W = shrunk.reshape(-1, len(V)) @ V.T
    if wide:
        W = W @ X
    else:
        W[:, gram.diagonal() == 0] = 0
    return W.reshape(-1, k, d).transpose(0, 2, 1)


def by_qr(X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
    """Slower, but accurate where the Gram matrix loses the small columns to the large."""
    U, singular, Vt = np.linalg.svd(X, full_matrices=False)
    shrink = singular / (singular**2 + lambdas[:, None])
    return Vt.T @ (shrink[:, :, None] * (U.T @ Y))
