"""Ridge with an intercept, for any targets and a grid of λ, from one eigendecomposition."""

import numpy as np

from onebit.common.arrays import Floats, Labels

# λ over the mean eigenvalue. At the largest, the weights are nearly the class means.
_RELATIVE_LAMBDAS = np.array([1e-5, 1e-3, 1e-2, 0.1, 0.3, 1, 3, 10, 30, 300])
_LEAST_EIGENVALUE = 1e-12  # over the largest


class Ridge:
    """The fits to the rows of X. A λ is named by its position `at` in `lambdas`.

    `rows` and `held_out` are centred, and in the coordinates of X's principal axes.
    """

    def __init__(self, X: Floats, held_out: Floats | None = None) -> None:
        n, d = X.shape
        centre = X.mean(axis=0)
        centred = X - centre
        others = np.empty((0, d)) if held_out is None else held_out - centre
        if d > n:
            self.eigenvalues, vectors = _eigenpairs(centred @ centred.T)
            self.rows = vectors * np.sqrt(self.eigenvalues)
            self.held_out = others @ centred.T @ (self.rows / self.eigenvalues)
        else:
            self.eigenvalues, vectors = _eigenpairs(centred.T @ centred)
            self.rows = centred @ vectors
            self.held_out = others @ vectors
        mean_eigenvalue = self.eigenvalues.sum() / max(len(self.eigenvalues), 1)
        self.lambdas = _RELATIVE_LAMBDAS * mean_eigenvalue
        self._inverses = 1 / (self.eigenvalues + self.lambdas[:, None])
        self._squares = self.rows**2
        # The diagonal of the hat matrix, without the intercept's 1/n.
        self._leverages = self._inverses @ self._squares.T

    def held_out_scores(self, targets: Floats) -> Floats:
        """(λ, rows, k): the predictions for the held-out rows, with the intercept."""
        weights = self._inverses[:, :, None] * (self.rows.T @ targets)
        return self.held_out @ weights + targets.mean(axis=0)

    def left_out_scores(self, targets: Floats, at: int) -> Floats:
        """Each row's scores under the fit to all the other rows, without that fit's intercept."""
        centred = targets - targets.mean(axis=0)
        return self._left_out(centred, self.rows.T @ centred, at, len(targets))

    def best_lambda(self, targets: Floats, Y: Floats) -> int:
        """The λ whose left-out scores explain most of Y, the labels of the first rows.

        Any linear map of the scores is allowed, so a large λ does not pay for shrinking them.
        """
        centred = targets - targets.mean(axis=0)
        products = self.rows.T @ centred
        explained = []
        for at in range(len(self.lambdas)):
            scores = self._left_out(centred, products, at, len(Y))
            scores -= scores.mean(axis=0)
            covariances = scores.T @ Y
            coefficients = np.linalg.solve(regularised(scores.T @ scores, 1e-9), covariances)
            explained.append(np.vdot(covariances, coefficients))
        return int(np.argmax(explained))

    def echoes(self, first: int, second: int) -> Floats:
        """Σⱼ AᵢⱼBⱼᵢ, where B and then A map targets to left-out scores, at these two λ.

        This much of a row's target returns to it if the others' scores become their targets.
        The factor 1/(1 − hⱼ) of the other rows is taken at their mean leverage.
        """
        there = self._leverages[first]
        back = self._leverages[second]
        spectrum = self.eigenvalues * self._inverses[first] * self._inverses[second]
        through_others = self._squares @ spectrum - there * back
        room = 1 - 1 / len(self.rows)
        return through_others / ((room - there.mean()) * (room - back))

    def _left_out(self, centred: Floats, products: Floats, at: int, count: int) -> Floats:
        n = len(centred)
        own = centred[:count]
        fitted = product(self.rows[:count], self._inverses[at, :, None] * products)
        leverages = self._leverages[at, :count, None]
        # The other rows' mean target holds the row's own with a minus sign, so it is left out.
        return (fitted - own * (leverages * (n / (n - 1)))) / (1 - 1 / n - leverages)


def product(tall: Floats, small: Floats) -> Floats:
    """tall @ small, stored by columns. NumPy is much faster on long runs than on rows of k."""
    return (small.T @ tall.T).T


def columns_for(matrix: Floats, labels: Labels) -> Floats:
    """(n, k): each label's column of the matrix, stored by columns like `product`."""
    return matrix.take(labels, axis=1).T


def regularised(covariance: Floats, share: float) -> Floats:
    """With this share of the mean variance added. Scores sum to zero, so theirs is singular."""
    size = len(covariance)
    return covariance + (share * np.trace(covariance) / size + 1e-100) * np.eye(size)


def _eigenpairs(gram: Floats) -> tuple[Floats, Floats]:
    eigenvalues, vectors = np.linalg.eigh(gram)
    kept = eigenvalues > _LEAST_EIGENVALUE * eigenvalues[-1]
    return eigenvalues[kept], vectors[:, kept]
