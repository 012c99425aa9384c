"""Trains the models of a study's own data, and stores them with the tables that describe them."""

import json
from typing import Any

import numpy as np

from onebit.classifier.assessment import Assessment
from onebit.classifier.comparison import Entry, compare
from onebit.classifier.fitting import Fit
from onebit.datasets.trials import SplitTrial
from onebit.pipeline import settings
from onebit.pipeline.storage import Store


def fit_trial(dataset: Store, trial: SplitTrial, wanted: settings.Fit, file: Store) -> None:
    """The test rows only report: validation on the training rows makes every choice."""
    classes, data, test = dataset["classes"], wanted.block.data, trial.features(trial.test_rows)
    fit = Fit(
        trial.features(trial.rows),
        trial.labels,
        classes,
        trial.encoding,
        class_weight=wanted.class_weight,
        scale=data.scale,
        intercept=data.intercept,
        seed=wanted.seed,
    )
    exported, entries = compare(fit, wanted.budget)
    noise, doubt = fit.label_quality

    def assess(entry: Entry) -> Assessment:
        answers = entry.model.scores(test).argmax(axis=1)
        return Assessment.of(classes, test, trial.test_labels, answers, trial.labels)

    def row(entry: Entry) -> dict[str, Any]:
        held = assess(entry)
        start = {"model": entry.name, "lambda": entry.candidate.strength, "error": held.error}
        end = {"stderr": held.stderr, "baseline": held.baseline, "test_rows": held.rows}
        return (
            start | entry.row() | end | {"label_noise": noise, "file_bytes": entry.model.file_bytes}
        )

    compact, order = assess(exported[-1]), np.argsort(-doubt, kind="stable")
    order = order[: np.count_nonzero(doubt > 0.5)]
    scores = fit.held_out_scores[:, order]
    file.put_rows("table", list(map(row, exported)))
    file.put_rows("tradeoff", list(map(row, entries)))
    notes = [*json.loads(dataset["notes"][0]), *fit.notes, *compact.warnings]
    file.put(
        {
            "notes": {"note": np.array(notes, dtype=str)},
            "confusion": {
                "class": np.repeat(classes, len(classes))[compact.confusion.ravel() > 0],
                "predicted": np.tile(classes, len(classes))[compact.confusion.ravel() > 0],
                "rows": compact.confusion[compact.confusion > 0],
            },
            "doubtful": {
                "row": dataset["row_numbers"][trial.rows[order]],
                "label": classes[trial.labels[order]],
                "predicted": classes[scores.argmax(axis=0)],
                "doubt": doubt[order],
            },
            "models": {entry.name: entry.model.arrays for entry in exported},
        }
    )
