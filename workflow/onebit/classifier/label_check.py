"""Which labels look wrong, by the scores of models that have not seen their rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.calibration import Calibrator
from onebit.classifier.training.credible_noise import Judgement, credible_noise
from onebit.classifier.training.trainer import Trainer
from onebit.classifier.training.weights import FINAL, Float32s
from onebit.common.arrays import Floats, Integers, Labels
from onebit.common.words import counted, some_of
from onebit.labels.calibration import posterior_of

_BATCH_ROWS = 4096
# Where no noise is seen, this keeps the doubts in order without adding up to a row.
_FAINT_NOISE = 1e-30
_HIGHEST_DOUBT = 0.99  # the model of the noise may itself be wrong
_LEAST_ROWS = 50
_LEAST_ROWS_A_CLASS = 8
_WEAK_OVER_BASELINE = 0.75  # of the error of always giving one answer
_ERROR_THAT_HIDES_NOISE = 0.2

_NAMED_CONFUSIONS = 3
_UNSEEN = "Wrong labels that follow the features look right, and are not counted."

TOO_FEW = "the rows are too few"
TOO_WEAK = "the model is too weak"


class Confusion(NamedTuple):
    """So many of the doubtful rows have this label, and look like that class."""

    label: int
    likelier: int
    rows: int


@dataclass(frozen=True)
class LabelCheck:
    """Each label's chance of being wrong, and the likeliest of the other classes.

    `obstacle` says why the check cannot tell whether labels are wrong, and is empty if it can.
    """

    labels: Labels
    doubt: Floats
    likelier: Labels
    transition: Floats
    obstacle: str

    @cached_property
    def doubtful(self) -> Integers:
        """As many rows as are expected to be wrong, the most doubtful first."""
        return np.argsort(-self.doubt, kind="stable")[: round(self.doubt.sum())]

    @property
    def noise(self) -> float:
        """The share of the labels that seem wrong."""
        return len(self.doubtful) / len(self.doubt)

    @property
    def confusions(self) -> list[Confusion]:
        """The commonest first."""
        pairs = np.c_[self.labels, self.likelier][self.doubtful]
        distinct, counts = np.unique(pairs, axis=0, return_counts=True)
        found = np.c_[distinct, counts][np.argsort(-counts, kind="stable")]
        return [Confusion(*row) for row in found.tolist()]

    def describe(self, classes: NDArray) -> str:
        """What was found, in sentences. They never suggest that the other labels are right."""
        if self.obstacle:
            return f"The check cannot tell whether labels are wrong, because {self.obstacle}."
        if not len(self.doubtful):
            return f"No wrong label can be seen, which does not show that all are right. {_UNSEEN}"
        names = classes.tolist()
        confusions = [
            f"{names[label]!r} instead of {names[likelier]!r} ({counted(rows, 'row', 'rows')})"
            for label, likelier, rows in self.confusions[:_NAMED_CONFUSIONS]
        ]
        return (
            f"About {self.noise:.1%} of the labels seem wrong: {len(self.doubtful):,} of "
            f"{len(self.labels):,} rows. Most often the label is {some_of(confusions)}. {_UNSEEN}"
        )

    def columns(self, numbers: Integers, classes: NDArray) -> dict[str, NDArray]:
        """The doubtful rows as a table. `numbers` are all the rows' numbers in their file."""
        return {
            "row": numbers[self.doubtful],
            "label": classes[self.labels[self.doubtful]],
            "predicted": classes[self.likelier[self.doubtful]],
            "doubt": self.doubt[self.doubtful],
        }


def check_labels(
    trainer: Trainer, X: Any, labels: Labels, positions: Integers, units: Integers
) -> LabelCheck:
    """Check any rows, on the features of this trainer.

    `positions` has each row's place among the training rows, or −1 if it is none of them. The
    labels need not be those that were trained on. Rows of one unit do not vouch for each other.
    """
    k = trainer.problem.k
    judgement = _judge(trainer, X, labels, positions, units)
    obstacle = _obstacle(judgement)
    transition = np.eye(k)
    if judgement.calibration.wrong_share and not obstacle:
        transition = judgement.calibration.transition
    others, _ = posterior_of(
        judgement.probabilities.T.astype(float), transition + _FAINT_NOISE, labels
    )
    others[np.arange(len(labels)), labels] = 0
    doubt = _HIGHEST_DOUBT * others.sum(axis=1).clip(max=1)
    return LabelCheck(labels, doubt, others.argmax(axis=1), transition, obstacle)


def _judge(
    trainer: Trainer, X: Any, labels: Labels, positions: Integers, units: Integers
) -> Judgement:
    problem = trainer.problem
    if np.array_equal(positions, problem.held_out) and np.array_equal(labels, problem.labels):
        return trainer.steps.judgement  # training has judged these very rows
    scores = _unseen_scores(trainer, X, positions)
    # Copies of a training row count as that one row.
    weights = np.where(positions < 0, 1, 1 / np.bincount(positions + 1)[positions + 1])
    calibrator = Calibrator(labels, weights, problem.k)
    return credible_noise(calibrator, scores, lambda rows: trainer.features(X[rows]), units)


def _unseen_scores(trainer: Trainer, X: Any, positions: Integers) -> Float32s:
    """(k, n): a training row is scored by its fold's model, and any other by the final one."""
    problem = trainer.problem
    stack = trainer.steps.on_every_fold()
    models = np.where(positions < 0, FINAL, problem.fold[positions])
    scores = np.empty((problem.k, len(positions)), np.float32)
    for model in np.unique(models).tolist():
        rows = np.flatnonzero(models == model)
        for batch in np.array_split(rows, len(rows) // _BATCH_ROWS + 1):
            Z = trainer.features(X[batch]) if model == FINAL else problem.Z[positions[batch]]
            scores[:, batch] = problem.scores(stack[[model]], Z)[0]
    return scores


def _obstacle(judgement: Judgement) -> str:
    k, n = judgement.probabilities.shape
    if n < max(_LEAST_ROWS, _LEAST_ROWS_A_CLASS * k):
        return TOO_FEW
    baseline = 1 - judgement.probabilities.mean(axis=1).max()
    if judgement.own_error >= _WEAK_OVER_BASELINE * baseline:
        return TOO_WEAK
    could_hide_noise = judgement.own_error > min(_ERROR_THAT_HIDES_NOISE, baseline / 2)
    if could_hide_noise and not judgement.calibration.wrong_share:
        return TOO_WEAK
    return ""
