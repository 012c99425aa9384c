"""Draws of a training set, with each class's rows reduced to their average and a random field.

Beside its average, class a has n_a − 1 rows of pure noise. The cavity argument replaces them by a
curvature and a field, which depend on χ[a, ℓ], the response of column ℓ to one such row, and on
V[a], the covariance of that row's scores. docs/moments.md has the equations.
"""

from collections.abc import Sequence

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.datasets.gaussians import Gaussians
from onebit.theory.draws import class_averages


def square_root(S: Floats) -> Floats:
    """The symmetric one, so that a frozen draw moves continuously with S."""
    values, vectors = np.linalg.eigh(S)
    return np.asarray(vectors * np.sqrt(values.clip(0))[..., None, :] @ vectors.mT)


class Cavity:
    """Each draw has its `classes`, all with the same covariances, and its `counts` (k, k).

    Row a of `B` (draws, k, d) is √n_a times the average of class a, and `P` holds its targets. With
    an intercept, they are measured from the `centre` of all rows and from the label `shares`.
    """

    def __init__(
        self,
        classes: Sequence[Gaussians],
        counts: Sequence[Integers],
        intercept: bool,
        rng: np.random.Generator,
    ) -> None:
        self.noise = classes[0]
        k, d = self.noise.means.shape
        roots = self.noise.roots
        self.shapes = np.eye(d)[None] if roots is None else roots @ roots.mT
        # Class a's covariance is loadings[a] @ shapes.
        self.loadings = (
            np.eye(len(self.shapes))[self.noise.groups] * self.noise.sigmas[:, None] ** 2
        )
        table = np.array(counts, float)
        sizes = table.sum(axis=2, keepdims=True)
        self.rows = (sizes[..., 0] - 1).clip(0).mean(axis=0)  # of pure noise, in each class
        drawn = self.noise.noise(np.tile(np.arange(k), len(table)), rng).reshape(-1, k, d)
        B, P = class_averages(np.array([each.means for each in classes]), drawn, table)
        # What is left of the labels within each class meets the noise of its rows.
        self.scatter = table[..., None] * np.eye(k) - P[..., None] * P[..., None, :]
        root = np.sqrt(sizes)
        if intercept:
            self.centre = (root * B).sum(axis=1) / sizes.sum(axis=1)
            self.shares = (root * P).sum(axis=1) / sizes.sum(axis=1)
        else:
            self.centre = np.zeros((len(table), d))
            self.shares = np.zeros((len(table), k))
        self.B = B - root * self.centre[:, None]
        self.P = P - root * self.shares[:, None]
        white = rng.standard_normal((len(self.shapes), len(table) * k, d))
        coloured = np.array([self.noise.colour(group, rows) for group, rows in enumerate(white)])
        self._fields = (
            coloured.reshape(-1, len(table), k, d).swapaxes(0, 1).reshape(len(table), -1, d)
        )

    def curvature(self, chi: Floats) -> Floats:
        """The noise rows' part of H, for one column's χ (k) or for each of several (k, columns)."""
        return np.tensordot((self.rows / (1 + chi.T)) @ self.loadings, self.shapes, 1)

    def field(self, chi: Floats, V: Floats, draws: slice) -> Floats:
        """The noise rows' part of h: (draws, k, d)."""
        residuals = self.scatter[draws] + self.rows[:, None, None] * V
        residuals /= (1 + chi[:, :, None]) * (1 + chi[:, None, :])
        roots = square_root(np.einsum("ag,nalm->nglm", self.loadings, residuals, optimize=True))
        return np.asarray(roots.reshape(len(roots), -1, len(chi)).mT @ self._fields[draws])

    def traces(self, R: Floats) -> Floats:
        """tr(Σ_a R) for each class, and for each R of a stack."""
        return np.asarray(self.loadings @ np.tensordot(self.shapes, R, ([1, 2], [-2, -1])))

    def variances(self, W: Floats) -> Floats:
        """V: the mean of WᵀΣ_aW over some draws' weights (draws, k, d)."""
        products = (W.reshape(-1, W.shape[2]) @ self.shapes).reshape(-1, *W.shape)
        return np.tensordot(self.loadings, (products @ W.mT).mean(axis=1), 1)
