"""The two eigenvalues that describe each k × k matrix of a mixture.

Relabelling the classes changes nothing, so every such matrix has one eigenvalue along 1
(`COMMON`) and another on the k − 1 directions across it (`CONTRAST`). They are kept on axis 0.
"""

import numpy as np

from onebit.common.arrays import Floats
from onebit.datasets.mixture import Mixture

COMMON, CONTRAST = 0, 1


def mean_covariance(mixture: Mixture) -> Floats:
    """C, the covariance of one coordinate of the means, as eigenvalues (2, 1)."""
    return np.array([[max(1 + (mixture.k - 1) * mixture.r, 0)], [1 - mixture.r]], dtype=float)


def label_matrix(mixture: Mixture) -> Floats:
    """P, the chance of each label given the class, as eigenvalues (2, 1)."""
    return np.array([[1], [1 - mixture.c * mixture.k / (mixture.k - 1)]], dtype=float)


def diagonal(eigenvalues: Floats, k: int) -> Floats:
    """The diagonal entry of the matrix with these eigenvalues."""
    return (eigenvalues[COMMON] + (k - 1) * eigenvalues[CONTRAST]) / k
