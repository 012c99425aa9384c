"""Any data file, by its name: for training, for testing, or to be classified."""

import csv
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from onebit.common.notes import Note
from onebit.datasets.encoding import Encoding
from onebit.datasets.parameters import Reading
from onebit.errors import InputError
from onebit.readers.idx import read_idx
from onebit.readers.limits import check_file_size
from onebit.readers.npz import read_npy, read_npz
from onebit.readers.rows import Rows, from_arrays

if TYPE_CHECKING:
    from onebit.readers.sheet import Sheet

_UNREAD = {
    ".arff",
    ".xls",
    ".ods",
    ".json",
    ".jsonl",
    ".zip",
    ".xz",
    ".7z",
    ".tar",
    ".pkl",
    ".pickle",
}
_UNREAD |= {".h5", ".hdf5", ".mat", ".feather", ".rds", ".rdata", ".sav", ".dta", ".numbers", ".pt"}


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or path.name.removesuffix(".gz").endswith("-ubyte")


def read_training(paths: Sequence[Path], reading: Reading) -> Rows:
    """`paths` is one file, or the images and the labels of idx."""
    path = paths[0]
    with _naming(path):
        if is_array_file(path):
            return read_npz(path) if path.suffix.lower() == ".npz" else read_idx(*paths)
        from onebit.readers.delimited import NO_HEADER
        from onebit.readers.table import training_rows

        if not reading.label:
            raise InputError(f"{path} is a table, so name the column of its classes with --label.")
        sheet, notes = _sheet(path, reading, reading.label, {reading.label, *reading.categorical})
        if reading.label.startswith("-") and not reading.header:
            reading = replace(reading, label=_from_end(sheet.names, reading.label))
        rows = training_rows(sheet, reading)
        if not reading.header or path.suffix.lower() == ".npy":
            rows = replace(rows, layout=(len(sheet.names), int(str(reading.label))))
        elif sheet.delimiter and rows.labels is not None and reading.label in rows.labels:
            row = rows.numbers[rows.labels.tolist().index(reading.label)]
            raise InputError(
                f"{path}, row {row}: the label is {reading.label!r}, the name of its own column. "
                f"If the header is repeated there, delete it. {NO_HEADER}"
            )
        return replace(rows, notes=notes + rows.notes)


def read_further(
    paths: Sequence[Path], reading: Reading, encoding: Encoding, needed: list[str]
) -> Rows:
    """Rows with the `needed` columns of the training file; labelled, if `reading` has a label."""
    path = paths[0]
    with _naming(path):
        if is_array_file(path) or (path.suffix.lower() == ".npy" and encoding.width is None):
            return _as_trained(path, _arrays(paths, labelled=reading.label is not None), encoding)
        from onebit.readers.table import further_rows

        reading = replace(reading, header=reading.header and encoding.width is None)
        known = [*needed, *encoding.columns][0]
        sheet, notes = _sheet(path, reading, known, {reading.label or "", *encoding.categories})
        if not reading.header:
            sheet = replace(sheet, names=_names_by_position(sheet, encoding))
            if reading.label and encoding.label_position is not None:
                reading = replace(reading, label=str(encoding.label_position))
        if reading.label and reading.label not in sheet.names:
            raise InputError(
                f"{path} has no column {reading.label!r}, so it cannot measure an error. "
                "To label its rows, fit without it and then run onebit classify."
            )
        rows = further_rows(sheet, reading, encoding, needed)
        return replace(rows, notes=notes + rows.notes)


def _arrays(paths: Sequence[Path], labelled: bool) -> Rows:
    if (suffix := paths[0].suffix.lower()) == ".npy":
        return from_arrays(paths[0], read_npy(paths[0]), None)
    return read_npz(paths[0], labelled) if suffix == ".npz" else read_idx(*paths)


def _as_trained(path: Path, rows: Rows, encoding: Encoding) -> Rows:
    """An array has no names, so its columns are the training file's, in order."""
    if len(rows.columns.names) != len(encoding.columns) or encoding.categories:
        raise InputError(
            f"{path} has {len(rows.columns.names)} features, "
            f"but the model takes {len(encoding.columns)}"
            + (", among them categories." if encoding.categories else ".")
        )
    return replace(rows, columns=replace(rows.columns, names=encoding.columns))


def _from_end(names: list[str], position: str) -> str:
    return dict(zip(map(str, range(-len(names), 0)), names, strict=True)).get(position, position)


def _names_by_position(sheet: "Sheet", encoding: Encoding) -> list[str]:
    """A table without a header is laid out as the training table was, with or without its label."""
    names = encoding.columns if encoding.width is None else list(map(str, range(encoding.width)))
    unlabelled = [name for name in names if name != str(encoding.label_position)]
    for layout in (names, unlabelled):
        if len(layout) == len(sheet.names):
            return layout
    raise InputError(
        f"{sheet.source} has {len(sheet.names)} columns, but the model takes {len(unlabelled)}."
    )


def _sheet(
    path: Path, reading: Reading, known: str, as_text: set[str]
) -> tuple["Sheet", list[Note]]:
    import pyarrow as pa

    from onebit.readers import sheet
    from onebit.readers.delimited import Text, read_delimited

    suffix, text, notes = (
        path.suffix.lower(),
        Text(path, lambda: pa.input_stream(path)),
        list[Note](),
    )
    if unread := _UNREAD & {each.lower() for each in path.suffixes[-1 - (suffix == ".gz") :]}:
        raise InputError(
            f"{path}: {min(unread)} files are not read. Save it as CSV, xlsx or Parquet."
        )
    if suffix in (".parquet", ".pq"):
        return sheet.read_parquet(path, {*as_text, *reading.ignore}), notes
    if suffix == ".npy":
        return sheet.from_array(path, read_npy(path)), notes
    if suffix in (".xlsx", ".xlsm"):
        content, others = sheet.workbook_as_csv(path)
        text = Text(path, lambda: pa.BufferReader(content))
        notes += [Note(f"Sheet {name!r} is left out: only the first is read.") for name in others]
    # Without a header the positions may shift, and any column may turn out to be text.
    typed = reading.header and reading.decimal != "comma"
    return read_delimited(
        text, known if reading.header else None, as_text if typed else None
    ), notes


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        check_file_size(path)
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in the memory that is available.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or Parquet.") from error
    except (
        OSError,
        ValueError,
        KeyError,
        NotImplementedError,
        csv.Error,
        BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
