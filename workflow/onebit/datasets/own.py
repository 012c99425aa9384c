"""A user's own rows: read, split, sampled, corrupted, encoded and scaled."""

import json
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from onebit.common.arrays import Integers, Labels
from onebit.common.randomness import Stream, generator
from onebit.datasets.kind import (
    CORRUPTION,
    SAMPLING,
    Block,
    DataKind,
    NoMomentsError,
    Shape,
    sampling_suffix,
    setting,
)
from onebit.datasets.moments import Moments, means_and_covariances, sums_of
from onebit.datasets.trials import SplitTrial, Trial
from onebit.errors import InputError
from onebit.features.labelled import Labelled
from onebit.features.preprocessing import Preprocessing
from onebit.features.sampling import copies, first_rows, split
from onebit.labels.noise import Sampling, check_corruption, corrupt
from onebit.readers.idx import part_files
from onebit.readers.limits import check_file_size, likely_values
from onebit.readers.npz import has_test_set
from onebit.readers.reading import Reading

# A file's size says how many values it holds, but not in what shape.
_LIKELY_FEATURES = 1000
_LIKELY_CLASSES = 10
# The moments have noise of their own, which must be small beside that of a training set.
_POOL_OVER_SAMPLE = 3
_POOL_OVER_FEATURES = 100


