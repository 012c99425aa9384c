"""The CSV tables of a study."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from onebit.frames import read_curves, read_frame, stack, write_csv


def _curves(experiments: list[dict[str, Any]]) -> pd.DataFrame:
    curves = read_curves(experiments)
    return curves.assign(trials=curves["trials"].astype("Int64").mask(curves["trials"] == 0))


def _experiments(rows: list[dict[str, Any]]) -> pd.DataFrame:
    def flat(value: Any) -> Any:
        return " ".join(map(str, value)) if isinstance(value, list) else value

    # As objects, whole numbers stay whole beside the empty cells of other kinds of data.
    table = pd.DataFrame([{k: flat(v) for k, v in row.items()} for row in rows], dtype=object)
    return table.dropna(axis="columns", how="all")


def _by_experiment(files: dict[str, str], group: str = "table") -> pd.DataFrame:
    return stack(({"experiment": name}, read_frame(path, group)) for name, path in files.items())


_TABLES: dict[str, Callable[..., pd.DataFrame]] = {
    "curves": _curves,
    "experiments": _experiments,
    "certificates": lambda experiments: read_curves(experiments, "certificate"),
    "advice": _by_experiment,
    "models": _by_experiment,
    "tradeoff": lambda files: _by_experiment(files, "tradeoff"),
}


def run(output: str, *, table: str, **sources: Any) -> None:
    write_csv(_TABLES[table](**sources), output)
