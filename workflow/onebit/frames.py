"""Cached results as data frames, and data frames as the CSV files that users open."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from onebit import storage
from onebit.atomic import atomic


def read_frame(path: str, group: str = "table") -> pd.DataFrame:
    with storage.read(path) as file:
        return pd.DataFrame({k: np.atleast_1d(v) for k, v in file.group(group).arrays().items()})


def stack(frames: Iterable[tuple[Mapping[str, str], pd.DataFrame]]) -> pd.DataFrame:
    """One frame of many, each led by the columns that say where it came from."""
    labelled = [frame.assign(**labels)[[*labels, *frame]] for labels, frame in frames]
    return pd.concat(labelled, ignore_index=True)


def read_curves(experiments: list[dict[str, Any]], group: str = "table") -> pd.DataFrame:
    return stack(
        ({"experiment": experiment["name"], "penalty": penalty}, read_frame(path, group))
        for experiment in experiments
        for penalty, path in experiment["curves"].items()
    )


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell


def write_csv(table: pd.DataFrame, path: str) -> None:
    text = table.select_dtypes(exclude=["number", "bool"])
    with atomic(path) as scratch:
        table.assign(**text.map(_inert)).to_csv(scratch, index=False, lineterminator="\n")