@dataclass(frozen=True, kw_only=True)
class OwnData(DataKind):
    """Keys that `table`, `npz` and `idx` share."""

    rule = "own_data"
    usual_trials = 5

    c: float = setting(CORRUPTION, 0.0, ge=0, lt=1)
    sampling: Sampling = setting(SAMPLING, "iid")
    classes: tuple[str, ...] | None = setting("Keep only these classes.", None)
    n: int | None = setting("Train on a stratified sample of this many rows.", None, ge=1)
    test_share: float = setting("Share held out when there is no test file.", 0.2, gt=0, lt=1)
    intercept: bool = setting("Fit an unpenalised intercept.", True)
    scale: bool = setting("Rescale each feature. Set it to false if they share one unit.", True)

    @abstractmethod
    def parts(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        """The training files and any test files."""

    def reading(self) -> Reading:
        return Reading()

    def source(self) -> Path:
        """What the captions call it by."""
        return self.files()[0]

    def files(self) -> tuple[Path, ...]:
        train, test = self.parts()
        return train + test

    def check_for_study(self) -> None:
        if self.classes is not None and len(self.classes) < 2:
            raise InputError("classes must list at least 2 classes")
        for path in self.files():
            check_file_size(path)

    def is_random(self) -> bool:
        train, test = self.parts()
        is_split = not (test or has_test_set(train[0]))
        return self.c > 0 or self.n is not None or is_split

    def shape(self) -> Shape:
        values = max(sum(map(likely_values, self.files())), 1)
        d = min(math.isqrt(values), _LIKELY_FEATURES)
        return Shape(values // d, d, len(self.classes or range(_LIKELY_CLASSES)))

    def folder_name(self) -> str:
        return f"c{self.c:g}{sampling_suffix(self.sampling, '-')}"

    def describe(self) -> str:
        sample = f", n = {self.n}" if self.n else ""
        return f"{self.source().name}{sample}, c = {self.c:g}{sampling_suffix(self.sampling, ', ')}"

    def block(self, seed: int, trials: Sequence[int], files: Sequence[Path]) -> Block:
        from onebit.readers.labelled import read_labelled

        table = read_labelled(*self.parts(), self.reading(), self.classes)
        shared = {
            "features": np.array(table.columns.names),
            "levels": np.array([json.dumps(table.columns.levels)]),
            "labels": table.labels,
            "row_numbers": table.numbers,
            "training_rows": np.array(table.given),
            "notes": np.array([json.dumps([asdict(note) for note in table.notes])]),
        }
        if table.groups is not None:
            shared["groups"] = table.groups
        return Block(table.classes, (self._trial(table, seed, number) for number in trials), shared)

    def moments(self, trial: Trial, labels: Labels | None, files: Sequence[Path]) -> Moments:
        """Of all the rows that are not test rows."""
        assert isinstance(trial, SplitTrial) and labels is not None
        pool = np.setdiff1d(np.arange(len(labels)), trial.test_rows)
        needed = min(_POOL_OVER_SAMPLE * len(trial.rows), _POOL_OVER_FEATURES * trial.feature_count)
        if len(pool) < needed:
            raise NoMomentsError(
                f"{len(pool):,} rows give moments that are good enough only for "
                f"n ≤ {len(pool) // _POOL_OVER_SAMPLE:,}"
            )
        counts = np.bincount(trial.true_labels)
        X = trial.preprocessing.apply(trial.features(pool))
        means, covariances = means_and_covariances(sums_of(X, labels[pool], range(len(counts))))
        return Moments(means, covariances, counts, self.c, None, self.sampling, self.intercept)

    def _trial(self, table: Labelled, seed: int, number: int) -> SplitTrial:
        k = len(table.classes)
        check_corruption(self.c, k)
        rows, test_rows = self._rows(table, seed, number)
        true_labels = table.labels[rows]
        if lost := np.delete(table.classes, true_labels).tolist():
            raise InputError(
                f"Class {lost[0]!r} has no training row left. Raise n, lower test_share, or list "
                "the classes to keep under classes."
            )
        flips = generator(seed, number, Stream.CORRUPTION)
        labels = corrupt(true_labels, k, self.c, self.sampling, flips)
        encoding = table.encoding(rows)
        X = encoding.apply(table.columns[rows])
        preprocessing = Preprocessing.fit(X, labels, k, intercept=self.intercept, scale=self.scale)
        test_labels = table.labels[test_rows]
        return SplitTrial(
            table.columns,
            rows,
            labels,
            true_labels,
            test_rows,
            test_labels,
            preprocessing,
            encoding,
        )

    def _rows(self, table: Labelled, seed: int, number: int) -> tuple[Integers, Integers]:
        """The training rows and the test rows."""
        rows, test_rows = np.split(np.arange(len(table.labels)), [table.given])
        if not table.has_test_file:
            count = max(1, round(self.test_share * len(rows)))
            rng = generator(seed, number, Stream.SPLIT)
            if table.groups is None:
                originals = copies(table.columns.X, table.labels)
            else:
                originals = first_rows(table.groups)
            test_rows, rows = split(table.labels, count, rng, originals)
        if self.n is not None:
            if self.n > len(rows):
                raise InputError(
                    f"n is {self.n:,}, but there are only {len(rows):,} training rows."
                )
            sample, _ = split(table.labels[rows], self.n, generator(seed, number, Stream.SUBSAMPLE))
            rows = rows[sample]
        return rows, test_rows


@dataclass(frozen=True, kw_only=True)
class Table(OwnData):
    """A CSV, TSV, xlsx, Parquet or `.npy` table."""

    kind = "table"

    train: Path = setting("The training table.")
    test: Path | None = setting("The test table.", None)
    label: str = setting("The column that holds the class.")
    ignore: tuple[str, ...] = setting("Columns to leave out.", ())
    categorical: tuple[str, ...] = setting("Columns to read as categories, whatever they hold.", ())
    keep: tuple[str, ...] = setting("Columns to use, though they look like ids or free text.", ())
    header: bool = setting("If false, the columns are named 0, 1, 2, …", True)
    decimal: Literal["point", "comma"] | None = setting(
        "The decimal mark, if the file leaves it in doubt.", None
    )
    group: str | None = setting("The column of groups. A group's rows are held out together.", None)

    def parts(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        return (self.train,), (self.test,) if self.test else ()

    def reading(self) -> Reading:
        return Reading(
            self.label,
            self.ignore,
            self.categorical,
            self.keep,
            self.header,
            self.decimal,
            self.group,
        )


@dataclass(frozen=True, kw_only=True)
class Npz(OwnData):
    """NumPy archives that hold `X` (rows × features) and `y`, and perhaps `X_test` and `y_test`."""

    kind = "npz"

    train: Path = setting("The training archive.")
    test: Path | None = setting("The test archive.", None)
    group: str | None = setting("The array of groups. A group's rows are held out together.", None)

    def reading(self) -> Reading:
        return Reading(group=self.group)

    def parts(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        return (self.train,), (self.test,) if self.test else ()


@dataclass(frozen=True, kw_only=True)
class Idx(OwnData):
    """A folder of files in MNIST's format, packed or not."""

    kind = "idx"

    folder: Path = setting("The folder with `train-images-idx3-ubyte` and the other files.")
    scale: bool = setting("Off by default, since pixels already share one unit.", False)

    def parts(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        return part_files(self.folder, "train"), part_files(self.folder, "test")

    def source(self) -> Path:
        return self.folder
