"""Cached results as data frames, and data frames as the CSV files that users open."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from onebit.common.atomic import atomic
from onebit.common.spreadsheets import inert
from onebit.pipeline import storage
from onebit.pipeline.settings import Caption, Table


def read_frame(path: str, group: str = "table") -> pd.DataFrame:
    with storage.read(path) as file:
        return pd.DataFrame(file.group(group).arrays())


def stack(captions: Sequence[Caption], paths: Sequence[str], group: str = "table") -> pd.DataFrame:
    """One frame of a group of many files, led by the experiment and any penalty of each."""
    frames = []
    for caption, path in zip(captions, paths, strict=True):
        frame = read_frame(path, group)
        labels = {"experiment": caption.experiment}
        labels |= {"penalty": caption.penalty} if caption.penalty else {}
        frames.append(frame.assign(**labels)[[*labels, *frame]])
    return pd.concat(frames, ignore_index=True)


def build(table: Table, paths: Sequence[str]) -> pd.DataFrame:
    """One of a study's tables, from the files that its captions describe."""
    if table.rows:
        # As objects, whole numbers stay whole beside the empty cells of other kinds of data.
        rows = [{name: _flat(value) for name, value in row.items()} for row in table.rows]
        return pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
    group = "table" if table.name in ("curves", "advice", "models") else table.name
    group = "certificate" if group == "certificates" else group
    frame = stack(table.captions, paths, group)
    if table.name == "curves":
        frame["trials"] = frame["trials"].astype("Int64").mask(frame["trials"] == 0)
    return frame


def _flat(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value


def write_csv(table: pd.DataFrame, path: str) -> None:
    text = table.select_dtypes(exclude=["number", "bool"])
    with atomic(path) as scratch:
        table.assign(**text.map(inert)).to_csv(scratch, index=False, lineterminator="\n")
