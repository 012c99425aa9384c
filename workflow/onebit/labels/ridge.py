"""Ridge with an intercept, at any λ and for any targets, from one eigendecomposition."""

import numpy as np

from onebit.common.arrays import Floats

# λ over the mean eigenvalue. At the largest, the weights are nearly the class means.
_RELATIVE_LAMBDAS = np.array([1e-3, 1e-2, 0.1, 0.3, 1, 3, 10, 30, 300])
_LEAST_EIGENVALUE = 1e-10  # over the largest


def principal_components(X: Floats) -> Floats:
    """Centred rows with the same inner products as X's, in at most n columns."""
    centred = X - X.mean(axis=0)
    n, d = X.shape
    if d > n:
        eigenvalues, vectors = _eigenpairs(centred @ centred.T)
        return vectors * np.sqrt(eigenvalues)
    eigenvalues, vectors = _eigenpairs(centred.T @ centred)
    return centred @ vectors


def _eigenpairs(gram):
    eigenvalues, vectors = np.linalg.eigh(gram)
    kept = eigenvalues > _LEAST_EIGENVALUE * eigenvalues[-1]
    return eigenvalues[kept], vectors[:, kept]


class Ridge:
    """The fits to one set of training rows. Scores leave out the intercept."""

    def __init__(self, X: Floats, held_out: Floats) -> None:
        centre = X.mean(axis=0)
        centred = X - centre
        n, d = X.shape
        if d > n:
            self.eigenvalues, vectors = _eigenpairs(centred @ centred.T)
            self.rows = vectors * np.sqrt(self.eigenvalues)
            self.held_out = ((held_out - centre) @ centred.T) @ (self.rows / self.eigenvalues)
        else:
            self.eigenvalues, vectors = _eigenpairs(centred.T @ centred)
            self.rows = centred @ vectors
            self.held_out = (held_out - centre) @ vectors
        self.lambdas = _RELATIVE_LAMBDAS * self.eigenvalues.sum() / max(len(self.eigenvalues), 1)
        self.inverses = 1 / (self.eigenvalues + self.lambdas[:, None])
        self.leverages = self.inverses @ (self.rows**2).T + 1 / n

    def weights(self, targets: Floats, at: int | slice) -> Floats:
        return self.inverses[at, :, None] * (self.rows.T @ targets)

    def left_out_scores(self, targets: Floats, at: int | slice) -> Floats:
        """Each row's scores under the fit to all the other rows."""
        n = len(targets)
        centred = targets - targets.mean(axis=0)
        leverages = self.leverages[at, :, None]
        fitted = self.rows @ self.weights(centred, at)
        # The other rows' intercept holds the row's own target with a minus sign.
        return (fitted - leverages * centred) / (1 - leverages) + centred / (n - 1)
