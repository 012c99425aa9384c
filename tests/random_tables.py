"""Seeded random tables with gaps, categories, far offsets and columns that say nothing."""

import numpy as np
import pandas as pd

CATEGORIES = [
    ["red", "Green", "blue", "grey", "é"],
    ["+", "-", ".", "x y", "a,b"],
    ["2", "3", "4", "5more", "< 1"],
]
OFFSETS = [0, 0, 0, 50, 2000, 1.7e9, 1.7e12]


class Population:
    """Rows from one distribution, so that fresh ones give a model's true error."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.rng = rng
        self.k = k = int(rng.integers(2, 6))
        d = int(rng.integers(2, 9))
        self.priors = rng.dirichlet(np.full(k, 6))
        informative = np.append(True, rng.random(d - 1) < 0.6)
        self.means = rng.normal(size=(k, d)) * informative * rng.uniform(0.7, 3)
        self.offsets = rng.choice(OFFSETS, d)
        self.units = np.where(self.offsets, 30, 10 ** rng.uniform(-2, 3, d))
        # How often a value is missing depends on the class.
        self.gap_shares = rng.uniform(0.03, 0.3, (k, d)) * (rng.random(d) < 0.5)
        self.gap_shares[:, -1] = rng.uniform(0.05, 0.4, k)
        self.categories = {
            f"kind{number}": (np.array(names, object), rng.dirichlet(np.full(len(names), 2), k))
            for number, names in enumerate(CATEGORIES)
            if rng.random() < 0.6
        }
        self.code_shares = rng.dirichlet(np.full(4, 1.0), k)

    def rows(self, n):
        """`code` holds categories that are written as numbers, and `y` is the class."""
        rng = self.rng
        y = rng.choice(self.k, n, p=self.priors)
        X = (self.means[y] + rng.normal(size=(n, len(self.units)))) * self.units + self.offsets
        X = np.where(rng.random(X.shape) < self.gap_shares[y], np.nan, X.round(3))
        # A workbook keeps 15 digits.
        table = pd.DataFrame(np.char.mod("%.15g", X).astype(float)).add_prefix("x")
        for name, (names, shares) in self.categories.items():
            table[name] = pd.Series(names[self._draw(shares[y])]).mask(rng.random(n) < 0.1)
        table["code"] = pd.Series(self._draw(self.code_shares[y]) + 1.0).mask(rng.random(n) < 0.1)
        table["constant"] = 7
        table["y"] = np.char.add("class ", y.astype(str))
        return table

    def _draw(self, shares):
        return np.sum(self.rng.random((len(shares), 1)) > shares.cumsum(axis=1)[:, :-1], axis=1)


def features_of(table, model):
    """The array that exports take, made as the docs say and without the package's encoder."""
    columns = []
    for feature in model.features:
        name, is_category, value = feature.partition("=")
        if not is_category:
            columns.append(table[name].astype(float))
        elif value == "":
            columns.append(table[name].isna())
        else:
            columns.append(table[name] == (float(value) if name == "code" else value))
    return np.column_stack(columns).astype(float)
