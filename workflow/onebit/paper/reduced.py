"""Summaries of the table of reduced problems. The claims and the figure both use them."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from onebit.common.arrays import Floats
from onebit.paper.evidence import Series
from onebit.paper.intervals import Estimates, joined, mean_of

_COMPARED = ("objective", "margin", "overlap")


def samples(table: pd.DataFrame) -> Iterator[tuple[str, float, str, Floats, Floats]]:
    """For Lemma 3.1: a penalty, a λ, a quantity, and its draws from the two problems."""
    for (penalty, lam), rows in table[table["check"] == "lemma"].groupby(["penalty", "lambda"]):
        original = rows[rows["problem"] == "original"]
        reduced = rows[rows["problem"] == "reduced"]
        for name in _COMPARED:
            yield penalty, lam, name, original[name].to_numpy(), reduced[name].to_numpy()


def shifts(table: pd.DataFrame) -> Estimates:
    """The differences of the means, in standard deviations of the original problem."""
    return joined(
        (mean_of(reduced) - mean_of(original)) / original.std()
        for *_, original, reduced in samples(table)
    )


def log_spread_ratios(table: pd.DataFrame) -> Estimates:
    return joined(
        _log_spread(reduced) - _log_spread(original) for *_, original, reduced in samples(table)
    )


def _log_spread(draws: Floats) -> Estimates:
    variance = mean_of((draws - draws.mean()) ** 2)
    return Estimates(np.log(variance.value) / 2, variance.stderr / variance.value / 2)


def places(table: pd.DataFrame) -> dict[str, Series]:
    """For Theorem 4.2: where the optimum lies, from the lower problem's (0) to the upper's (1)."""

    def place(draws: dict[str, Floats]) -> Floats:
        return (draws["reduced"] - draws["lower"]) / abs(np.mean(draws["upper"] - draws["lower"]))

    return _by_penalty(table, "objective", place)


def margin_gains(table: pd.DataFrame) -> dict[str, Series]:
    """By what share the upper problem's margin exceeds the reduced problem's."""

    def gain(draws: dict[str, Floats]) -> Floats:
        return (draws["upper"] - draws["reduced"]) / draws["reduced"].mean()

    return _by_penalty(table, "margin", gain)


def _by_penalty(
    table: pd.DataFrame, column: str, of_draws: Callable[[dict[str, Floats]], Floats]
) -> dict[str, Series]:
    """The three problems share each draw, so they are compared draw by draw."""
    found = {}
    for penalty, rows in table[table["check"] == "sandwich"].groupby("penalty", sort=False):
        means = []
        for _, at_lambda in rows.groupby("lambda"):
            draws = {name: each[column].to_numpy() for name, each in at_lambda.groupby("problem")}
            means.append(mean_of(of_draws(draws)))
        curve = joined(means)
        found[penalty] = Series(curve.value, curve.stderr, np.unique(rows["lambda"]))
    return found
