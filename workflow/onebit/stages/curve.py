"""One penalty's curves for one experiment: means over trials, theory and the CVXPY cross-check."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onebit import storage
from onebit.errors import NumericalError

COLUMNS = ("lambda", "source", "quantity", "value", "stderr", "trials")
Row = tuple[float, str, str, float, float, int]

_ROUND_OFF = 1e-12


def _simulated(paths: list[str], source: str) -> Iterator[Row]:
    values = defaultdict(list)
    for path in paths:
        with storage.read(path) as file:
            for quantity, table in file.group("quantities").arrays().items():
                for lam, column in zip(file["lambdas"], table.T, strict=True):
                    values[quantity, lam].extend(column)
    for (quantity, lam), trials in values.items():
        count = len(trials)
        stderr = np.std(trials, ddof=1) / np.sqrt(count) if count > 1 else np.nan
        yield lam, source, quantity, float(np.mean(trials)), float(stderr), count


def _predicted(path: str) -> Iterator[Row]:
    with storage.read(path) as file:
        for theory in file.names():
            columns = file.group(theory).arrays()
            lambdas = columns.pop("lambda")
            for quantity, values in columns.items():
                if not quantity.endswith("_stderr"):
                    stderr = columns.get(f"{quantity}_stderr", np.full(len(values), np.nan))
                    for lam, value, error in zip(lambdas, values, stderr, strict=True):
                        yield lam, f"{theory}_theory", quantity, value, error, 0


def _certificates(paths: list[str]) -> tuple[int, float, float]:
    """How many solutions there are, their worst relative duality gap, and its λ."""
    count, gaps = 0, []
    for path in paths:
        with storage.read(path) as file:
            gap = np.abs(file["certificate/gap"])
            gaps += list(zip(gap.max(axis=(0, 2)), file["lambdas"], strict=True))
        count += gap.size
    worst, lam = max(gaps, default=(np.nan, np.nan))
    return count, worst, lam


def _disagreement(exact_path: str, check_path: str) -> float:
    """The worst relative difference of objectives, which the two certificates must cover."""
    with storage.read(exact_path) as exact, storage.read(check_path) as check:
        lambdas = check["lambdas"]
        rows = np.searchsorted(exact["lambdas"], lambdas)
        ours, our_gap = (exact[f"certificate/{n}"][0, rows] for n in ("objective", "gap"))
        theirs, their_gap = (check[f"certificate/{n}"][0] for n in ("objective", "gap"))
    difference = np.abs(ours - theirs) / np.maximum(np.maximum(ours, theirs), np.finfo(float).tiny)
    allowed = np.abs(our_gap) + np.abs(their_gap) + _ROUND_OFF
    if len(beyond := np.argwhere(difference > allowed)):
        row, label = beyond[0]
        raise NumericalError(
            f"The path solver and CVXPY disagree at λ = {lambdas[row]:g}, class {label}: their "
            f"objectives differ by {difference[row, label]:.1e}, and their certificates allow "
            f"{allowed[row, label]:.1e}. See {exact_path} and {check_path}."
        )
    return float(difference.max())


def run(output: str, *, evaluations: list[str], check: str | None, theories: list[str]) -> None:
    checks = [check] if check else []
    rows = [*_simulated(evaluations, "simulation"), *_simulated(checks, "cvxpy_check")]
    rows += [row for path in theories for row in _predicted(path)]
    rows.sort(key=lambda row: (row[1], row[2], row[0]))
    solutions, worst_gap, worst_lambda = _certificates(evaluations)
    checked, worst_check_gap, _ = _certificates(checks)
    certificate = {
        "solutions": solutions,
        "worst_gap": worst_gap,
        "worst_gap_lambda": worst_lambda,
        "cvxpy_checks": checked,
        "worst_cvxpy_gap": worst_check_gap,
        "worst_disagreement": _disagreement(evaluations[0], check) if check else np.nan,
    }
    parameters = {"evaluations": evaluations, "check": check, "theories": theories}
    with storage.create(output, "curve", parameters) as file:
        columns = {name: [row[i] for row in rows] for i, name in enumerate(COLUMNS)}
        file.put({"table": columns, "certificate": certificate})
