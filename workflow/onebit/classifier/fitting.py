"""From labelled rows to the models that can be shipped."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.model import Model
from onebit.classifier.names import exported_models
from onebit.classifier.refinement import Loss
from onebit.classifier.selection import Choice, Fold, families, to_export, validate
from onebit.common.arrays import Floats
from onebit.datasets.labels import Labels
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator
from onebit.datasets.sampling import folds
from onebit.solvers import solve_path
from onebit.solvers.penalties import solver_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidate:
    """The model that validation chose from one family."""

    choice: Choice
    lambda_: float
    model: Model
    nonzeros: int

    def summary(self, X: NDArray, truth: NDArray[np.str_]) -> dict[str, str | float]:
        """Its row of models.csv, with its error on the test rows X."""
        family, model = self.choice.family, self.model
        return {
            "model": family.name,
            "lambda": self.lambda_,
            "error": float(np.mean(model.predict(X) != truth)),
            "bytes": model.nbytes,
            "name_bytes": model.name_bytes,
            "penalty": family.penalty,
            "method": self.choice.method,
            "budget": family.budget or model.weights.size,
            "nonzeros": self.nonzeros,
            "validation_error": self.choice.error,
        }


@dataclass(frozen=True)
class Fitted:
    candidates: list[Candidate]
    exported: dict[str, Candidate]


def fit_models(
    X: NDArray,
    labels: Labels,
    classes: NDArray[np.str_],
    features: NDArray[np.str_],
    lambdas: Mapping[str, Sequence[float]],
    *,
    nonzeros: int | None = None,
    intercept: bool = True,
    scale: bool = True,
    solver: str = "path",
    seed: int = 0,
    threads: int = 1,
) -> Fitted:
    """Solve each penalty along its λ grid, and choose every model by five-fold validation.

    X is in its own units, and `labels` are positions in `classes`.
    """

    def solve(X: NDArray, labels: Labels) -> tuple[Preprocessing, Loss, dict[str, Floats]]:
        fitted = Preprocessing.fit(X, labels, len(classes), intercept=intercept, scale=scale)
        Z, Y = fitted.problem(X, labels)
        paths = {
            name: solve_path(Z, Y, name, grid, solver_for(name, solver), threads=threads).weights
            for name, grid in lambdas.items()
        }
        return fitted, Loss.of(Z, Y), paths

    def solved_folds() -> Iterator[Fold]:
        for number, (kept, held) in enumerate(folds(labels, generator(seed, 0, Stream.FOLDS))):
            log.info("Validating on fold %d", number)
            fitted, loss, paths = solve(X[kept], labels[kept])
            yield Fold(loss, paths, fitted.intercept, fitted.apply(X[held]), labels[held])

    choices = validate(families(lambdas, X.shape[1] * len(classes), nonzeros), solved_folds())
    preprocessing, loss, paths = solve(X, labels)
    candidates = []
    for choice in choices:
        W = choice.weights(paths, loss)
        model = Model.pack(choice.family.kind, W, preprocessing, classes, features)
        lam = lambdas[choice.family.penalty][choice.index]
        candidates.append(Candidate(choice, lam, model, int(np.count_nonzero(W))))
    exported = {
        name: candidates[choices.index(to_export(choices, name, nonzeros))]
        for name in exported_models(lambdas)
    }
    return Fitted(candidates, exported)
