"""Chooses, packs and tests the models of the first trial. The test set only reports."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit import storage
from onebit.export.model import Model
from onebit.export.names import exported_models
from onebit.export.refinement import Loss
from onebit.export.selection import Fold, families, to_export, validate
from onebit.samples import samples

log = logging.getLogger(__name__)


def _joined(files: dict[str, list[str]], name: str) -> dict[str, NDArray]:
    """For each penalty, one array along its whole grid."""

    def part(path: str) -> NDArray:
        with storage.read(path) as file:
            return file[name]

    return {penalty: np.concatenate(list(map(part, paths))) for penalty, paths in files.items()}


def _folds(data: storage.Store, files: dict[str, list[str]]) -> Iterator[Fold]:
    for fold in samples(data, "folds"):
        log.info("Validating on fold %s", fold.name)
        weights = _joined(files, f"folds/{fold.name}/weights")
        yield Fold(Loss.of(*fold.training()), weights, fold.preprocessing.intercept, *fold.test())


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in rows[0]}


def run(
    output: str, *, dataset: str, weights: dict[str, dict[str, list[str]]], nonzeros: int | None
) -> None:
    lambdas = _joined(weights["trials"], "lambdas")
    paths = _joined(weights["trials"], "trials/0/weights")
    with storage.read(dataset) as data:
        classes, features = data["classes"], data["features"]
        candidates = families(paths, len(features) * len(classes), nonzeros)
        choices = validate(candidates, _folds(data, weights["folds"]))
        trial = next(samples(data))
        loss, preprocessing = Loss.of(*trial.training()), trial.preprocessing
        X, truth = trial.raw("test_rows"), classes[trial.group["test_labels"]]

    models, rows = [], []
    for choice in choices:
        family, W = choice.family, choice.weights(paths, loss)
        models.append(model := Model.pack(family.kind, W, preprocessing, classes, features))
        rows.append(
            {
                "model": family.name,
                "lambda": lambdas[family.penalty][choice.index],
                "error": np.mean(model.predict(X) != truth),
                "bytes": model.nbytes,
                "name_bytes": model.name_bytes,
                "penalty": family.penalty,
                "method": choice.method,
                "budget": family.budget or W.size,
                "nonzeros": np.count_nonzero(W),
                "validation_error": choice.error,
            }
        )
    chosen = {n: choices.index(to_export(choices, n, nonzeros)) for n in exported_models(paths)}
    with storage.create(output, "selection", {"dataset": dataset, "nonzeros": nonzeros}) as file:
        file.put({"table": _columns([rows[i] for i in chosen.values()])})
        file.put({"tradeoff": _columns(rows)})
        file.put({"models": {name: models[i].arrays for name, i in chosen.items()}})
