"""Recover the true labels from the features, or keep the given ones. See docs/wrong-labels.md."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from onebit.common.arrays import Floats, Labels, finite_floats
from onebit.common.randomness import Stream, generator
from onebit.labels.arguments import check_whole, checked_labels
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import run_rounds
from onebit.labels.safety import is_clearly_better

_LEAST_ROWS = 20
_LEAST_WRONG = 0.02  # of the labels


@dataclass(frozen=True)
class RecoveredLabels:
    """What `recover_labels` found.

    Attributes
    ----------
    posterior : ndarray of shape (n, k)
        Each row's probabilities of its true class. If the labels were kept, it is exactly one-hot.
    transition : ndarray of shape (k, k)
        Row a has the estimated shares of the labels that class a was given, also if the labels
        were kept. It covers only the noise that can be seen: wrong labels that follow the
        features look right.
    is_recovered : bool
        False if the given labels were kept.
    reason : str
        One sentence that says why the labels were recovered or kept.
    """

    posterior: Floats
    transition: Floats
    is_recovered: bool
    reason: str


def recover_labels(
    X: ArrayLike, labels: ArrayLike, *, k: int | None = None, seed: int = 0
) -> RecoveredLabels:
    """Estimate each row's true class from the features and from labels that may be wrong.

    The given labels are kept unless the recovered ones are clearly better on held-out rows.

    Parameters
    ----------
    X : array of shape (n, d)
        The features. They are centred here, but their relative scales are kept, as in ridge.
    labels : array of shape (n,)
        Whole numbers from 0. Any other labels are numbered in sorted order.
    k : int, optional
        The number of classes. It is needed only if the last classes have no rows. A class with no
        rows gets the probability 0.
    seed : int, default=0
        The seed of the folds.

    Returns
    -------
    RecoveredLabels
        Its `posterior` can take the place of one-hot labels in `solve_path`.

    Examples
    --------
    >>> import numpy as np
    >>> from onebit.labels import recover_labels
    >>> rng = np.random.default_rng(0)
    >>> true = np.arange(400) % 4
    >>> X = 6 * np.eye(4, 300)[true] + rng.normal(size=(400, 300))
    >>> labels = np.where(rng.random(400) < 0.4, rng.integers(4, size=400), true)
    >>> recovered = recover_labels(X, labels)
    >>> recovered.is_recovered, int(np.sum(recovered.posterior.argmax(axis=1) != true))
    (True, 0)
    """
    features = finite_floats("X", X, 2, "(n, d)")
    n = len(features)
    given, k = checked_labels(labels, n, k)
    check_whole("seed", seed, 0)

    # The folds and samples further down are runs of rows, so shuffle once.
    order = generator(seed, 0, Stream.FOLDS).permutation(n)
    present, positions = np.unique(given[order], return_inverse=True)
    found = _recover(features[order], positions, len(present))

    posterior = np.zeros((n, k))
    posterior[np.ix_(order, present)] = found.posterior
    transition = np.eye(k)
    transition[np.ix_(present, present)] = found.transition
    return RecoveredLabels(posterior, transition, found.is_recovered, found.reason)


def _recover(X: Floats, labels: Labels, k: int) -> RecoveredLabels:
    """For rows in random order, and classes that all have rows. X is overwritten."""
    if k < 2:
        return _kept(labels, np.eye(k), "they are all the same")
    if len(labels) < _LEAST_ROWS:
        return _kept(labels, np.eye(k), f"there are fewer than {_LEAST_ROWS} rows")
    # This makes constant columns exactly zero, and keeps the squares within a float's range.
    X -= X[0].copy()
    largest = max(X.max(), -X.min())
    if largest == 0:
        return _kept(labels, np.eye(k), "no feature varies")
    X /= largest

    rounds = run_rounds(Ridge(X), labels, k)
    wrong = 1 - rounds.posterior[np.arange(len(labels)), labels].mean()
    if wrong < _LEAST_WRONG:
        return _kept(labels, rounds.transition, f"fewer than {_LEAST_WRONG:.0%} of them look wrong")
    if not is_clearly_better(rounds):
        why = "recovered ones were not clearly better on held-out rows"
        return _kept(labels, rounds.transition, why)
    reason = (
        f"The labels were recovered, because about {wrong:.0%} of them look wrong and the "
        "recovered ones were clearly better on held-out rows."
    )
    return RecoveredLabels(rounds.posterior, rounds.transition, True, reason)


def _kept(labels: Labels, transition: Floats, why: str) -> RecoveredLabels:
    one_hot = np.eye(len(transition))[labels]
    return RecoveredLabels(
        one_hot, transition, False, f"The given labels were kept, because {why}."
    )
