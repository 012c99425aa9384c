"""Two linear discriminants that turn ridge's k scores into logits."""

from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats
from onebit.labels.ridge import product, regularised

_SHRINKAGE = 1e-3


class Discriminants(NamedTuple):
    """The joint discriminant, and then the separate one. Neither includes the classes' shares."""

    logits: Floats  # (2, n, k)
    slopes: Floats  # (2, k, k): the change of the logits with the scores


def discriminants(scores: Floats, posterior: Floats, noise_gain: float) -> Discriminants:
    """Fit both to the scores, with the posterior as each row's membership of the classes.

    The joint one undoes least squares' masking of one class by others, but has k² parameters.
    The separate one reads only each class's own score, so it needs far fewer rows.
    `noise_gain` is the variance that the scores would have for random targets of variance 1.
    """
    n = len(scores)
    centred = scores - scores.mean(axis=0)
    # One extra row at the centre gives an empty class a mean.
    sizes = posterior.sum(axis=0) + 1
    means = posterior.T @ centred / sizes[:, None]
    within = (centred.T @ centred - (means.T * sizes) @ means) / n
    # Where the scores vary less than that, as with more classes than features, all that is left
    # is the mark of the row's own label, and it must not be magnified.
    floor = noise_gain * np.einsum("ij,ij->j", posterior, posterior) / n
    covariance = regularised(within + np.diag(floor), _SHRINKAGE)

    precision = np.asarray(np.linalg.inv(covariance), dtype=np.float64)
    joint = _joint_logits(centred, means, precision, posterior / sizes)

    own_means = np.maximum(np.diag(means), 0)
    slopes = own_means / np.diag(covariance) * (1 - sizes / sizes.sum())
    separate = (centred - own_means / 2) * slopes
    logits = np.stack([joint.T, separate.T]).mT
    return Discriminants(logits, np.stack([precision @ means.T, np.diag(slopes)]))


def _joint_logits(scores: Floats, means: Floats, precision: Floats, own_shares: Floats) -> Floats:
    """Minus half the squared distance to each class's mean, with the row left out of that mean."""
    whitened = product(scores, precision)
    row_norms = np.einsum("ij,ij->i", whitened, scores)[:, None]
    mean_norms = np.einsum("ij,ij->i", means @ precision, means)
    distances = row_norms - product(whitened, 2 * means.T) + mean_norms
    return (row_norms - distances / (1 - own_shares) ** 2) / 2
