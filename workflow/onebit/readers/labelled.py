"""A user's training and test files, as one table with numbered classes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onebit.common.notes import Detail, Note, name_rows, on_rows
from onebit.common.words import quoted
from onebit.errors import InputError
from onebit.features.classes import Names, check_known, choose_classes, looks_measured, number
from onebit.features.columns import Columns
from onebit.features.labelled import Labelled
from onebit.features.sampling import copies
from onebit.features.spelling import match, match_categories, value_of, without_zero_decimals
from onebit.readers.encoded import check_encoded_size, on_gaps, on_pooled
from onebit.readers.files import is_sparse, read_further, read_training
from onebit.readers.npz import has_test_set, read_npz
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows

log = logging.getLogger(__name__)


def read_labelled(
    train: Sequence[Path],
    test: Sequence[Path],
    reading: Reading,
    wanted: Sequence[str] | None = None,
) -> Labelled:
    """`train` and `test` each hold one file, or two for idx. `test` may be empty."""
    for file in (*train[:1], *test[:1]):
        _refuse_sparse(file)
    path = train[0]
    log.info("Reading %s", path)
    rows = read_training(train, reading)
    if reading.group and rows.groups is None:
        raise InputError(f"{path} holds no array {reading.group!r} of groups.")
    table, names = training_table(rows, path, reading, wanted)
    encoding = table.encoding(np.arange(table.given))
    check_encoded_size(str(path), table.given, encoding)
    table = replace(table, notes=table.notes + on_pooled(encoding))

    if test:
        path = test[0]
        reading = replace(reading, label=reading.label or "y")
        test_rows = read_further(test, reading, encoding, encoding.columns)
    elif has_test_set(path):
        test_rows = read_npz(path, part="_test", group=reading.group)
        if test_rows.columns.names != encoding.columns:
            raise InputError(f"{path}: X_test and X have different numbers of features.")
    else:
        return table
    return with_test_rows(table, names, test_rows, path, wanted)


def _refuse_sparse(path: Path) -> None:
    if is_sparse(path):
        raise InputError(
            f"{path} is a LIBSVM file or a sparse archive. A study does not take those, and "
            "onebit fit takes one as the test file only if the training file is sparse too."
        )


def training_table(
    rows: Rows, path: Path, reading: Reading, wanted: Sequence[str] | None = None
) -> tuple[Labelled, list[str]]:
    """Also gives every label that the rows have, whether it is `wanted` or not."""
    names, merged = _with_whole_numbers_merged(_labels_of(rows, path), rows)
    if not wanted:
        _refuse_measurements(names[names != ""], reading, path)
    classes = choose_classes(names[names != ""], wanted, str(path))
    table = _labelled(rows, names, classes)
    return replace(table, notes=table.notes + merged), np.unique(names).tolist()


def with_test_rows(
    table: Labelled, known: list[str], rows: Rows, path: Path, wanted: Sequence[str] | None = None
) -> Labelled:
    """`known` has the training file's labels."""
    names = _spelt_as(_labels_of(rows, path), known)
    if not wanted:
        check_known(names[names != ""], table.classes, str(path))
    tested = _labelled(rows, names, table.classes)
    if not tested.given:
        raise InputError("The test file has no labelled row of the chosen classes.")
    return _without_copied_test_rows(_joined(table, tested))


def _labels_of(rows: Rows, path: Path) -> Names:
    if rows.labels is None:
        raise InputError(f"{path} has no labels. To label its rows, run onebit classify.")
    return rows.labels


def _refuse_measurements(labels: Names, reading: Reading, path: Path) -> None:
    label = reading.label or "y"
    if label not in reading.categorical and looks_measured(labels):
        raise InputError(
            f"{path}: the label {label!r} looks like a measurement, with "
            f"{len(np.unique(labels)):,} different numbers in {len(labels):,} rows, and onebit "
            "predicts classes. Cut it into a few ranges or, if its values are classes, list it "
            "under categorical."
        )


def _with_whole_numbers_merged(labels: Names, rows: Rows) -> tuple[Names, list[Note]]:
    """1.0 is the class 1 if there is one; but 1.10 and 007 are names."""
    found = set(np.unique(labels).tolist())
    notes = []
    for name in sorted(found):
        whole = without_zero_decimals(name)
        if whole != name and whole in found:
            numbers = rows.numbers[labels == name]
            text = f"The label {name} is read as {whole}, in {name_rows(numbers)}."
            detail = Detail.of_rows(f"label read as {whole}", numbers, value=name)
            notes.append(Note(text, (detail,)))
            labels = np.where(labels == name, whole, labels)
    return labels, notes


