"""From a table's columns to features: categories are one-hot encoded, and gaps are filled."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Integers
from onebit.common.words import quoted
from onebit.errors import InputError
from onebit.features.columns import Columns, has_nan
from onebit.features.spelling import match_categories

# A column gets as many categories as fit in so many values, within these bounds.
_VALUES_OF_A_COLUMN = 10**8
_MOST_CATEGORIES = (100, 2000)
_UNSEEN_TO_REFUSE = 10  # rows; fewer could be all new by chance
_MEDIAN_ROUNDING = 1e-3  # of a column's deviation, by which 32 bits may move its median


@dataclass(frozen=True)
class Encoding:
    """A column of `categories` gives one feature for each, and any other column one feature.

    `pooled` are the rare categories that have no feature. `fill` has a value for each feature, and
    each of the `flagged` features has an indicator of its gaps, which follows all the features.

    The rest helps to read further tables: the columns that held `whole` numbers, their `units` and
    their `largest` sizes, and for a table without a header its `width` and the label's position.
    """

    columns: list[str]
    categories: dict[str, list[str]] = field(default_factory=dict)
    pooled: dict[str, list[str]] = field(default_factory=dict)
    fill: list[float] | None = None
    flagged: list[int] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    largest: dict[str, float] = field(default_factory=dict)
    width: int | None = None
    label_position: int | None = None

    @classmethod
    def fit(cls, table: Columns, rows: Integers | None = None) -> Self:
        """To these rows alone. If the table has any gap, every column of numbers gets a fill."""
        if rows is None:
            rows = np.arange(len(table.X))
        categories = {}
        pooled = {}
        largest = {}
        fill: list[float] = []
        flagged = []
        for name, values in table.by_name.items():
            if name in table.levels:
                categories[name], rare = _common_and_rare(values[rows], table.levels[name])
                fill += [0.0] * len(categories[name])
                if rare:
                    pooled[name] = rare
                continue
            if name in table.units:
                largest[name] = float(f"{np.fmax.reduce(np.abs(values[rows]), initial=0):.2g}")
            if table.has_gaps:
                if has_nan(values[rows]):
                    flagged.append(len(fill))
                fill.append(_median(values[rows]))
        return cls(
            columns=table.names,
            categories=categories,
            pooled=pooled,
            fill=fill if table.has_gaps else None,
            flagged=flagged,
            whole=_whole_thousands(table[rows[:1000]]),
            units={name: unit for name, unit in table.units.items() if unit},
            largest=largest,
        )

    @cached_property
    def sources(self) -> list[str]:
        """The column of each feature."""
        return [name for name in self.columns for _ in self.categories.get(name, [name])]

    @cached_property
    def features(self) -> list[str]:
        names = []
        for column in self.columns:
            if column in self.categories:
                names += [f"{column}={category}" for category in self.categories[column]]
            else:
                names.append(column)
        return names

    @property
    def completed_features(self) -> list[str]:
        """The names of the columns that `complete` gives."""
        return self.features + [f"{self.features[j]} is missing" for j in self.flagged]

    @property
    def changes_nothing(self) -> bool:
        return not (self.categories or self.units) and self.fill is None and self.width is None

    def encode(self, table: Columns) -> NDArray:
        """The features, with NaN for a gap. An unseen category or an absent column gives zeros."""
        if not self.categories and table.names == self.columns:
            return table.X
        X = np.zeros((len(table.X), len(self.features)))
        start = 0
        for name in self.columns:
            count = len(self.categories.get(name, [name]))
            if name in table.by_name and name in self.categories:
                positions = self._category_positions(table, name)
                rows = np.flatnonzero((positions >= 0) & (positions < count))
                X[rows, start + positions[rows]] = 1
            elif name in table.by_name:
                X[:, start] = table.by_name[name]
            start += count
        return X

    def complete(self, X: NDArray) -> NDArray:
        """Fill the gaps in features, and append their indicators."""
        if self.fill is None:
            refuse_gaps(X, self.sources)
            return X
        gaps = np.isnan(X)
        return np.hstack([np.where(gaps, self.fill, X), gaps[:, self.flagged]])

    def apply(self, table: Columns) -> NDArray:
        """What a model is trained on."""
        return self.complete(self.encode(table))

    def unseen(self, table: Columns) -> dict[str, Integers]:
        """For each column that holds categories that training did not, the rows that hold them."""
        found = {}
        for name in table.levels:
            rows = np.flatnonzero(self._category_positions(table, name) < 0)
            if len(rows):
                found[name] = rows
        return found

    def check_seen(self, table: Columns, needed: Collection[str], source: str) -> None:
        """A needed column that is mostly unseen holds something else than it did in training."""
        for name, rows in self.unseen(table).items():
            if name in needed and len(rows) >= _UNSEEN_TO_REFUSE and 2 * len(rows) > len(table.X):
                codes = np.unique(table.by_name[name][rows]).astype(int)
                raise InputError(
                    f"{source}, column {name!r}: {len(rows):,} of {len(table.X):,} rows hold "
                    f"categories that training did not: "
                    f"{quoted([table.levels[name][code] for code in codes])}. "
                    f"The model knows {quoted(self.categories[name])}."
                )

    def check_one_hot(self, X: NDArray) -> None:
        """An array that has a table's own columns may have the right width by chance."""
        features = [j for j, name in enumerate(self.sources) if name in self.categories]
        values = X[:, features]
        wrong = (values != 0) & (values != 1) & ~np.isnan(values)
        if wrong.any():
            row, position = np.argwhere(wrong)[0]
            feature = features[position]
            raise InputError(
                f"X[{row}, {feature}] is {X[row, feature]}, but that feature is "
                f"{self.features[feature]!r}, which is 0 or 1. Give a data frame, or an array of "
                "the model's features."
            )

    def columns_behind(self, features: Collection[int]) -> list[str]:
        return list(dict.fromkeys(self.sources[feature] for feature in features))

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    def _category_positions(self, table: Columns, name: str) -> Integers:
        """Each row's position among the categories and then the pooled ones, or −1."""
        known = self.categories[name] + self.pooled.get(name, [])
        return match_categories(table.levels[name], known)[table.by_name[name].astype(int)]


