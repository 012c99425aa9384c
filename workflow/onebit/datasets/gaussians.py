"""Classes that are Gaussian, with any covariances and shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from onebit.common.arrays import Floats, Integers

ByClass = float | tuple[float, ...]  # one number for all classes, or one for each


@dataclass(frozen=True)
class Gaussians:
    """Class a is N(means[a], σ_a²·FFᵀ), where F is `roots[group[a]]`, or I without `roots`.

    Classes whose covariances differ only in size thus share their matrices. `sigma` is one number
    or k of them, and without `priors` the classes are equally likely.
    """

    means: Floats
    sigma: ByClass = 1.0
    priors: Floats | None = None
    roots: Floats | None = None
    group: Integers | None = None

    @classmethod
    def of(
        cls,
        means: Floats,
        sigma: ByClass,
        priors: tuple[float, ...] | None,
        spectrum: ByClass | None,
        basis: Floats | None,
    ) -> Self:
        """With a `basis`, the noise's eigenvalues fall as j^−`spectrum` along it."""
        shares = np.array(priors) if priors else None
        if basis is None or spectrum is None:
            return cls(means, sigma, shares)
        k, d = means.shape
        decays, group = np.unique(np.broadcast_to(spectrum, k), return_inverse=True)
        values = np.arange(1.0, d + 1) ** -decays[:, None]
        roots = basis * np.sqrt(values / values.mean(axis=1, keepdims=True))[:, None, :]
        return cls(means, sigma, shares, roots, group)

    @property
    def sigmas(self) -> Floats:
        return np.full(len(self.means), self.sigma, float)

    @property
    def groups(self) -> Integers:
        return np.zeros(len(self.means), int) if self.group is None else self.group

    def colour(self, group: int, white: Floats) -> Floats:
        """Rows of standard normals, given the covariance FFᵀ of this group."""
        return white if self.roots is None else white @ self.roots[group].T

    def noise(self, labels: Integers, rng: np.random.Generator) -> Floats:
        """A row of noise for each of these classes."""
        rows = rng.standard_normal((len(labels), self.means.shape[1]))
        for group in range(0 if self.roots is None else len(self.roots)):
            members = self.groups[labels] == group
            rows[members] = self.colour(group, rows[members])
        rows *= self.sigmas[labels, None]
        return rows

    def rows(self, labels: Integers, rng: np.random.Generator) -> Floats:
        """A row of each of these classes."""
        rows = self.noise(labels, rng)
        rows += self.means[labels]
        return rows
