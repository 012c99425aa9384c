"""The rows of one curve, and which of them are worth drawing."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from onebit.compression import COMPRESSIONS, Compression, usual_compressions
from onebit.metrics.quantities import QUANTITIES, Error, Margin, NonzeroShare
from onebit.plots.style import THEORIES
from onebit.solvers.penalties import PENALTIES


@dataclass(frozen=True)
class Curve:
    """The rows of curves.csv for one experiment and penalty, and any published points."""

    experiment: str
    penalty: str
    rows: pd.DataFrame
    published: pd.DataFrame
    swept: dict[str, Any] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)  # by the kind of weights

    @cached_property
    def _positions(self) -> dict[Any, Any]:
        return dict(self.rows.groupby(["source", "quantity"]).indices)

    def series(self, source: str, quantity: str = "error") -> pd.DataFrame:
        return self.rows.iloc[self._positions.get((source, quantity), [])]

    def has(self, quantity: str, source: str | None = None) -> bool:
        if source is not None:
            return (source, quantity) in self._positions
        return any(stored == quantity for _, stored in self._positions)

    def theory(self, quantity: str = "error") -> str:
        """The most accurate source that predicts this quantity, if any does."""
        return next((source for source in THEORIES if self.has(quantity, source)), "")

    def source(self, quantity: str = "error") -> str:
        return "simulation" if self.has(quantity, "simulation") else self.theory(quantity)

    @property
    def errors(self) -> list[str]:
        """The error, and that of each declared compression that changes the weights."""
        return self._errors(tuple(COMPRESSIONS.values()))

    @property
    def own_errors(self) -> list[str]:
        """As `errors`, but only of the compressions that the penalty is meant for."""
        return self._errors(self._own_compressions)

    @property
    def share(self) -> str | None:
        """The quantity that says how much of the weights has the penalty's compressed form."""
        shares = [name for compression in self._own_compressions for name in compression.shares]
        return next(filter(self.has, shares), None)

    @property
    def other_quantities(self) -> list[str]:
        """The declared quantities that get a panel each, beside that of the errors.

        The margin says much the same as the error, so it gives way to the penalty's share.
        """
        names = []
        left_out = {Error.name}
        if self.share:
            names.append(self.share)
            left_out |= {self.share, Margin.name}
        for name, quantity in QUANTITIES.items():
            if name not in left_out and quantity.class_table_name is None and self.has(name):
                names.append(name)
        return names

    @property
    def _own_compressions(self) -> tuple[Compression, ...]:
        return usual_compressions(self.penalty) if self.penalty in PENALTIES else ()

    def _errors(self, compressions: tuple[Compression, ...]) -> list[str]:
        has_predicted_share = self.has(NonzeroShare.name, "paper_theory")
        names = [Error.name]
        for compression in compressions:
            changes_weights = has_predicted_share or not compression.needs_predicted_share
            if changes_weights and self.has(compression.error_name):
                names.append(compression.error_name)
        return names


def least(series: pd.DataFrame) -> pd.DataFrame:
    """The row of least value, if there is any."""
    return series.iloc[np.argsort(series["value"].to_numpy(), kind="stable")[:1]]
