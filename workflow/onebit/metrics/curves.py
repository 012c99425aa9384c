"""From the evaluations of single trials to curves: means, certificates and the cross-check."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onebit.common.arrays import Floats
from onebit.errors import NumericalError

_ROUND_OFF = 1e-12


@dataclass(frozen=True)
class Evaluation:
    """For T trials and L values of λ: quantities (T, L), and gaps and objectives (T, L, k)."""

    lambdas: Floats
    quantities: Mapping[str, Floats]
    gap: Floats
    objective: Floats


Point = dict[str, Any]  # a row of curves.csv


def _point(
    lam: float, source: str, quantity: str, value: float, stderr: float, trials: int
) -> Point:
    return {
        "lambda": lam,
        "source": source,
        "quantity": quantity,
        "value": value,
        "stderr": stderr,
        "trials": trials,
    }


def mean_and_stderr(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Over the first axis, with the count. NaN marks a quantity that a trial does not have."""
    known = ~np.isnan(samples)
    count = known.sum(axis=0)
    # Measured from the least, so that a constant stays exact.
    least = np.fmin.reduce(samples, axis=0)
    change = np.where(known, samples - least, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = change.sum(axis=0) / count
        variance = np.sum(known * (change - mean) ** 2, axis=0) / (count - 1)
        return least + mean, np.sqrt(variance / count), count


def stderr_name(quantity: str) -> str:
    """The column of a prediction that holds this quantity's standard error."""
    return f"{quantity}_stderr"


def averaged(evaluations: Sequence[Evaluation], source: str) -> Iterator[Point]:
    """The mean over trials of each quantity at each λ. Evaluations on one grid are pooled."""
    by_grid = defaultdict(list)
    for evaluation in evaluations:
        by_grid[tuple(evaluation.lambdas)].append(evaluation.quantities)
    for lambdas, blocks in by_grid.items():
        for quantity in blocks[0]:
            columns = mean_and_stderr(np.vstack([block[quantity] for block in blocks]))
            for lam, mean, stderr, count in zip(lambdas, *columns, strict=True):
                if count:
                    yield _point(lam, source, quantity, mean, stderr, int(count))


def predicted(theory: str, columns: Mapping[str, Floats]) -> Iterator[Point]:
    """A theory's columns as points, without the λ that it leaves out."""
    not_quantities = {"lambda", *map(stderr_name, columns)}
    for quantity, values in columns.items():
        if quantity in not_quantities:
            continue
        stderrs = columns.get(stderr_name(quantity), np.full(len(values), np.nan))
        for lam, value, stderr in zip(columns["lambda"], values, stderrs, strict=True):
            if not np.isnan(value):
                yield _point(lam, f"{theory}_theory", quantity, value, stderr, trials=0)


def certificate(solved: Sequence[Evaluation], checks: Sequence[Evaluation]) -> dict[str, float]:
    """A row of certificates.csv. The checks are of the first trial of `solved`."""
    worst_gap, worst_lambda = _worst_gap(solved)
    return {
        "solutions": sum(each.gap.size for each in solved),
        "worst_gap": worst_gap,
        "worst_gap_lambda": worst_lambda,
        "cvxpy_checks": sum(each.gap.size for each in checks),
        "worst_cvxpy_gap": _worst_gap(checks)[0],
        "worst_disagreement": max((_disagreement(solved[0], c) for c in checks), default=np.nan),
    }


def _worst_gap(evaluations: Sequence[Evaluation]) -> tuple[float, float]:
    """The worst relative duality gap, and its λ."""
    pairs: list[tuple[float, float]] = []
    for evaluation in evaluations:
        gaps = np.abs(evaluation.gap).max(axis=(0, 2))
        pairs += zip(gaps, evaluation.lambdas, strict=True)
    return max(pairs, default=(np.nan, np.nan))


def _disagreement(path: Evaluation, check: Evaluation) -> float:
    """The worst relative difference of objectives, which the two certificates must cover."""
    rows = np.searchsorted(path.lambdas, check.lambdas)
    ours = path.objective[0, rows]
    theirs = check.objective[0]
    difference = np.abs(ours - theirs) / np.maximum(np.maximum(ours, theirs), np.finfo(float).tiny)
    allowed = np.abs(path.gap[0, rows]) + np.abs(check.gap[0]) + _ROUND_OFF
    # Written with a negation, so that NaN counts as a disagreement.
    beyond = np.argwhere(~(difference <= allowed))
    if len(beyond):
        row, label = beyond[0]
        raise NumericalError(
            f"The path solver and CVXPY disagree at λ = {check.lambdas[row]:g}, class {label}: "
            f"their objectives differ by {difference[row, label]:.1e}, and their certificates "
            f"allow {allowed[row, label]:.1e}."
        )
    return float(difference.max())
