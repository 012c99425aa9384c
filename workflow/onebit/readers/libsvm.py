"""LIBSVM's text files: on each line a label, and then pairs such as `3:0.5`."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onebit.common.notes import name_rows, on_rows
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.readers.cells import NUMBER
from onebit.readers.limits import MAX_SPARSE_FEATURES
from onebit.readers.rows import Rows
from onebit.readers.text import Text

_VALUE = f"({NUMBER}|[+-]?(?i:nan|inf))"
_LABEL = re.compile(f"{_VALUE}(,{_VALUE})*")
_PAIR = re.compile(rf"(\d+|qid):{_VALUE}")
_QID = re.compile(r"(?<!\S)qid:(\S+)")
_SAMPLE_RECORDS = 1000
_SAMPLE_WORDS = 10
_EXACT_WHOLE_NUMBERS = 2**53


def looks_like_libsvm(path: Path) -> bool:
    """Its files often have no suffix. A few faulty lines are left for the reader to name."""
    with_pairs = 0
    others = 0
    for _, record in islice(_records(path), _SAMPLE_RECORDS):
        words = record.split(maxsplit=_SAMPLE_WORDS)[:_SAMPLE_WORDS]
        pairs = words[1:] if _LABEL.fullmatch(words[0]) else words
        if not all(map(_PAIR.fullmatch, pairs)):
            if not with_pairs:
                return False
            others += 1
        elif pairs:
            with_pairs += 1
        if with_pairs + others == _SAMPLE_WORDS:
            break
    return with_pairs > 0 and with_pairs >= others


def read_libsvm(path: Path, labelled: bool, group: str | None) -> Rows:
    """Column j has the index j as it is written, and a row's number is that of its line."""
    from sklearn.datasets import load_svmlight_file  # slow to import

    if group not in (None, "qid"):
        raise InputError(f"{path} is a LIBSVM file, whose only groups are those of --group qid.")
    Text(path).check_size(header_lines=0, features=0)
    # The library is given plain lines, so that a fault can be traced to one.
    content = io.BytesIO()
    lines = []
    groups = []
    for line, record in _records(path):
        content.write(f"{record}\n".encode())
        lines.append(line)
        if group:
            found = _QID.search(record)
            groups.append(found[1] if found else "")
    if not lines:
        raise InputError(f"{path} has no rows.")

    content.seek(0)
    try:
        # With `multilabel`, a line may have no label, as in a file that is to be classified.
        X, targets = load_svmlight_file(content, zero_based=True, multilabel=True)
    except OverflowError as error:
        raise InputError(
            f"{path}, line {_line_reached(content, lines)}: an index is too large; "
            f"the limit is {MAX_SPARSE_FEATURES:,}."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path}, line {_line_reached(content, lines)}: a LIBSVM line is a number for the "
            f"label, and then index:value pairs with rising indices ({error})."
        ) from error

    numbers = np.array(lines)
    skipped = np.setdiff1d(np.arange(lines[0], lines[-1]), numbers)
    return Rows(
        Columns(X, []),
        _labels(path, targets, numbers) if labelled else None,
        numbers,
        blank=np.zeros(len(numbers), bool),
        notes=on_rows("skipped as blank or a comment", skipped),
        groups=np.array(groups) if any(groups) else None,
    )


def _records(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that holds more than a comment, with its number."""
    for number, line in enumerate(Text(path).lines(), start=1):
        if record := line.partition("#")[0].strip():
            yield number, record


def _line_reached(content: io.BytesIO, lines: list[int]) -> int:
    return lines[content.getvalue().count(b"\n", 0, content.tell()) - 1]


def _labels(path: Path, targets: list[tuple[float, ...]], numbers: NDArray) -> NDArray[np.str_]:
    several = numbers[[len(target) > 1 for target in targets]]
    if len(several):
        raise InputError(
            f"{path} has several labels in {name_rows(several)}, but onebit predicts one class."
        )
    values = np.array([target[0] if target else np.nan for target in targets])
    too_large = numbers[np.abs(values) >= _EXACT_WHOLE_NUMBERS]
    if len(too_large):
        raise InputError(f"{path}: the label is too large to be exact in {name_rows(too_large)}.")
    distinct, positions = np.unique(values, return_inverse=True)
    return np.array([_name(value) for value in distinct.tolist()])[positions]


def _name(label: float) -> str:
    """`+1` and `1.0` are the class `1`, and NaN is no label."""
    if np.isnan(label):
        return ""
    return str(int(label)) if label.is_integer() else str(label)
