"""From a table's columns to features: categories are one-hot encoded, and gaps are filled."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from onebit.errors import InputError

MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Columns:
    """Columns as numbers, with NaN for a gap. One with `levels` holds positions in that list."""

    X: NDArray
    names: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)

    def __getitem__(self, rows: Any) -> "Columns":
        return replace(self, X=self.X[rows])

    @property
    def has_gaps(self) -> bool:
        return self.X.dtype.kind == "f" and bool(np.isnan(self.X.min()))


@dataclass(frozen=True)
class Encoding:
    """A column of `categories` gives one feature for each, and any other column one feature.

    `fill` has a value for each feature. The rest helps to read further tables: the columns that
    held `whole` numbers, and for a table without a header its `width` and the label's position.
    """

    columns: list[str]
    categories: dict[str, list[str]] = field(default_factory=dict)
    fill: list[float] | None = None
    whole: list[str] = field(default_factory=list)
    width: int | None = None
    label_position: int | None = None

    @classmethod
    def fit(cls, training: Columns, gaps: bool) -> Self:
        """With `gaps`, every column of numbers gets its median to fill them."""
        categories, fill = {}, list[float]()
        for name, values in zip(training.names, training.X.T, strict=True):
            if name in training.levels:
                categories[name] = [training.levels[name][code] for code in _common_codes(values)]
                fill += [0.0] * len(categories[name])
            elif gaps:
                fill.append(_median(values))
        start = training.X[:1000]
        whole = np.all(np.isnan(start) | (start == np.rint(start)), axis=0) & (start >= 1000).any(
            axis=0
        )
        names = [name for name, is_whole in zip(training.names, whole, strict=True) if is_whole]
        return cls(training.names, categories, fill if gaps else None, names)

    @cached_property
    def sources(self) -> list[str]:
        """The column of each feature."""
        return [name for name in self.columns for _ in self.categories.get(name, [name])]

    @cached_property
    def features(self) -> list[str]:
        named = (
            [f"{n}={c}" for c in self.categories[n]] if n in self.categories else [n]
            for n in self.columns
        )
        return [feature for features in named for feature in features]

    @property
    def changes_nothing(self) -> bool:
        return not self.categories and self.fill is None and self.width is None

    def apply(self, table: Columns) -> NDArray:
        """An unseen category gives zeros, and so does a column that the table does not have."""
        if not self.categories and table.names == self.columns:
            X = table.X
        else:
            X, start = np.zeros((len(table.X), len(self.features))), 0
            given = dict(zip(table.names, table.X.T, strict=True))
            for name in self.columns:
                count = len(self.categories.get(name, [name]))
                if name in given and name in self.categories:
                    hot = np.equal.outer(table.levels[name], np.array(self.categories[name], str))
                    X[:, start : start + count] = hot[given[name].astype(int)]
                elif name in given:
                    X[:, start] = given[name]
                start += count
        return self.filled(X)

    def filled(self, X: NDArray) -> NDArray:
        if X.dtype.kind != "f" or not X.size or not np.isnan(X.min()):
            return X
        if self.fill is None:
            row, column = np.argwhere(np.isnan(X))[0]
            raise InputError(
                f"Record {row + 1} has NaN or a gap in column {self.sources[column]!r}. The model "
                "was trained on data without gaps, so it has no value to put there."
            )
        return np.where(np.isnan(X), self.fill, X)

    def needed(self, used: Collection[int]) -> list[str]:
        """The columns behind these features."""
        return list(dict.fromkeys(self.sources[feature] for feature in used))

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)


def _common_codes(codes: NDArray) -> list[int]:
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(max_categories=MOST_CATEGORIES + 1).fit(codes.astype(int)[:, None])
    rare = encoder.infrequent_categories_[0]
    return np.setdiff1d(encoder.categories_[0], [] if rare is None else rare).astype(int).tolist()


def _median(values: NDArray) -> float:
    from sklearn.impute import SimpleImputer

    imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(values[:, None])
    return float(np.float32(np.nan_to_num(imputer.statistics_[0])))
