"""The values that an xlsx file stores in its first visible worksheet."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from openpyxl import load_workbook
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

from onebit.errors import InputError
from onebit.readers.limits import check_unpacked_size

# Cells by column, from 0, and then by row, from 1. Empty ones take no room.
Cells = dict[int, dict[int, Any]]

_LAST_ROW = 1_048_576
_LIST_OF_SHEETS = "xl/workbook.xml"
_STRICT_NAMESPACE = b"http://purl.oclc.org/ooxml/"


class Uncalculated:
    """Stands for a formula that was saved without its value."""

    def __str__(self) -> str:
        return "=…"  # in a column that is not used, it still fills its cell


@dataclass(frozen=True)
class Worksheet:
    """`others` are the titles of the workbook's other sheets."""

    title: str
    cells: Cells
    others: list[str]


def read_worksheet(path: Path) -> Worksheet:
    try:
        _check_archive(path)
        with _first_visible(path, data_only=False) as sheet:
            cells = _filled_cells(sheet)
            others = [title for title in sheet.parent.sheetnames if title != sheet.title]
        _replace_formulas(path, cells)
    except InputError, MemoryError, PermissionError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a malformed file
        reason = error.__cause__ or error
        raise InputError(f"{path} is a damaged workbook: {reason}") from error
    return Worksheet(sheet.title, cells, others)


def _check_archive(path: Path) -> None:
    with path.open("rb") as file:
        if not is_zipfile(file):
            raise InputError(
                f"{path} is not an xlsx workbook. It may be cut short, locked with a password, "
                "or of another format."
            )
    with ZipFile(path) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        # openpyxl would find no sheet in it.
        if _STRICT_NAMESPACE in archive.read("_rels/.rels"):
            raise InputError(
                f"{path} is a Strict Open XML workbook, which is not read. "
                "Save it as an ordinary Excel Workbook, or as CSV."
            )


@contextmanager
def _first_visible(path: Path, data_only: bool) -> Iterator[Any]:
    book = load_workbook(path, read_only=True, data_only=data_only, keep_links=False)
    with closing(book):
        _check_none_lost(path, book.sheetnames)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if not visible:
            raise InputError(f"{path} has no visible worksheet.")
        visible[0].reset_dimensions()  # some programs state them wrongly
        yield visible[0]


def _check_none_lost(path: Path, found: list[str]) -> None:
    """openpyxl skips a sheet whose cells are missing, and the next would be read in its place."""
    with ZipFile(path) as archive:
        if _LIST_OF_SHEETS not in archive.namelist():
            return
        listed = ElementTree.fromstring(archive.read(_LIST_OF_SHEETS))
    for sheet in listed.iterfind("{*}sheets/{*}sheet"):
        title = sheet.get("name")
        if sheet.get("state", "visible") == "visible" and title not in found:
            raise ValueError(f"its sheet {title!r} is missing")


def _filled_cells(sheet: Any) -> Cells:
    cells: Cells = defaultdict(dict)
    for row, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if row > _LAST_ROW:
            raise ValueError(f"a worksheet cannot have more than {_LAST_ROW:,} rows")
        # A cell that is only formatted pads its row with thousands of Nones, so stop before them.
        count = len(values) - values.count(None)
        filled = (pair for pair in enumerate(values) if pair[1] is not None)
        for column, value in islice(filled, count):
            if value != "":
                cells[column][row] = value
    return dict(cells)


def _replace_formulas(path: Path, cells: Cells) -> None:
    """openpyxl gives either the formulas or their values, so these take a second pass."""
    formulas = defaultdict(list)
    for column, values in cells.items():
        for row, value in values.items():
            if _may_be_formula(value):
                formulas[row].append(column)
    if not formulas:
        return
    with _first_visible(path, data_only=True) as sheet:
        rows = sheet.iter_rows(max_row=max(formulas), max_col=max(cells) + 1)
        for row, saved in enumerate(rows, start=1):
            for column in formulas.get(row, ()):
                if saved[column].value is not None:
                    cells[column][row] = saved[column].value
                elif saved[column].data_type == "str":  # its value is the empty text
                    del cells[column][row]
                else:
                    cells[column][row] = Uncalculated()


def _may_be_formula(value: object) -> bool:
    if isinstance(value, str):
        return value.startswith("=")
    return isinstance(value, ArrayFormula | DataTableFormula)
