"""Whether ridge predicts held-out labels better once the others are recovered.

Left-out scores cannot judge that, since a row's label has shaped the other rows' posteriors. So the
rounds are run again without each fold. Only their few chosen numbers have seen its labels.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onebit.common.arrays import Floats, Integers, Labels
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import Rounds, replay_rounds

_FOLDS = 4
_MOST_HELD_OUT = 5000  # rows
# In standard errors: for one gain, for the sum of two, and for a sum that ends the folds early.
_CLEAR = 2.0
_CLEAR_SUM = 3.0
_BEYOND_DOUBT_SUM = 4.5
# Two rows won and two lost are added, or a single row would count as a whole standard error.
_EXTRA_DISAGREEMENTS = 4


class Gains(NamedTuple):
    """What ridge gains from recovery on held-out labels, in standard errors.

    Squared error sees a gain even where hardly any row is misclassified. Agreement is what counts
    in the end, but it moves with only a few rows.
    """

    squared_error: float
    agreement: float
    # In squared error, over the classes' shares alone. Without it there is nothing to recover from.
    over_guessing: float


def is_clearly_better(rounds: Rounds) -> bool:
    """Whether the recovered labels are to replace the given ones."""
    for gains in held_out_gains(rounds):
        if _passes(gains, least_sum=_BEYOND_DOUBT_SUM, least_each=0):
            return True
    return _passes(gains, least_sum=_CLEAR_SUM, least_each=-_CLEAR)


def _passes(gains: Gains, least_sum: float, least_each: float) -> bool:
    return (
        gains.squared_error + gains.agreement > least_sum
        and min(gains.squared_error, gains.agreement) >= least_each
        and gains.over_guessing > _CLEAR
    )


def held_out_gains(rounds: Rounds) -> Iterator[Gains]:
    """After each fold, the gains so far. Given and recovered labels each get their best λ."""
    n = len(rounds.labels)
    on_given = []
    on_recovered = []
    shares = np.bincount(rounds.labels) / n
    on_guessing = shares @ shares - 2 * shares[rounds.labels] + 1
    judged = np.arange(min(n, _MOST_HELD_OUT))
    for fold in np.array_split(judged, math.ceil(_FOLDS * len(judged) / n)):
        given, recovered = _fold_losses(rounds, fold)
        on_given.append(given)
        on_recovered.append(recovered)
        losses = _at_best_lambda(on_recovered)
        squared_error, agreement = _at_best_lambda(on_given) - losses
        over_guessing = on_guessing[: fold[-1] + 1] - losses[0]
        yield Gains(
            _in_standard_errors(squared_error, 0),
            _in_standard_errors(agreement, _EXTRA_DISAGREEMENTS),
            _in_standard_errors(over_guessing, 0),
        )


def _fold_losses(rounds: Rounds, fold: Integers) -> tuple[Floats, Floats]:
    """The losses on these rows of ridge on the other rows' given labels, and on recovered ones."""
    rows = rounds.ridge.rows
    k = len(rounds.transition)
    ridge = Ridge(np.delete(rows, fold, axis=0), held_out=rows[fold])
    training = np.delete(rounds.labels, fold)
    held_out = rounds.labels[fold]

    given = ridge.held_out_scores(np.eye(k)[training])
    recovered = ridge.held_out_scores(replay_rounds(ridge, training, k, rounds.history).posterior)
    # The recovered scores are for the true class, but the held-out labels have passed through T.
    through_noise = recovered @ rounds.transition
    return _losses(given, given, held_out), _losses(recovered, through_noise, held_out)


def _losses(class_scores: Floats, label_scores: Floats, labels: Labels) -> Floats:
    """(2, λ, rows): the squared error, and whether the predicted class differs from the label."""
    own = label_scores[:, np.arange(len(labels)), labels]
    squared_error = np.einsum("lij,lij->li", label_scores, label_scores) - 2 * own + 1
    return np.stack([squared_error, class_scores.argmax(axis=2) != labels])


def _at_best_lambda(losses_by_fold: list[Floats]) -> Floats:
    """(2, rows): each loss at the λ where its mean is least."""
    losses = np.concatenate(losses_by_fold, axis=2)
    return losses[[0, 1], losses.sum(axis=2).argmin(axis=1)]


def _in_standard_errors(gains: Floats, extra_variance: float) -> float:
    """The paired statistic, with the variance that the gains would have if their mean were 0."""
    if not gains.any():
        return 0.0
    return float(gains.sum() / math.sqrt(gains @ gains + extra_variance))
