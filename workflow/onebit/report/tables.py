"""Cached results as data frames, and data frames as the CSV files that users open."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from onebit.cache import storage
from onebit.common.atomic import atomic
from onebit.common.spreadsheets import inert
from onebit.metrics.quantities import class_table_entry
from onebit.report.captions import Caption, Value


def read_frame(path: Path, group: str = "table") -> pd.DataFrame:
    with storage.read(path) as file:
        return pd.DataFrame(file.group(group).arrays())


def read_frames(
    captions: Sequence[Caption], paths: Sequence[Path], group: str
) -> list[pd.DataFrame]:
    pairs = zip(captions, paths, strict=True)
    return [read_frame(path, f"{caption.part}/{group}") for caption, path in pairs]


def stack(captions: Sequence[Caption], paths: Sequence[Path], group: str = "table") -> pd.DataFrame:
    """One frame of a group of many files, led by the experiment and any penalty of each."""
    frames = read_frames(captions, paths, group)
    sizes = [len(frame) for frame in frames]
    stacked = pd.concat(frames, ignore_index=True)
    if all(caption.penalty for caption in captions):
        stacked.insert(0, "penalty", np.repeat([each.penalty for each in captions], sizes))
    stacked.insert(0, "experiment", np.repeat([each.experiment for each in captions], sizes))
    return stacked


def of_rows(rows: Sequence[Mapping[str, Value]]) -> pd.DataFrame:
    flat = [{name: _flat(value) for name, value in row.items()} for row in rows]
    # As objects, whole numbers stay whole beside the empty cells of other kinds of data.
    return pd.DataFrame(flat, dtype=object).dropna(axis="columns", how="all")


def _flat(value: Value) -> Value:
    return " ".join(str(_flat(each)) for each in value) if isinstance(value, tuple) else value


def notes(stacked: pd.DataFrame) -> pd.DataFrame:
    """Only the notes on models say of what kind they are."""
    frame = stacked.reindex(columns=["experiment", "note", "kind"])
    return frame.assign(kind=frame["kind"].astype(object).fillna("note")).drop_duplicates()


def curves(stacked: pd.DataFrame) -> pd.DataFrame:
    return _with_whole_trials(stacked[~_is_by_class(stacked)])


def class_errors(
    stacked: pd.DataFrame, captions: Sequence[Caption], paths: Sequence[Path]
) -> pd.DataFrame:
    """Classes go by their positions in the cache, and by their names in a table."""
    names = {
        (caption.experiment, position): name
        for caption, path in zip(captions, paths, strict=True)
        if caption.trials
        for position, name in enumerate(storage.read_array(path, "classes"))
    }
    errors = _with_whole_trials(stacked[_is_by_class(stacked)])
    entries = list(filter(None, map(class_table_entry, errors["quantity"])))
    classes = [
        "" if position is None else names.get((experiment, position), str(position))
        for experiment, (_, position) in zip(errors["experiment"], entries, strict=True)
    ]
    errors = errors.assign(quantity=[quantity for quantity, _ in entries])
    errors.insert(5, "class", classes)
    return errors


def _is_by_class(stacked: pd.DataFrame) -> pd.Series:
    quantities = stacked["quantity"]
    return quantities.isin([name for name in quantities.unique() if class_table_entry(name)])


def _with_whole_trials(frame: pd.DataFrame) -> pd.DataFrame:
    """A theory has no trials."""
    return frame.assign(trials=frame["trials"].astype("Int64").mask(frame["trials"] == 0))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = table.select_dtypes(exclude=["number", "bool"])
    with atomic(path) as scratch:
        table.assign(**text.map(inert)).to_csv(scratch, index=False, lineterminator="\n")
