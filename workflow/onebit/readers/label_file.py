"""The labels of a sparse archive, which come in a file of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from onebit.errors import InputError
from onebit.features.encoding import Encoding
from onebit.readers.files import naming, read_further
from onebit.readers.formats import file_format
from onebit.readers.npz import read_npy
from onebit.readers.reading import Reading
from onebit.readers.rows import Rows, one_for_each_row
from onebit.readers.text import Text


def with_labels(rows: Rows, path: Path, reading: Reading) -> Rows:
    """`path` is an array, text with a label a line, or a table with the column `reading.label`."""
    count = len(rows.numbers)
    groups = rows.groups
    with naming(path):
        kind = file_format(path)
        if kind == "npy":
            labels = read_npy(path)
        elif reading.label and kind in ("text", "parquet", "xlsx"):
            table = read_further([path], reading, Encoding([reading.label]), needed=[])
            labels = np.asarray(table.labels)
            if table.groups is not None:
                groups = table.groups
        elif kind == "text":
            labels = np.array(_lines(path, count))
        else:
            raise InputError(
                f"{path} must be an .npy file, text with one label a line, "
                "or a table whose column of classes --label names."
            )
    return replace(rows, labels=one_for_each_row(path, labels, count, "label"), groups=groups)


def _lines(path: Path, count: int) -> list[str]:
    text = Text(path)
    text.check_size(header_lines=0, features=0)
    lines = [line.strip() for line in text.lines()]
    while len(lines) > count and not lines[-1]:
        lines.pop()
    if len(lines) == count + 1:
        raise InputError(
            f"{path} has {len(lines):,} lines for {count:,} rows. "
            "If the first is a header, name the column of classes with --label."
        )
    return lines
