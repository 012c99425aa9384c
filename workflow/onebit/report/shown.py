"""What the report says of one figure. It follows from the rows that are drawn on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from onebit.common.words import some_of, spelt
from onebit.plots.looks import look_of
from onebit.plots.style import THEORIES, percent
from onebit.plots.sweeps import layout_of
from onebit.report.captions import Figure


@dataclass(frozen=True)
class Shown:
    """`features` are what it draws, by the names under `when` in captions.toml."""

    figure: Figure
    png: Path
    features: set[str]
    conclusion: str


def shown(figure: Figure, png: Path) -> Shown:
    text = dict.fromkeys(["experiment", "penalty"], str)
    rows = pd.read_csv(png.with_suffix(".csv"), dtype=text, keep_default_na=False, na_values="")
    features = {each for column in ("source", "quantity") for each in rows.get(column, [])}
    if not features.isdisjoint(THEORIES):
        features.add("theory")
    simulated = rows[rows["source"] == "simulation"] if "source" in rows else rows
    if "stderr" in simulated and (simulated["stderr"] > 0).any():
        features.add("bars")
    if figure.drawing == "bits" and "l1" in set(rows["penalty"]):
        features.add("sparse")
    if figure.drawing != "sweep":
        return Shown(figure, png, features, "")

    if layout_of([dict(each.swept) for each in figure.captions]).is_map:
        features = {"map of simulation" if "simulation" in features else "map of theory"}
    if rows["best"].eq(False).any():
        features.add("shared λ")
    return Shown(figure, png, features, " ".join(_conclusion(figure, rows)))


def _conclusion(figure: Figure, rows: pd.DataFrame) -> Iterator[str]:
    """Each classifier's range over a sweep, and which penalty errs least."""
    best = rows[rows["best"].eq(True)]
    # Simulation comes first, and then the most accurate theory.
    ranks = {source: rank for rank, source in enumerate(["simulation", *THEORIES])}
    best = best.sort_values("source", key=lambda sources: sources.map(ranks), kind="stable")
    best = best.drop_duplicates(["experiment", "penalty", "quantity"])
    if best.empty:
        return
    places = {
        each.experiment: ", ".join(f"{key} = {spelt(value)}" for key, value in each.swept)
        for each in figure.captions
    }
    ranges = []
    for (penalty, quantity), own in best.groupby(["penalty", "quantity"], sort=False):
        low, high = (
            f"{percent(float(f'{row.value:.2g}'))} at {places[row.experiment]}"
            for row in own.sort_values("value").iloc[[0, -1]].itertuples()
        )
        label = look_of(penalty, quantity).label
        ranges.append(f"from {low} to {high} for {label}" if low != high else f"{low} for {label}")
    how = "simulated" if "simulation" in set(best["source"]) else "predicted"
    yield f"At the best λ, the {how} error runs {'; '.join(ranges)}."

    whole = best[best["quantity"] == "error"].pivot(index="experiment", columns="penalty")["value"]
    if len(whole.columns) > 1:
        wins = whole.idxmin(axis="columns").value_counts()
        counts = [f"{look_of(name).label} errs least at {count}" for name, count in wins.items()]
        yield f"Before any compression, {some_of(counts)} of the {len(whole)} points."
