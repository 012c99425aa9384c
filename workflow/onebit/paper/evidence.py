"""The results that a claim may look at, each with its uncertainty."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.paper.experiments import EXPERIMENTS
from onebit.paper.intervals import Estimates, widened

PENALTIES = ("l2", "l1", "linf")
PUBLISHED_TRIALS = 5  # the paper says only "multiple times"
_READING = 1 / 80  # of a panel's height: one point where the errors reach 80%
_LARGE = {"l2": 5000, "l1": 100, "linf": 5000}  # a grid that stops short has no "best λ"


class Untested(Exception):
    """The study lacks the results that a claim is about."""


class Key(NamedTuple):
    experiment: str
    penalty: str
    quantity: str = "error"
    source: str = "simulation"


@dataclass(frozen=True)
class Series(Estimates):
    """One quantity against λ."""

    lambdas: Floats

    def where(self, chosen: NDArray[np.bool_]) -> Series:
        if not chosen.any():
            raise Untested("a λ in this range")
        return Series(self.value[chosen], self.stderr[chosen], self.lambdas[chosen])

    def at(self, lambdas: Iterable[float]) -> Series:
        wanted = set(lambdas)
        if missing := wanted - set(self.lambdas):
            raise Untested(f"λ = {min(missing):g}")
        return self.where(np.isin(self.lambdas, list(wanted)))

    def least(self) -> Series:
        return self.where(np.arange(len(self)) == self.value.argmin())


class Evidence:
    """`curves` is curves.csv under the paper's names, and `reductions` the table of that rule.

    `used` gathers what a claim reads, and `minimised` the curves of which it takes the best λ.
    """

    def __init__(
        self,
        curves: pd.DataFrame,
        published: pd.DataFrame | None = None,
        reductions: pd.DataFrame | None = None,
    ) -> None:
        self.curves = curves
        self.published = published
        self.reductions = reductions
        self.used: dict[Key, int] = {}  # with its trials
        self.minimised: dict[Key, Series] = {}
        self._positions = curves.groupby(list(Key._fields)).indices

    def unused(self) -> Evidence:
        fresh = copy(self)
        fresh.used = {}
        fresh.minimised = {}
        return fresh

    def _rows(self, key: Key) -> pd.DataFrame:
        if key not in self._positions:
            raise Untested(
                f"{key.quantity} of {key.experiment} with {key.penalty}, by {key.source}"
            )
        return self.curves.iloc[self._positions[key]]

    def nonzero(self, experiment: str, penalty: str) -> Floats:
        """The λ at which the weights are not zero. No claim is judged elsewhere."""
        rows = self._rows(Key(experiment, penalty))
        if penalty == "l1":
            shares = self._rows(Key(experiment, penalty, "nonzero_share"))
            rows = shares[shares["value"] * EXPERIMENTS[experiment].d >= 1]
        elif penalty == "linf":
            # Only a trial with W ≠ 0 has a boundary share.
            shares = self._rows(Key(experiment, penalty, "boundary_share"))
            rows = shares[shares["trials"] == rows["trials"].max()]
            predicted = Key(experiment, penalty, "boundary_share", "paper_theory")
            if predicted in self._positions:
                rows = rows[rows["lambda"] <= self._rows(predicted)["lambda"].max()]
        return np.unique(rows["lambda"])

    def series(
        self, experiment: str, penalty: str, quantity: str = "error", source: str = "simulation"
    ) -> Series:
        """At every λ with W ≠ 0. A curve with holes is no evidence."""
        key = Key(experiment, penalty, quantity, source)
        lambdas = self.nonzero(experiment, penalty)
        rows = self._rows(key).set_index("lambda").reindex(lambdas)
        if rows.empty or rows["value"].isna().any():
            raise Untested(f"{quantity} by {source} at every λ of {experiment} with {penalty}")
        stderr = rows["stderr"].fillna(0).to_numpy()
        trials = rows["trials"].fillna(0).to_numpy()
        if source == "simulation" and EXPERIMENTS[experiment].is_random():
            stderr = widened(stderr, trials)
        self.used[key] = int(trials.max())
        return Series(rows["value"].to_numpy(), stderr, lambdas)

    def whole_curve(self, experiment: str, penalty: str, quantity: str = "error") -> Series:
        """For a claim that picks its own λ, which a few points cannot support."""
        series = self.series(experiment, penalty, quantity)
        if len(series) < 10 or series.lambdas[-1] < _LARGE[penalty]:
            raise Untested(f"ten or more λ for {penalty}, up to {_LARGE[penalty]}")
        self.minimised[Key(experiment, penalty, quantity)] = series
        return series

    def best(self, experiment: str, penalty: str, quantity: str = "error") -> Series:
        return self.whole_curve(experiment, penalty, quantity).least()

    def free_weights(self, experiment: str, penalty: str) -> Series:
        """How many weights of a class are neither zero nor on the boundary; for ridge, in effect.

        It is the paper's prediction, so that no result has a say in where it is judged.
        """
        data = EXPERIMENTS[experiment]
        lambdas = self.nonzero(experiment, penalty)
        if penalty == "l2":
            share = data.n / (data.n + lambdas)
        elif penalty == "l1":
            share = self.series(experiment, penalty, "nonzero_share", "paper_theory").value
        else:
            share = 1 - self.series(experiment, penalty, "boundary_share", "paper_theory").value
        return Series(data.d * share, np.zeros(len(lambdas)), lambdas)

    def large_lambdas(self, experiment: str, penalty: str) -> Floats:
        """Those that leave at most n/10 weights free, and for the norms at least n/50.

        The theorems let n grow before λ does, so they say nothing of the last few free weights.
        """
        free = self.free_weights(experiment, penalty)
        n = EXPERIMENTS[experiment].n
        fewest = 0 if penalty == "l2" else n / 50
        large = free.lambdas[(fewest <= free.value) & (free.value <= n / 10)]
        if len(large) < 3:
            raise Untested(f"three or more large λ of {experiment} with {penalty}")
        return large

    def at_large_lambdas(
        self, experiment: str, penalty: str, quantity: str = "error", source: str = "simulation"
    ) -> Series:
        large = self.large_lambdas(experiment, penalty)
        return self.series(experiment, penalty, quantity, source).at(large)

    def beside_published(self, query: str, suffix: str = "", source: str = "") -> pd.DataFrame:
        """The published points that `query` selects and at which W ≠ 0, with `ours` beside them.

        Ours are of the experiment with this `suffix`, and from this `source` if one is given.
        `stderr` is that of the difference: from our trials, from theirs, and from the reading.
        """
        if self.published is None:
            raise Untested("the published points")
        points = _with_resolution(self.published).query(query)
        if source:
            points = points.assign(source=source)
        frames = []
        for (name, *rest), group in points.groupby(list(Key._fields)):
            key = Key(name + suffix, *rest)
            if not set(group["lambda"]) <= set(self._rows(Key(*key[:2]))["lambda"]):
                raise Untested(f"every published λ of {key.experiment} with {key.penalty}")
            series = self.series(*key)
            group = group[group["lambda"].isin(series.lambdas)].sort_values("lambda")
            if group.empty:
                continue
            ours = series.at(group["lambda"])
            theirs = ours.stderr * np.sqrt(self.used[key] / PUBLISHED_TRIALS)
            reading = group["resolution"] / np.sqrt(3)  # uniform within the resolution
            stderr = np.sqrt(ours.stderr**2 + theirs**2 + reading**2)
            curve = f"{key.experiment}, {key.penalty}"
            frames.append(group.assign(ours=ours.value, stderr=stderr, curve=curve))
        if not frames:
            raise Untested("a published λ at which the weights are not zero")
        return pd.concat(frames, ignore_index=True)


def _with_resolution(published: pd.DataFrame) -> pd.DataFrame:
    """How closely each point could be read, which depends on the height of its panel."""
    is_error = published["quantity"].str.startswith("error").rename("is_error")
    heights = published.groupby(["experiment", "penalty", is_error])["value"].transform("max")
    return published.assign(resolution=_READING * heights)