def refuse_gaps(X: NDArray, columns: list[str]) -> None:
    if has_nan(X):
        row, column = np.argwhere(np.isnan(X))[0]
        raise InputError(
            f"Record {row + 1} has NaN or a gap in column {columns[column]!r}. The model "
            "was trained on data without gaps, so it has no value to put there."
        )


def _common_and_rare(codes: NDArray, levels: list[str]) -> tuple[list[str], list[str]]:
    from sklearn.preprocessing import OneHotEncoder

    most = int(np.clip(_VALUES_OF_A_COLUMN // len(codes), *_MOST_CATEGORIES))
    encoder = OneHotEncoder(max_categories=most + 1).fit(codes.astype(int)[:, None])
    rare = encoder.infrequent_categories_[0]
    if rare is None:
        rare = np.zeros(0, int)
    common = np.setdiff1d(encoder.categories_[0], rare)
    return [levels[code] for code in common], [levels[code] for code in rare]


def _median(values: NDArray) -> float:
    """Rounded to 32 bits, as it is stored, unless the column's values are too close for that."""
    values = values[~np.isnan(values)]
    if not len(values):
        return 0.0
    median = float(np.median(values))
    with np.errstate(over="ignore"):
        rounded = float(np.float32(median))
        deviation = values.std() or abs(median)
    return rounded if abs(rounded - median) <= _MEDIAN_ROUNDING * deviation else median


def _whole_thousands(table: Columns) -> list[str]:
    """The columns of whole numbers that reach 1,000, where 1.583 has a thousands separator."""
    whole = np.all(np.isnan(table.X) | (np.rint(table.X) == table.X), axis=0)
    large = np.any(table.X >= 1000, axis=0)
    return [table.names[column] for column in np.flatnonzero(whole & large)]
