"""Recovered labels for each model of a stack, from the rounds of `onebit.labels`."""

import numpy as np

from onebit.classifier.training.problem import Problem
from onebit.classifier.training.weights import FINAL, Float32s
from onebit.common.randomness import Stream, generator
from onebit.labels.ridge import Ridge
from onebit.labels.rounds import replay_rounds, run_rounds

# With more rows for each feature, a wrong label is not memorised, and T does as well alone.
_MOST_ROWS_A_FEATURE = 40
_LEAST_ROWS = 20
_LEAST_WRONG = 0.08


def is_worth_recovering(problem: Problem, wrong_share: float) -> bool:
    """Whether enough labels seem wrong, and softmax regression could memorise them."""
    return (
        wrong_share >= _LEAST_WRONG and _LEAST_ROWS <= problem.n <= _MOST_ROWS_A_FEATURE * problem.d
    )


def given_targets(problem: Problem) -> Float32s:
    """(models, k, n): the labels as they are."""
    one_hot = np.eye(problem.k, dtype=np.float32).take(problem.labels, axis=1)
    return np.broadcast_to(one_hot, (problem.folds + 1, *one_hot.shape))


def recovered_targets(problem: Problem, seed: int) -> Float32s:
    """(models, k, n): each model's posterior of its own rows.

    A fold's rounds never see its held-out rows, whose labels would otherwise come back to them
    through the other rows' posteriors. Only a few numbers, such as λ and T, are from all rows.
    """
    order = generator(seed, 0, Stream.FOLDS).permutation(problem.n)
    labels = problem.labels[order]
    ridge = Ridge(problem.dense_rows(order))
    rounds = run_rounds(ridge, labels, problem.k)

    targets = np.zeros((problem.folds + 1, problem.k, problem.n), np.float32)
    targets[FINAL][:, order] = rounds.posterior.T
    for fold in range(problem.folds):
        kept = problem.fold[order] != fold
        replayed = replay_rounds(Ridge(ridge.rows[kept]), labels[kept], problem.k, rounds.history)
        targets[fold][:, order[kept]] = replayed.posterior.T
    return targets
