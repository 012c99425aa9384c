"""Whether ridge predicts held-out labels better once the others are recovered.

Left-out scores cannot judge that, since a row's label has shaped the other rows' posteriors. So the
rounds are run again without each fold. Only their few chosen numbers have seen its labels.
"""

import math
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats, Labels
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import Rounds, replay_rounds

_FOLDS = 4
_ENOUGH_ROWS = 5000  # held out, after which no more folds are tried
_CLEAR = 2.0  # standard errors


class Evidence(NamedTuple):
    """The gains from recovery on held-out rows, in standard errors."""

    squared_error: float
    agreement: float

    @property
    def is_clear(self) -> bool:
        return self.squared_error > _CLEAR and self.agreement > -1


def held_out_evidence(rounds: Rounds) -> Evidence:
    """Compare ridge on given and on recovered labels, each at its best λ."""
    rows = rounds.ridge.rows
    n, k = rounds.posterior.shape
    on_given = []
    on_recovered = []
    for fold in np.array_split(np.arange(n), _FOLDS):
        ridge = Ridge(np.delete(rows, fold, axis=0), held_out=rows[fold[:_ENOUGH_ROWS]])
        training = np.delete(rounds.labels, fold)
        held_out = rounds.labels[fold[:_ENOUGH_ROWS]]

        scores = ridge.held_out_scores(np.eye(k)[training])
        on_given.append(_losses(scores, scores, held_out))

        posterior = replay_rounds(ridge, training, k, rounds.history).posterior
        scores = ridge.held_out_scores(posterior)
        # These scores are for the true class, and the held-out labels have passed through T.
        on_recovered.append(_losses(scores, scores @ rounds.transition, held_out))
        if fold[-1] + 1 >= _ENOUGH_ROWS:
            break
    squared_error, agreement = _at_best_lambda(on_given) - _at_best_lambda(on_recovered)
    return Evidence(_in_standard_errors(squared_error), _in_standard_errors(agreement))


def _losses(class_scores: Floats, label_scores: Floats, labels: Labels) -> Floats:
    """(2, λ, rows): the squared error, and whether the predicted class differs from the label."""
    own = label_scores[:, np.arange(len(labels)), labels]
    squared_error = np.einsum("lij,lij->li", label_scores, label_scores) - 2 * own + 1
    return np.stack([squared_error, class_scores.argmax(axis=2) != labels])


def _at_best_lambda(losses_by_fold: list[Floats]) -> Floats:
    """(2, rows): each loss at the λ where its mean is least."""
    losses = np.concatenate(losses_by_fold, axis=2)
    return losses[[0, 1], losses.sum(axis=2).argmin(axis=1)]


def _in_standard_errors(gains: Floats) -> float:
    """The paired statistic, with the variance that the gains would have if their mean were 0."""
    if not gains.any():
        return 0.0
    return float(gains.sum() / math.sqrt(gains @ gains))
