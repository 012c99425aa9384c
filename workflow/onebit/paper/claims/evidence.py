"""What a claim may look at, and what it answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from onebit.paper.experiments import MIXTURES

FEW_WEIGHTS = 20  # free weights a class, below which no limit theory is expected to hold
LARGE = {"l2": 5000, "l1": 100, "linf": 5000}  # a grid that stops short has no "large λ"


class Untested(Exception):
    """The study lacks the curve or the λ that a claim is about."""


@dataclass(frozen=True)
class Claim:
    """`judge` returns what we found and whether the statement holds."""

    claim: str
    where: str
    stated: str
    criterion: str
    judge: Callable[[], tuple[str, Any]]

    def verdict(self) -> dict[str, str]:
        try:
            ours, holds = self.judge()
            verdict = "holds" if holds else "does not hold"
        except Untested as missing:
            ours, verdict = f"needs {missing}", "not tested"
        row = {"claim": self.claim, "where": self.where, "stated": self.stated}
        return row | {"ours": ours, "verdict": verdict, "criterion": self.criterion}


@dataclass(frozen=True)
class Evidence:
    curves: pd.DataFrame
    published: pd.DataFrame

    def series(
        self, experiment: str, penalty: str, quantity: str = "error", source: str = "simulation"
    ) -> pd.DataFrame:
        """`value` and `stderr`, by λ."""
        rows = self.curves
        rows = rows[(rows["experiment"] == experiment) & (rows["penalty"] == penalty)]
        rows = rows[(rows["quantity"] == quantity) & (rows["source"] == source)]
        if rows.empty:
            raise Untested(f"{experiment} with {penalty}")
        return rows.set_index("lambda")[["value", "stderr"]].fillna(0).sort_index()

    def wide(self, experiment: str, penalty: str, *which: str) -> pd.DataFrame:
        """A series for claims about the best or the largest λ, which a few points cannot judge."""
        series = self.series(experiment, penalty, *which)
        if len(series) < 10 or series.index[-1] < LARGE[penalty]:
            raise Untested(f"ten or more λ for {penalty}, up to {LARGE[penalty]}")
        return series

    def at(self, lam: float, experiment: str, penalty: str, *which: str) -> float:
        series = self.series(experiment, penalty, *which)
        if lam not in series.index:
            raise Untested(f"λ = {lam:g} for {penalty}")
        return float(series.loc[lam, "value"])

    def plotted(self, lam: float, experiment: str, penalty: str, quantity: str = "error") -> float:
        """A point of the paper's own figures: the simulation's, where there are two."""
        points = self.published.set_index(["lambda", "experiment", "penalty", "quantity"])
        return float(
            points.sort_index().loc[[(lam, experiment, penalty, quantity)], "value"].iloc[0]
        )

    def mixture_curves(self, penalty: str | None = None) -> Iterator[tuple[str, str]]:
        pairs = self.curves[["experiment", "penalty"]].drop_duplicates().itertuples(index=False)
        found = [
            (name, each)
            for name, each in pairs
            if name in MIXTURES and each in LARGE and penalty in (None, each)
        ]
        if not found:
            raise Untested(f"one of the paper's mixtures with {penalty or 'any penalty'}")
        return iter(found)

    def free_weights(self, experiment: str, penalty: str) -> pd.Series:
        """How many weights a class are neither zero nor on the boundary, by the all-λ theory."""
        d = MIXTURES[experiment].d
        if penalty == "l2":
            return d + 0 * self.series(experiment, penalty)["value"]
        quantity = "nonzero_share" if penalty == "l1" else "boundary_share"
        share = self.series(experiment, penalty, quantity, "all_lambda_theory")["value"]
        return d * (share if penalty == "l1" else 1 - share)

    def distances(
        self, source: str, penalty: str | None = None, quantities: tuple[str, ...] = ("error",)
    ) -> pd.DataFrame:
        """A theory's error less the simulated one, at every λ of every mixture."""
        frames = []
        for name, each in self.mixture_curves(penalty):
            own = self.curves[
                (self.curves["experiment"] == name) & (self.curves["penalty"] == each)
            ]
            for quantity in sorted(set(quantities) & set(own["quantity"])):
                ours, theirs = (
                    self.series(name, each, quantity, s) for s in ("simulation", source)
                )
                columns = {
                    "distance": theirs["value"] - ours["value"],
                    "stderr": np.hypot(ours["stderr"], theirs["stderr"]),
                    "free": self.free_weights(name, each),
                    "curve": f"{name}, {each}",
                }
                frames.append(pd.DataFrame(columns).reset_index())
        return pd.concat(frames, ignore_index=True)


def percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share == 0 or share >= 5e-4 else f"{share:.1e}"


def within(distances: pd.DataFrame, points: float, errors: float) -> tuple[str, bool]:
    """The worst distance, and whether all are within `points` plus so many standard errors."""
    if distances.empty:
        raise Untested("a λ in this range")
    size = distances["distance"].abs()
    worst = distances.loc[size.idxmax()]
    beyond = int((size > points / 100 + errors * distances["stderr"]).sum())
    found = f"up to {100 * size.max():.1f} points apart ({worst['curve']}, λ = {worst['lambda']:g})"
    return f"{found}; {beyond} of {len(size)} comparisons fail", beyond == 0
