"""Two linear discriminants that turn ridge's k scores into logits."""

from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.labels.ridge import regularised

_SHRINKAGE = 1e-3


class Discriminants(NamedTuple):
    """The joint discriminant, and then the separate one. Neither includes the classes' shares."""

    logits: Floats  # (2, n, k)
    slopes: Floats  # (2, k, k): the change of the logits with the scores


def discriminants(scores: Floats, posterior: Floats) -> Discriminants:
    """Fit both to the scores, with the posterior as each row's membership of the classes.

    The joint one undoes least squares' masking of one class by others, but has k² parameters.
    The separate one reads only each class's own score, so it needs far fewer rows.
    """
    n = len(scores)
    centred = scores - scores.mean(axis=0)
    # One extra row at the centre gives an empty class a mean.
    sizes = posterior.sum(axis=0) + 1
    means = posterior.T @ centred / sizes[:, None]
    within = (centred.T @ centred - (means.T * sizes) @ means) / n
    covariance = regularised(within, _SHRINKAGE)

    precision = np.linalg.inv(covariance)
    joint = _joint_logits(centred, means, precision, posterior / sizes)

    own_means = np.maximum(np.diag(means), 0)
    slopes = own_means / np.diag(covariance) * (1 - sizes / sizes.sum())
    separate = (centred - own_means / 2) * slopes
    return Discriminants(
        np.stack([joint, separate]), np.stack([precision @ means.T, np.diag(slopes)])
    )


def _joint_logits(scores: Floats, means: Floats, precision: Floats, own_shares: Floats) -> Floats:
    """Minus half the squared distance to each class's mean, with the row left out of that mean."""
    whitened = scores @ precision
    row_norms = np.einsum("ij,ij->i", whitened, scores)[:, None]
    mean_norms = np.einsum("ij,ij->i", means @ precision, means)
    distances = row_norms - 2 * whitened @ means.T + mean_norms
    return (row_norms - distances / (1 - own_shares) ** 2) / 2
