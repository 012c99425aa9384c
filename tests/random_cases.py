"""Seeded kinds of data on which an interval for the error could go wrong."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from random_tables import Population

KINDS = ["tables", "tiny", "noise", "copies", "groups", "one bit", "wide", "many classes"]
_FRESH_ROWS = 10_000


@dataclass(frozen=True)
class Case:
    """A table, the options of its fit, and fresh rows that give a model's true error."""

    table: pd.DataFrame
    fresh: pd.DataFrame
    options: str = ""


def draw(kind, seed, scale=1):
    """`scale` multiplies the numbers of rows and groups, or of classes where they are many."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    n = round(scale * 10 ** rng.uniform(1.5, 2.9))
    if kind in ("tables", "tiny"):
        population = Population(seed)
        table = population.rows(n if kind == "tables" else rng.integers(12, 40))
        return Case(table, population.rows(_FRESH_ROWS), "--categorical code")
    k = rng.integers(2, 6)
    d = round(10 ** rng.uniform(0.5, 1.7))
    if kind == "wide" or (kind == "noise" and rng.random() < 0.3):
        n = scale * rng.integers(30, 150)
        d = rng.integers(100, 300)
    if kind == "many classes":
        k = scale * rng.integers(10, 40)
        n = k * rng.integers(3, 16)
    distance = 0 if kind == "noise" else rng.uniform(1, 3.5)
    means = distance * rng.normal(size=(k, d)) / np.sqrt(d)
    wrong_share = rng.choice([0, 0, 0.2])
    group_spread = rng.uniform(0.2, 1) * (kind == "groups")

    def rows(count, groups):
        y = rng.integers(k, size=count)
        group = rng.integers(groups, size=count)
        X = means[y] + rng.normal(size=(count, d))
        if group_spread:
            X += group_spread * rng.normal(size=(groups, k, d))[group, y]
        labels = np.where(rng.random(count) < wrong_share, rng.integers(k, size=count), y)
        table = pd.DataFrame(X.round(3)).add_prefix("x").assign(y=np.char.mod("c%d", labels))
        return table.assign(who=group) if group_spread else table

    table = rows(n, groups=scale * rng.integers(4, 25))
    if kind == "copies":
        table = table.loc[table.index.repeat(rng.integers(1, 6, n))]
    options = {"groups": "--group who", "one bit": "--bits 1"}.get(kind, "")
    return Case(table, rows(_FRESH_ROWS, groups=2000), options)
