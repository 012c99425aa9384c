"""The training rows as the cavity argument sees them: groups of rows that have one variance.

Averaging each class turns X into k rows of class averages and n − k rows of pure noise. While k
is small beside n, only the noise matters to the weights' response. With many classes, the averages
use up a good share of the free weights too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from onebit.common.arrays import Floats
from onebit.datasets.mixture import Mixture
from onebit.theory.symmetry import COMMON, CONTRAST, label_matrix, mean_covariance

_NEWTON_STEPS = 100


@dataclass(frozen=True)
class RowGroups:
    """Counts and variances (groups, 1), the noise first.

    YᵀY is the sum of a part `between` classes and a part `within` them, as eigenvalues (2, 1).
    """

    counts: Floats
    variances: Floats
    between: Floats
    within: Floats

    @classmethod
    def few_classes(cls, mixture: Mixture) -> Self:
        between = mixture.m * label_matrix(mixture) ** 2
        counts = np.array([[mixture.n]], dtype=float)
        variances = np.array([[mixture.common_sigma**2]], dtype=float)
        return cls(counts, variances, between, mixture.m - between)

    @classmethod
    def any_classes(cls, mixture: Mixture) -> Self:
        n = mixture.n
        k = mixture.k
        m = mixture.m
        if mixture.sampling == "iid":
            # The expected number of classes that have a row.
            classes = k * (1 - (1 - 1 / k) ** n)
            within = cls.few_classes(mixture).within * (1 - classes / n)
        else:
            classes = k
            drawn = mixture.draw_counts(np.random.default_rng(0))
            trace = n - np.sum(drawn**2 / drawn.sum(axis=1, keepdims=True))
            within = np.array([[0], [max(trace, 0) / (k - 1)]])
        C = n / classes * mean_covariance(mixture)[:, 0]
        # Half a row keeps the problem strictly convex where every class has just one.
        counts = np.array([[max(n - classes, 0.5)], [1], [classes - 1]], dtype=float)
        variances = mixture.common_sigma**2 + np.array([[0], [C[COMMON]], [C[CONTRAST]]])
        return cls(counts, variances, m - within, within)

    def response(self, fitted: Floats, unfitted: Floats) -> Floats:
        """The b at which Σ count·vb/(1 + vb) rows are fitted, and the others are not.

        The ratio of the two is concave in b, so Newton's method rises to the root from 0.
        """
        b = np.zeros_like(fitted)
        total = self.counts.sum()
        wanted = fitted / unfitted
        for _ in range(_NEWTON_STEPS):
            left = self.counts / (1 + self.variances * b)
            share = left / left.sum(axis=0)
            ratio = b * np.sum(share * self.variances, axis=0)
            slope = total * np.sum(share**2 * self.variances / self.counts, axis=0)
            step = (wanted - ratio) / slope
            b = b + step
            if len(self.counts) == 1 or np.all(step <= 1e-13 * b):
                break
        return b