def _spelt_as(labels: Names, known: list[str]) -> Names:
    """Test labels, in the training file's spelling."""
    found, positions = np.unique(labels, return_inverse=True)
    matches = match(found.tolist(), known, value_of)
    return np.where(matches >= 0, np.array(known)[matches], found)[positions]


def _labelled(rows: Rows, names: Names, classes: Names) -> Labelled:
    """The rows of one file that have one of these classes."""
    labels = number(names, classes)
    unlabelled = (names == "") & ~rows.blank
    other_classes = (names != "") & (labels < 0)
    kept = labels >= 0
    columns = rows.columns if kept.all() else rows.columns[kept]
    groups = None if rows.groups is None else rows.groups[kept]
    if groups is not None and np.any(groups == ""):
        where = name_rows(rows.numbers[kept][groups == ""])
        raise InputError(f"Every row needs a group, but none is given in {where}.")
    notes = [
        *rows.notes,
        *on_rows("left out for having no label", rows.numbers[unlabelled]),
        *on_rows("left out for being of other classes", rows.numbers[other_classes]),
        *on_gaps(columns, rows.numbers[kept]),
    ]
    return Labelled(
        columns=columns,
        labels=labels[kept],
        given=int(kept.sum()),
        classes=classes,
        numbers=rows.numbers[kept],
        read=int(np.sum(~rows.blank)),
        notes=notes,
        layout=rows.layout,
        group_names=groups,
    )


def _joined(training: Labelled, test: Labelled) -> Labelled:
    said = {note.text for note in training.notes}
    new = [note.about_test_file() for note in test.notes if note.text not in said]
    group_names, on_groups = _joined_groups(training, test)
    return replace(
        training,
        group_names=group_names,
        columns=_joined_columns(training.columns, test.columns),
        labels=np.concatenate([training.labels, test.labels]),
        numbers=np.concatenate([training.numbers, test.numbers]),
        notes=training.notes + new + on_groups,
    )


def _joined_groups(training: Labelled, test: Labelled) -> tuple[Names | None, list[Note]]:
    if training.group_names is None:
        return None, []
    names = test.group_names
    notes = []
    if names is None:
        names = np.full(test.given, "")
        notes.append(Note("The test rows have no groups, so their interval may be too narrow."))
    elif shared := np.intersect1d(training.group_names, names).tolist():
        text = f"The test rows share the groups {quoted(shared)} with the training rows"
        notes.append(Note(f"{text}, so the error on new groups may be higher."))
    return np.concatenate([training.group_names, names]), notes


def _joined_columns(first: Columns, second: Columns) -> Columns:
    """The second's categories take the first's spelling, and any new ones follow those."""
    if first.is_sparse:
        from scipy import sparse  # slow to import

        return replace(first, X=sparse.vstack([first.X, second.X], format="csr"))
    X = np.vstack([first.X, second.X])
    levels = {}
    for name, known in first.levels.items():
        codes = match_categories(second.levels[name], known)
        new = np.flatnonzero(codes < 0)
        codes[new] = len(known) + np.arange(len(new))
        levels[name] = known + [second.levels[name][position] for position in new]
        X[len(first.X) :, first.names.index(name)] = codes[second.by_name[name].astype(int)]
    return replace(first, X=X, levels=levels)


def _without_copied_test_rows(table: Labelled) -> Labelled:
    """A test row that copies a training row was not held out, and would flatter the model."""
    copied = copies(table.columns.X, table.labels) < table.given
    copied[: table.given] = False
    if not copied.any():
        return table
    (note,) = on_rows("left out for copying a training row", table.numbers[copied])
    if copied[table.given :].all():
        text = f"{note.text} No other is left, so rows of the training file are held out instead."
        note = replace(note, text=text)
    return replace(
        table,
        columns=table.columns[~copied],
        labels=table.labels[~copied],
        numbers=table.numbers[~copied],
        group_names=None if table.group_names is None else table.group_names[~copied],
        notes=[*table.notes, note.about_test_file()],
    )
