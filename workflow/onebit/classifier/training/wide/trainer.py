"""The steps in which training on wide rows differs from training on others."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from onebit.classifier.training.candidates import DENSE, Candidate, Size
from onebit.classifier.training.compression import Compressor
from onebit.classifier.training.dense import Dense, DenseTraining
from onebit.classifier.training.trainer import Trainer
from onebit.classifier.training.weights import Stack
from onebit.classifier.training.wide.distillation import WideDistiller
from onebit.classifier.training.wide.problem import WideProblem
from onebit.classifier.training.wide.storage import WideStorage
from onebit.common.arrays import Floats

_SMOOTHING = 0.03  # rows, for naive Bayes
# Pruning takes 300 steps for every so many rows, within these limits on that factor.
_ROWS_FOR_PATIENCE = 2000
_PATIENCE = (0.5, 6.0)
_SEARCH_PATIENCE = 1.5  # at the most, while the size is still to be found


class WideTraining(DenseTraining):
    problem: WideProblem

    def _parts(self) -> list[Stack]:
        return [self.with_noise.stack, self._naive_bayes()]

    def _naive_bayes(self) -> Stack:
        """It errs more than softmax regression, but credits rare features that the other does not.

        Each weight is a log count, less that of a class in which the feature never occurs.
        """
        problem = self.problem
        # Signed hashing makes some features negative.
        signs = np.sign(np.bincount(problem.Z.indices, problem.Z.data))[problem.pairs.features]
        W = np.log1p(problem.counts / _SMOOTHING) * signs / np.sqrt(problem.d)
        return Stack(W.astype(np.float32), np.zeros((len(W), problem.k), np.float32))


class WideTrainer(Trainer):
    """`offset` and `scale` have an entry for each pair of a feature and a class."""

    problem: WideProblem

    def __init__(
        self,
        problem: WideProblem,
        storage: WideStorage,
        class_weights: Floats,
        seed: int,
        progress: Callable[[str], None],
    ) -> None:
        super().__init__(problem, storage, class_weights, seed, progress)
        self.offset = self.offset[problem.pairs.features]
        self.scale = self.scale[problem.pairs.features]
        self.steps = WideTraining(problem, seed, progress)

    @cached_property
    def dense(self) -> Dense:
        """Shifting all of a feature's weights alike changes no prediction, and makes more zeros."""
        dense = super().dense
        is_common = self.problem.pairs.is_common
        W = dense.solved.W.copy()
        common = W[:, 0, is_common].reshape(len(W), -1, self.problem.k)
        if self.problem.k == 2:
            common = common - common[..., :1]
        else:
            common = common - np.median(common, axis=2, keepdims=True)
        W[:, 0, is_common] = common.reshape(len(W), -1)
        return replace(dense, solved=Stack(W, dense.solved.b))

    @cached_property
    def compressor(self) -> Compressor:
        Z = self.problem.Z
        mean_squares = np.bincount(Z.indices, Z.data**2) / np.bincount(Z.indices)
        return Compressor(
            self.validator,
            self.reference,
            units=self.scale / self.scale.max(),
            deviations=np.sqrt(mean_squares)[self.problem.pairs.features],
            patience=float(np.clip(self.problem.n / _ROWS_FOR_PATIENCE, *_PATIENCE)),
            seed=self.seed,
            distiller_type=WideDistiller,
        )

    def train_if_as_good(self, size: Size) -> Candidate | None:
        if size == DENSE:
            return self.reference
        self._announce(size)
        patience = min(self.compressor.patience, _SEARCH_PATIENCE)
        return replace(self.compressor, patience=patience).distil_if_as_good(size)

    def _rival(self, size: Size) -> None:
        return None
