"""The label noise that is not just a model's own misfit.

Training gains from treating as noise any row that it cannot fit. The label check and the
probabilities must not do that.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from onebit.classifier.training.calibration import Calibrated, Calibrator
from onebit.classifier.training.neighbours import neighbour_votes
from onebit.classifier.training.problem import softmax
from onebit.classifier.training.weights import Float32s
from onebit.common.arrays import Floats, Integers, Labels
from onebit.labels.calibration import posterior_of
from onebit.labels.estimation import with_share

_PRICE_OF_NOISE = 4.0  # nats, by which noise must beat its absence
_MUCH_NOISE = 0.08  # of the labels; so much is worth a second opinion even if it is no likelier
_VOTE_SMOOTHING = 0.1
# A model confuses similar classes, as people do. So noise that depends on the class must be so
# many times as common as the model's own mistakes, or else explain this share of its log loss.
_OVER_OWN_MISTAKES = 1.1
_CLEAR_GAIN = 0.08
# Labels that the features hardly predict fit any share of noise.
_OVER_GUESSING = 20.0  # nats
_FAR_OVER_OWN_MISTAKES = 3.0
_STRAY_SHARE = 0.02
_STRAY_SHARPENING = 2.0  # times the inverse temperature
_GLARING = 0.05  # a label's chance of being right
_ROWS_OF_A_GROUP = 5  # on average; smaller groups are judged as single rows
_GROUP_CONFIDENCE = 0.99


class Judgement(NamedTuple):
    """The noise, and each row's chances (k, n) of its true class, without its own label."""

    calibration: Calibrated
    probabilities: Float32s

    @property
    def own_error(self) -> float:
        """How often the likeliest class is expected not to be the true one."""
        return float(1 - self.probabilities.max(axis=0).mean())

    def posterior(self, labels: Labels) -> Floats:
        """(k, n): the chances of each row's true class, given its label too."""
        if not self.calibration.wrong_share:
            return np.eye(len(self.probabilities)).take(labels, axis=1)
        return posterior_of(self.probabilities.T, self.calibration.transition, labels)[0].T

    def likelihoods(self, labels: Labels) -> Floats:
        return posterior_of(self.probabilities.T, self.calibration.transition, labels)[1]


def credible_noise(
    calibrator: Calibrator,
    scores: Float32s,
    features_of: Callable[[Integers], Any],
    units: Integers,
) -> Judgement:
    """From held-out scores (k, n), and from the labels of each row's neighbours in other units."""
    labels = calibrator.labels
    clean = _judgement(calibrator.without_noise(scores), [scores])
    noisy = _judgement(calibrator.with_any_noise(scores), [scores])
    is_suspect = noisy.calibration.wrong_share > _MUCH_NOISE or _is_believed(noisy, clean, labels)
    if not is_suspect and not _as_strays(clean, [scores], labels):
        return clean

    # Where the model is wrong and the label right, the neighbours mostly have that label too.
    votes = neighbour_votes(features_of, scores, labels, units)
    smoothed = (1 - _VOTE_SMOOTHING) * noisy.calibration.transition + _VOTE_SMOOTHING / calibrator.k
    opinions = [scores, np.log(smoothed, dtype=np.float32) @ votes]
    clean = _judgement(calibrator.without_noise(*opinions), opinions)
    noisy = _judgement(calibrator.with_any_noise(*opinions), opinions)
    if noisy.calibration.is_by_class and not _stands_out(noisy, clean):
        noisy = _judgement(calibrator.with_uniform_noise(*opinions), opinions)

    if noisy.calibration.evidence < calibrator.evidence_of_guessing + _OVER_GUESSING:
        return clean
    if _is_believed(noisy, clean, labels) and _groups_agree(noisy, clean, labels, units):
        return noisy
    return _as_strays(clean, opinions, labels) or clean


def _judgement(calibration: Calibrated, opinions: list[Float32s]) -> Judgement:
    return Judgement(calibration, softmax(calibration.logits(*opinions)))


def _is_believed(noisy: Judgement, clean: Judgement, labels: Labels) -> bool:
    """Noise must be clearly likelier. In two cases it is enough that it is not clearly less so.

    Those are clear clusters with impure labels, and a few glaring labels. A little doubt about
    every row explains them just as well, but classes that really overlap do not look like that.
    """
    share = noisy.calibration.wrong_share
    gain = noisy.calibration.evidence - clean.calibration.evidence
    if share > _STRAY_SHARE:
        is_plain = share > _FAR_OVER_OWN_MISTAKES * noisy.own_error
    else:
        believed = noisy.posterior(labels)[labels, np.arange(len(labels))]
        is_plain = float(believed.min()) < _GLARING
    return gain > (-_PRICE_OF_NOISE if is_plain else _PRICE_OF_NOISE)


def _as_strays(clean: Judgement, opinions: list[Float32s], labels: Labels) -> Judgement | None:
    """Take the few labels that differ from the answers as noise, if that can be believed.

    A fit can miss one or two wrong labels, since the likelihood hardly changes with their share.
    """
    share = float(np.mean(clean.probabilities.argmax(axis=0) != labels))
    if not 0 < share <= _STRAY_SHARE:
        return None
    before = clean.calibration
    sharper = replace(
        before,
        scales=_STRAY_SHARPENING * before.scales,
        biases=_STRAY_SHARPENING * before.biases,
        noise=with_share(before.noise, before.noise.counts, share),
        wrong_share=share,
    )
    strays = _judgement(sharper, opinions)
    gain = float(np.log(strays.likelihoods(labels) / clean.likelihoods(labels)).sum())
    strays = strays._replace(calibration=replace(sharper, evidence=before.evidence + gain))
    return strays if _is_believed(strays, clean, labels) else None


def _stands_out(noisy: Judgement, clean: Judgement) -> bool:
    is_common = noisy.calibration.wrong_share > _OVER_OWN_MISTAKES * noisy.own_error
    gain = noisy.calibration.evidence - clean.calibration.evidence
    return is_common or gain > _CLEAR_GAIN * abs(clean.calibration.evidence)


def _groups_agree(noisy: Judgement, clean: Judgement, labels: Labels, units: Integers) -> bool:
    """Whether the gain from noise is spread over the groups, by Student's test.

    A person who is unlike the others has many rows that the model gets wrong in the same way.
    """
    _, group = np.unique(units, return_inverse=True)
    count = int(group.max()) + 1
    if len(units) < _ROWS_OF_A_GROUP * count:
        return True
    if count < 2:
        return False
    gains = np.bincount(group, np.log(noisy.likelihoods(labels) / clean.likelihoods(labels)))
    standard_error = gains.std(ddof=1) / np.sqrt(count)
    return bool(gains.mean() > stdtrit(count - 1, _GROUP_CONFIDENCE) * standard_error)
