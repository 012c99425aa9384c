"""Trains the models of a study's own data, and stores them with the tables that describe them."""

import json
import math
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onebit.cache.storage import Store
from onebit.classifier.assessment import Assessment, Estimate
from onebit.classifier.comparison import Entry, compare
from onebit.classifier.fitting import Fit
from onebit.classifier.label_check import LabelCheck, check_labels
from onebit.classifier.training.trainer import Trainer
from onebit.common.arrays import Integers
from onebit.common.notes import Detail, Note, notes_from_json, on_rows, texts
from onebit.common.sizes import Budget
from onebit.datasets.trials import SplitTrial
from onebit.features.sampling import copies, groups_of

_UNWEIGHTED = Estimate(math.nan, math.nan, math.nan, math.nan)


def put_models(file: Store, fit: Fit, budget: Budget, dataset: Store, trial: SplitTrial) -> None:
    """The test rows only report: validation on the training rows makes every choice."""
    classes = fit.classes
    exported, entries = compare(fit, budget)
    compact = exported[-1]
    test = trial.raw[trial.test_rows]
    has_test_file = bool(dataset["training_rows"] < len(trial.raw.X))
    if has_test_file:
        compact.model.encoding.check_seen(test, compact.model.needed_columns, "The test file")
    test_groups = groups_in(dataset, trial.test_rows)

    def assess(entry: Entry) -> Assessment:
        answers = entry.model.table_scores(test).argmax(axis=1)
        return fit.assessment(test.X, trial.test_labels, answers, test_groups)

    check = _check_the_file(fit, compact.trainer, dataset, trial)
    label_columns = {
        "label_noise": fit.check_labels(compact.trainer).noise,
        "file_label_noise": check.noise,
        "flipped": int(np.sum(trial.labels != trial.true_labels)),
        "label_check": check.describe(classes),
    }
    file.put_rows("table", [_row(entry, assess(entry), label_columns) for entry in exported])
    file.put_rows("tradeoff", [_row(entry, assess(entry), label_columns) for entry in entries])

    numbers = dataset["row_numbers"][trial.rows]
    notes = [
        *notes_from_json(json.loads(dataset["notes"][0])),
        *_notes_on_trial(dataset["row_numbers"], trial, has_test_file),
        *fit.notes(numbers),
    ]
    held = assess(compact)
    truth, answer = np.nonzero(held.confusion)
    file.put(
        {
            "notes": _note_columns(notes, held.warnings),
            "note_details": _detail_columns(notes),
            "confusion": {
                "class": classes[truth],
                "predicted": classes[answer],
                "rows": held.confusion[truth, answer],
            },
            "doubtful": check.columns(dataset["row_numbers"], classes),
            "models": {entry.name: entry.model.arrays for entry in exported},
        }
    )


def groups_in(dataset: Store, rows: Integers) -> Integers | None:
    return groups_of(dataset["groups"], rows) if "groups" in dataset.names() else None


def _check_the_file(fit: Fit, trainer: Trainer, dataset: Store, trial: SplitTrial) -> LabelCheck:
    """Every row of the training file, trained on or not, with the label that the file gives it.

    The user can mend only those labels, and not the ones that the study flipped.
    """
    rows = np.arange(int(dataset["training_rows"]))
    X = trial.features(rows)
    labels = dataset["labels"][rows]
    positions = np.full(len(rows), -1)
    positions[trial.rows] = fit.rows.positions
    groups = groups_in(dataset, rows)
    units = copies(X, labels) if groups is None else groups
    return check_labels(trainer, X, labels, positions, units)


def _row(entry: Entry, held: Assessment, label_columns: dict[str, Any]) -> dict[str, Any]:
    """One line of models.csv."""
    weighted = asdict(held.weighted or _UNWEIGHTED)
    return {
        "model": entry.name,
        "lambda": entry.candidate.strength,
        "error": held.plain.error,
        **entry.row(),
        "stderr": held.stderr,
        "baseline": held.plain.baseline,
        "test_rows": held.rows,
        "label_noise": label_columns["label_noise"],
        "file_bytes": entry.model.file_bytes,
        "low": held.plain.low,
        "high": held.plain.high,
        **{f"weighted_{name}": value for name, value in weighted.items()},
        **label_columns,
    }


def _notes_on_trial(numbers: Integers, trial: SplitTrial, has_test_file: bool) -> list[Note]:
    """Which of the training file's rows the models were not trained on, or with other labels."""
    held_out = numbers[:0] if has_test_file else numbers[trial.test_rows]
    unused = np.delete(numbers, np.concatenate([trial.rows, trial.test_rows]))
    flipped = numbers[trial.rows[trial.labels != trial.true_labels]]
    return [
        *on_rows("held out to test the models", held_out),
        *on_rows(f"left out of the sample of n = {len(trial.rows):,}", unused),
        *on_rows("given a wrong label on purpose, as c asks", flipped),
    ]


def _note_columns(notes: list[Note], warnings: list[str]) -> dict[str, NDArray]:
    kinds = ["warning"] * len(warnings) + ["note"] * len(notes)
    return {"note": np.array(warnings + texts(notes), str), "kind": np.array(kinds, str)}


def _detail_columns(notes: list[Note]) -> dict[str, NDArray]:
    """All as text, so that a missing count is an empty cell."""
    details = [asdict(detail) for note in notes for detail in note.details]
    columns = {}
    for name in (field.name for field in fields(Detail)):
        cells = ["" if detail[name] is None else detail[name] for detail in details]
        columns[name] = np.array(cells, str)
    return columns
