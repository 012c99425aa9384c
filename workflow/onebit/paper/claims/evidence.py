"""What a claim may look at, and how one number decides it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from onebit.paper.experiments import EXPERIMENTS

FEW_WEIGHTS = 20  # free weights a class, below which no limit theory is expected to hold
PENALTIES = ("l2", "l1", "linf")
_LARGE = {"l2": 5000, "l1": 100, "linf": 5000}  # a grid that stops short has no "large λ"
_KEYS = ["experiment", "penalty", "lambda", "source", "quantity"]


class Untested(Exception):
    """The study lacks the results that a claim is about."""


class Finding(NamedTuple):
    """The number that is judged, a sentence about it, and how many points lie behind it."""

    value: float
    text: str
    points: int = 1


@dataclass(frozen=True)
class Evidence:
    """`curves` is curves.csv under the paper's names, and `reductions` the table of that rule."""

    curves: pd.DataFrame
    published: pd.DataFrame
    reductions: pd.DataFrame | None = None

    def _rows(self, experiment: str, penalty: str) -> pd.DataFrame:
        curves = self.curves
        rows = curves[(curves["experiment"] == experiment) & (curves["penalty"] == penalty)]
        if rows.empty:
            raise Untested(f"{experiment} with {penalty}")
        return rows

    def nonzero(self, experiment: str, penalty: str) -> pd.Index:
        """The λ at which the simulated weights are not zero. No claim is judged elsewhere."""
        rows = self._rows(experiment, penalty)
        simulated = rows[rows["source"] == "simulation"]
        if penalty == "l1":
            counted = simulated[simulated["quantity"] == "nonzero_share"]
            rows = counted[counted["value"] * EXPERIMENTS[experiment].d >= 1]
        elif penalty == "linf":
            # Only a trial with W ≠ 0 has a boundary share.
            counted = simulated[simulated["quantity"] == "boundary_share"]
            rows = counted[counted["trials"] == simulated["trials"].max()]
        return pd.Index(sorted(set(rows["lambda"])), name="lambda")

    def series(
        self,
        experiment: str,
        penalty: str,
        quantity: str = "error",
        source: str = "simulation",
        among: Iterable[float] | None = None,
    ) -> pd.DataFrame:
        """`value` and `stderr` at every λ with W ≠ 0. A curve with holes is no evidence."""
        rows, lambdas = self._rows(experiment, penalty), self.nonzero(experiment, penalty)
        rows = rows[(rows["quantity"] == quantity) & (rows["source"] == source)]
        wanted = lambdas if among is None else lambdas[lambdas.isin(among)]
        series = rows.set_index("lambda").reindex(wanted)
        if series.empty or series["value"].isna().any():
            raise Untested(f"{quantity} from {source} at every λ of {experiment} with {penalty}")
        return series[["value", "stderr"]].fillna(0)

    def wide(self, experiment: str, penalty: str, *which: Any) -> pd.Series:
        """Values for claims about the best or the largest λ, which a few points cannot judge."""
        values = self.series(experiment, penalty, *which)["value"]
        if len(values) < 10 or values.index[-1] < _LARGE[penalty]:
            raise Untested(f"ten or more λ for {penalty}, up to {_LARGE[penalty]}")
        if values.nunique() == 1:
            raise Untested(f"a curve of {experiment} with {penalty} that varies with λ")
        return values

    def at(self, lam: float, experiment: str, penalty: str, *which: str) -> float:
        values = self.wide(experiment, penalty, *which)
        if lam not in values.index:
            raise Untested(f"λ = {lam:g} for {penalty}")
        return float(values[lam])

    def free_weights(self, experiment: str, penalty: str) -> pd.Series:
        """How many weights a class are neither zero nor on the boundary; for ridge, in effect."""
        data = EXPERIMENTS[experiment]
        if penalty == "l2":
            lambdas = self.nonzero(experiment, penalty).to_series()
            return data.d * data.n / (data.n + lambdas)
        if penalty == "l1":
            return data.d * self.series(experiment, penalty, "nonzero_share")["value"]
        return data.d * (1 - self.series(experiment, penalty, "boundary_share")["value"])

    def distances(
        self,
        experiment: str,
        penalty: str,
        source: str,
        quantity: str = "error",
        among: Iterable[float] | None = None,
    ) -> pd.DataFrame:
        """A theory's values less the simulated ones."""
        self.wide(experiment, penalty, quantity)
        ours, theirs = (
            self.series(experiment, penalty, quantity, s, among) for s in ("simulation", source)
        )
        columns = {
            "distance": theirs["value"] - ours["value"],
            "stderr": np.hypot(ours["stderr"], theirs["stderr"]),
            "free": self.free_weights(experiment, penalty),
            "curve": f"{experiment}, {penalty}",
        }
        return pd.DataFrame(columns, index=ours.index).reset_index()

    def beside_published(self, query: str, suffix: str = "", **instead: str) -> pd.DataFrame:
        """The published points that `query` selects and at which W ≠ 0, with `ours` beside them.

        Ours are of the experiment with this `suffix`, and from any source given `instead`.
        """
        frames = []
        points = self.published.query(query).assign(**instead)
        for (name, penalty, source, quantity), group in points.groupby([*_KEYS[:2], *_KEYS[3:]]):
            name += suffix
            if not set(group["lambda"]) <= set(self._rows(name, penalty)["lambda"]):
                raise Untested(f"every published λ of {name} with {penalty}")
            ours = self.series(name, penalty, quantity, source, group["lambda"])
            ours = ours.rename(columns={"value": "ours"})
            frames.append(
                group.join(ours, on="lambda", how="inner").assign(curve=f"{name}, {penalty}")
            )
        both = pd.concat(frames, ignore_index=True)
        return both.assign(distance=both["ours"] - both["value"])


