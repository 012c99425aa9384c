"""Cached results as data frames, and data frames as the CSV files that users open."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from onebit.common.atomic import atomic
from onebit.common.spreadsheets import inert
from onebit.metrics.curves import CLASS_ERROR
from onebit.pipeline import storage
from onebit.pipeline.settings import Caption, Table

_GROUPS = dict.fromkeys(["curves", "class_errors", "advice", "models"], "table")
_GROUPS |= {"certificates": "certificate"}


def read_frame(path: str, group: str = "table") -> pd.DataFrame:
    with storage.read(path) as file:
        return pd.DataFrame(file.group(group).arrays())


def read_frames(
    captions: Sequence[Caption], paths: Sequence[str], group: str
) -> list[pd.DataFrame]:
    return [read_frame(path, f"{c.part}/{group}") for c, path in zip(captions, paths, strict=True)]


def stack(captions: Sequence[Caption], paths: Sequence[str], group: str = "table") -> pd.DataFrame:
    """One frame of a group of many files, led by the experiment and any penalty of each."""
    frames = read_frames(captions, paths, group)
    frame, sizes = pd.concat(frames, ignore_index=True), list(map(len, frames))
    for column in ("penalty", "experiment")[not all(c.penalty for c in captions) :]:
        frame.insert(0, column, np.repeat([getattr(c, column) for c in captions], sizes))
    return frame


def build(table: Table, paths: Sequence[str]) -> pd.DataFrame:
    """One of a study's tables, from the files that its captions describe."""
    if table.rows:
        # As objects, whole numbers stay whole beside the empty cells of other kinds of data.
        rows = [{name: _flat(value) for name, value in row.items()} for row in table.rows]
        return pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
    frame = stack(table.captions, paths, _GROUPS.get(table.name, table.name))
    if table.name == "notes":
        # Only a model can have a warning.
        frame = frame.reindex(columns=["experiment", "note", "kind"])
        return frame.assign(kind=frame["kind"].astype(object).fillna("note")).drop_duplicates()
    if table.name not in ("curves", "class_errors"):
        return frame
    frame["trials"] = frame["trials"].astype("Int64").mask(frame["trials"] == 0)
    quantities = frame["quantity"].astype(str)
    by_class = quantities.str.startswith((CLASS_ERROR, "error_balanced"))
    return frame[~by_class] if table.name == "curves" else _named(frame[by_class], table, paths)


def _named(errors: pd.DataFrame, table: Table, paths: Sequence[str]) -> pd.DataFrame:
    """Classes go by their positions in the cache, and by their names in a table."""
    names = {
        (caption.experiment, str(position)): name
        for caption, path in zip(table.captions, paths, strict=True)
        if caption.trials
        for position, name in enumerate(storage.read_array(path, "classes"))
    }
    positions = [quantity.partition(CLASS_ERROR)[2] for quantity in errors["quantity"]]
    classes = [
        names.get(pair, pair[1]) for pair in zip(errors["experiment"], positions, strict=True)
    ]
    errors = errors.assign(quantity=["class_error" if p else "balanced_error" for p in positions])
    errors.insert(5, "class", classes)
    return errors


def _flat(value: Any) -> Any:
    return " ".join(str(_flat(each)) for each in value) if isinstance(value, list) else value


def write_csv(table: pd.DataFrame, path: str) -> None:
    text = table.select_dtypes(exclude=["number", "bool"])
    with atomic(path) as scratch:
        table.assign(**text.map(inert)).to_csv(scratch, index=False, lineterminator="\n")
