"""Any data file, by its name: for training, for testing, or to be classified."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa

from onebit.common.notes import Note
from onebit.errors import InputError
from onebit.features.encoding import Encoding
from onebit.readers.delimited import read_delimited
from onebit.readers.formats import file_format
from onebit.readers.headers import check_not_a_record, check_not_repeated
from onebit.readers.idx import read_idx
from onebit.readers.libsvm import looks_like_libsvm
from onebit.readers.limits import check_file_size
from onebit.readers.npz import read_npy, read_npz
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows, from_arrays
from onebit.readers.sheet import Sheet, from_array, numbered, tidy
from onebit.readers.sparse_archive import is_sparse_archive
from onebit.readers.table import further_rows, training_rows

_DAMAGE = (OSError, EOFError, ValueError, KeyError, BadZipFile, csv.Error, pa.ArrowException)


def is_sparse(path: Path) -> bool:
    """Whether it is a LIBSVM file or one of SciPy's sparse archives, which `sparse` reads."""
    with naming(path):
        kind = file_format(path)
        if kind == "npz":
            return is_sparse_archive(path)
        return kind == "libsvm" or (kind == "text" and looks_like_libsvm(path))


def read_training(paths: Sequence[Path], reading: Reading) -> Rows:
    """`paths` is one file, or the images and the labels of idx."""
    path = paths[0]
    with naming(path):
        kind = file_format(path)
        if kind in ("npz", "idx"):
            return _arrays(paths, labelled=True, group=reading.group)
        reading = _with_tidy_names(reading)
        label = reading.label
        if not label:
            raise InputError(f"{path} is a table, so name the column of its classes with --label.")
        as_text = {label, *reading.categorical, *filter(None, [reading.group])}
        sheet, notes = _sheet(path, reading, label, as_text, lambda n: n not in reading.ignore)
        if not reading.header:
            label = _from_end(sheet.names, label)
            reading = replace(
                reading, group=reading.group and _from_end(sheet.names, reading.group)
            )
        elif kind in ("text", "xlsx"):
            check_not_a_record(sheet, label)
        if reading.group == label:
            raise InputError(f"The column {label!r} cannot hold both the labels and the groups.")
        rows = training_rows(sheet, replace(reading, label=label))
        if not reading.header or kind == "npy":
            rows = replace(rows, layout=(len(sheet.names), int(label)))
        return replace(rows, notes=notes + rows.notes)


def read_further(
    paths: Sequence[Path], reading: Reading, encoding: Encoding, needed: list[str]
) -> Rows:
    """Rows with the `needed` columns of the training file; labelled, if `reading` has a label."""
    path = paths[0]
    with naming(path):
        kind = file_format(path)
        if kind in ("npz", "idx") or (kind == "npy" and encoding.width is None):
            arrays = _arrays(paths, labelled=reading.label is not None, group=reading.group)
            return _as_trained(path, arrays, encoding)
        reading = _with_tidy_names(reading)
        if encoding.width is not None:
            reading = replace(reading, header=False)
        sheet, notes = _further_sheet(path, reading, encoding, needed)
        if not reading.header and reading.label and encoding.label_position is not None:
            reading = replace(reading, label=str(encoding.label_position))
        if reading.label and reading.label not in sheet.names:
            raise InputError(
                f"{path} has no column {reading.label!r}, so it cannot measure an error. "
                "To label its rows, fit without it and then run onebit classify."
            )
        rows = further_rows(sheet, reading, encoding, needed)
        return replace(rows, notes=notes + rows.notes)


def _with_tidy_names(reading: Reading) -> Reading:
    """Names that the user typed, in the form that a sheet's have."""
    return replace(
        reading,
        label=reading.label and tidy(reading.label),
        group=reading.group and tidy(reading.group),
        ignore=tuple(map(tidy, reading.ignore)),
        categorical=tuple(map(tidy, reading.categorical)),
        keep=tuple(map(tidy, reading.keep)),
    )


def _arrays(paths: Sequence[Path], labelled: bool, group: str | None) -> Rows:
    path = paths[0]
    kind = file_format(path)
    if kind == "npy":
        return from_arrays(path, read_npy(path), None)
    if kind == "npz":
        return read_npz(path, labelled, group=group)
    return read_idx(*paths)


def _as_trained(path: Path, rows: Rows, encoding: Encoding) -> Rows:
    """An array has no names, so its columns are the training file's, in order."""
    if len(rows.columns.names) != len(encoding.columns) or encoding.categories:
        among = ", among them categories" if encoding.categories else ""
        raise InputError(
            f"{path} has {len(rows.columns.names)} features, "
            f"but the model takes {len(encoding.columns)}{among}."
        )
    return replace(rows, columns=replace(rows.columns, names=encoding.columns))


def _from_end(names: list[str], label: str) -> str:
    """The last column is also -1."""
    by_position = {str(position - len(names)): name for position, name in enumerate(names)}
    return by_position.get(label, label)


def _further_sheet(
    path: Path, reading: Reading, encoding: Encoding, needed: list[str]
) -> tuple[Sheet, list[Note]]:
    """Its columns are named as the model names them."""
    label = reading.label or ""
    known = tidy((needed or encoding.columns)[0])
    named = {label, *filter(None, [reading.group])}
    as_text = {*named, *map(tidy, encoding.categories)}
    used = {*named, *map(tidy, needed)}
    sheet, notes = _sheet(path, reading, known, as_text, lambda n: n in used or not reading.header)
    if reading.header:
        # A model of a data frame has the frame's names, which need not be tidy.
        spellings = {tidy(name): name for name in encoding.columns}
        names = [spellings.get(name, name) for name in sheet.names]
    else:
        names = _names_by_position(sheet, encoding)
    return replace(sheet, names=names), notes


def _names_by_position(sheet: Sheet, encoding: Encoding) -> list[str]:
    """A table without a header is laid out as the training table was, with or without its label."""
    names = encoding.columns if encoding.width is None else numbered(encoding.width)
    unlabelled = [name for name in names if name != str(encoding.label_position)]
    for layout in (names, unlabelled):
        if len(layout) == len(sheet.names):
            return layout
    raise InputError(
        f"{sheet.source} has {len(sheet.names)} columns, but the model takes {len(unlabelled)}."
    )


def _sheet(
    path: Path, reading: Reading, known: str, as_text: set[str], is_used: Callable[[str], bool]
) -> tuple[Sheet, list[Note]]:
    """`known` is a column that shows where the header is."""
    kind = file_format(path)
    in_header = known if reading.header else None
    notes: list[Note] = []
    if kind == "npy":
        sheet = from_array(path, read_npy(path))
    elif kind == "parquet":
        from onebit.readers.parquet import read_parquet  # slow to import, as is the next

        sheet = read_parquet(path, {*as_text, *reading.ignore})
    elif kind == "xlsx":
        from onebit.readers.workbook import read_workbook

        sheet, notes = read_workbook(path, in_header, as_text, is_used, reading.decimal)
    elif reading.header and reading.decimal != "comma":
        sheet = read_delimited(path, in_header, as_text)
    else:
        # Without a header the positions may shift, and any column may turn out to be text.
        sheet = read_delimited(path, in_header, None)
    check_not_repeated(sheet)
    return sheet, notes


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        check_file_size(path)
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in the memory that is available.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or Parquet.") from error
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