@dataclass(frozen=True)
class Claim:
    """It holds if the value that `measure` finds lies within `bounds`, as `criterion` says."""

    id: str
    claim: str
    where: str
    stated: str
    criterion: str
    bounds: tuple[float, float]
    measure: Callable[[Evidence], Finding]

    def verdict(self, evidence: Evidence, kind: str) -> dict[str, str | float]:
        low, high = self.bounds
        try:
            found = self.measure(evidence)
        except Untested as missing:
            found = Finding(math.nan, f"needs {missing}", 0)
        verdict = "holds" if low <= found.value <= high else "does not hold"
        return {
            "claim": self.claim,
            "where": self.where,
            "stated": self.stated,
            "ours": found.text,
            "verdict": "not tested" if math.isnan(found.value) else verdict,
            "criterion": self.criterion,
            "kind": kind,
            "id": self.id,
            "value": found.value,
            "low": low,
            "high": high,
            "points": found.points,
        }


def percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share == 0 or share >= 5e-4 else f"{share:.1e}"


def allowance_used(distances: pd.DataFrame, points: float, errors: float = 0) -> Finding:
    """The largest distance, as a share of so many points plus so many standard errors."""
    if distances.empty:
        raise Untested("a λ in this range")
    size = distances["distance"].abs().reset_index(drop=True)
    used = size / (points / 100 + errors * distances["stderr"].to_numpy())
    worst = distances.iloc[size.idxmax()]
    text = f"up to {100 * size.max():.1f} points apart ({worst['curve']}, λ = {worst['lambda']:g})"
    return Finding(used.max(), f"{text}; {(used > 1).sum()} of {len(size)} fail", len(size))


def farthest_ratio(ratios: pd.Series, what: str) -> Finding:
    """The ratio that is farthest from 1, among some that are indexed by λ."""
    if ratios.empty:
        raise Untested("a λ in this range")
    text = f"{what} is {ratios.min():.3g} to {ratios.max():.3g} times the simulated one"
    span = f", for λ from {ratios.index.min():g} to {ratios.index.max():g}"
    return Finding(ratios.iloc[(ratios - 1).abs().argmax()], text + span, len(ratios))
