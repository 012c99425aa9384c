"""Chooses each model's λ and refinement by validation, scoring the compressed model itself."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.names import exported_models
from onebit.classifier.refinement import Loss, flipped_signs, prune, scaled_signs
from onebit.common.arrays import Floats
from onebit.metrics.linear import sample_errors

Method = Callable[[Floats, Loss], Floats]

# Past a half, the indices would make a sparse model larger than the dense one.
_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_SIGNS: dict[str, Method] = {
    "signs, one scale": partial(scaled_signs, shared=True),
    "signs, a scale per class": partial(scaled_signs, shared=False),
}


@dataclass(frozen=True)
class Family:
    """The candidates for one model: every λ of a penalty, refined in each of these ways."""

    name: str
    kind: str
    penalty: str
    methods: Mapping[str, Method]
    budget: int | None = None


@dataclass(frozen=True)
class Fold:
    loss: Loss
    weights: Mapping[str, Floats]
    intercept: Floats
    X: Floats  # the held-out rows, and their labels, noisy as they are
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Choice:
    family: Family
    method: str
    index: int  # of λ in its grid
    error: float
    stderr: float

    def weights(self, paths: Mapping[str, Floats], loss: Loss) -> Floats:
        return self.family.methods[self.method](paths[self.family.penalty][[self.index]], loss)[0]


def families(penalties: Iterable[str], size: int, budget: int | None) -> list[Family]:
    """Our models, then what a sceptic would try with ridge; `size` is the number of weights."""
    names = list(penalties)
    source = exported_models(names)
    budgets = sorted(
        {math.ceil(share * size) for share in _SHARES} | ({budget} if budget else set())
    )

    def pruned(name: str, penalty: str) -> list[Family]:
        def method(most: int) -> Method:
            return lambda W, _: prune(W, most)

        return [Family(name, "sparse", penalty, {"largest weights": method(b)}, b) for b in budgets]

    found = [Family("dense", "dense", source["dense"], {"as solved": lambda W, _: W})]
    if "sparse" in source:
        found += pruned("sparse", source["sparse"])
    if "one_bit" in source:
        methods = _SIGNS | {"signs, flipped greedily": flipped_signs}
        found.append(Family("one_bit", "one_bit", source["one_bit"], methods))
    if "l2" in names:
        found += [Family("ridge_signs", "one_bit", "l2", _SIGNS), *pruned("ridge_pruned", "l2")]
    return found


def _choose(family: Family, errors: Floats, rows: int) -> Choice:
    """The least of `errors` (methods, λ), each averaged with its neighbours against noise."""
    padded = np.pad(errors, [(0, 0), (1, 1)], mode="edge")
    smooth = (padded[:, :-2] + 2 * errors + padded[:, 2:]) / 4
    method = int(smooth.min(axis=1).argmin())
    # Easy data ties many λ; the middle one is the farthest from where the fit fails.
    tied = np.flatnonzero(smooth[method] == smooth[method].min())
    index = int(tied[len(tied) // 2])
    error = float(errors[method, index])
    stderr = math.sqrt(error * (1 - error) / rows)
    return Choice(family, list(family.methods)[method], index, error, stderr)


def validate(candidates: list[Family], folds: Iterable[Fold]) -> list[Choice]:
    """The best of each family. Only one fold is in memory at a time."""
    mistakes: list[list[Floats]] = [[] for _ in candidates]
    rows = 0
    for fold in folds:
        rows += len(fold.labels)
        for family, counts in zip(candidates, mistakes, strict=True):
            path = fold.weights[family.penalty]
            errors = [
                sample_errors(method(path, fold.loss), fold.X, fold.labels, fold.intercept)
                for method in family.methods.values()
            ]
            counts.append(len(fold.labels) * np.array(errors))
    return [
        _choose(family, np.sum(counts, axis=0) / rows, rows)
        for family, counts in zip(candidates, mistakes, strict=True)
    ]


def to_export(choices: list[Choice], name: str, budget: int | None) -> Choice:
    """With no budget, the sparse model is the sparsest within a standard error of the best."""
    own = [choice for choice in choices if choice.family.name == name]
    if budget:
        own = [choice for choice in own if choice.family.budget in (None, budget)]
    best = min(own, key=lambda choice: choice.error)
    return next(choice for choice in own if choice.error <= best.error + best.stderr)
