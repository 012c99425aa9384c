"""The memory and time that a job asks a scheduler for, from the shape of its problem."""

import math
from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onebit.datasets.parameters import Mixture, OwnData
from onebit.errors import InputError
from onebit.pipeline.keys import Key, with_sources
from onebit.pipeline.plan import Plan
from onebit.readers.shapes import Shape, read_shape
from onebit.solvers.grids import AUTO_POINTS

_START_MB = 600  # the interpreter, the libraries and Numba's compiler
_FLOPS_A_MINUTE = 6e10  # a slow core on memory-bound work
_BLAS_SPEED = 10  # how many times faster it multiplies matrices


class Cost(NamedTuple):
    mem_mb: float
    minutes: float
    threads: int = 1


@cache
def _own_shape(data: OwnData, files: tuple[Path, ...]) -> Shape:
    shapes = [read_shape(data.kind, part, data.reading.label) for part in data.parts(files) if part]
    classes = len(data.classes) if data.classes else min(shapes[0].k, 1000)
    return Shape(sum(shape.n for shape in shapes), shapes[0].d, classes)


@cache
def cost(key: Key) -> Cost:
    """For the jobs that may run on a cluster: those of a dataset's folder, and the theory's."""
    lambdas = len(getattr(key.settings, "lambdas", None) or range(AUTO_POINTS))
    if key.rule == "theory_batch":
        costs = [_theory(p.mixture, len(p.lambdas)) for wanted in key.settings for p in wanted[-1:]]
        return Cost(max([_START_MB, *(c.mem_mb for c in costs)]), sum(c.minutes for c in costs) / 4)
    if key.rule in ("theory", "moment_theory", "advise", "maps"):
        return _theory(key.settings.mixture, lambdas, key.rule == "moment_theory")
    dataset = key
    while dataset.inside:
        dataset = dataset.inside
    data, trials = dataset.settings.data, len(dataset.settings.trials)
    shape = _own_shape(data, tuple(dataset.reads)) if isinstance(data, OwnData) else data
    n, d, k = min(data.n or shape.n, shape.n), shape.d, shape.k
    rank, weights, floats = min(n, d), lambdas * d * k, (shape.n + 2 * n) * d
    stage, trials = key.rule, 1 if getattr(key.settings, "check", None) else trials
    if stage == "data_theory":
        moments = _moments(d, k, lambdas)
        return moments._replace(mem_mb=moments.mem_mb + 8e-6 * 3 * shape.n * d)
    if stage == "fit":
        inputs = d + (key.settings.budget.hidden or 2048 * bool(key.settings.budget.max_bytes))
        flops = 5e3 * k * inputs * (n + 3e4) / _BLAS_SPEED + 20 * k * min(inputs, 2100) ** 3
        return _cost(floats + n * inputs + 30 * n * k + 500 * inputs * k + 3e7, flops)
    if stage == "path":
        threads = min(k, 4) if d * rank > 1e7 else 1
        flops = n * (d * rank + 4 * weights) / _BLAS_SPEED + k * d * rank * min(d, 8 * rank) / 2
        return _cost(floats + (4 + 2 * threads) * d * rank + 4 * weights, flops * trials, threads)
    if stage == "cvxpy":
        return _cost(floats + 100 * d * rank, (n * d * rank + 10 * k * d * rank**2) * trials)
    if stage == "evaluate":
        flops = 1e5 * k**2 * lambdas + shape.n * weights / _BLAS_SPEED
        return _cost(floats + 8 * weights, flops * trials)
    return _cost(floats + shape.n * d, 100 * shape.n * d + 20 * n * d * trials)


def _theory(mixture: Mixture, lambdas: int, moments: bool = False) -> Cost:
    d, k = mixture.d, mixture.k
    is_general = moments or not mixture.is_standard
    if is_general and d <= 2000 and k <= 100:
        return _moments(d, k, lambdas)
    # Past its limits a theory is left out, and the advice merges features.
    weights = d * k
    if is_general or weights > 1e7:
        weights = min(weights, 2**22)
    return _cost(25 * weights, 1e4 * min(d * k, 1e7) * k * lambdas)


def _moments(d: int, k: int, lambdas: int) -> Cost:
    d, k = min(d, 2000), min(k, 100)
    floats = min(6 * k * d * d, 3e8) + 25 * d * k * (k + lambdas) + 60 * k**3 + 2e7
    return _cost(floats, lambdas * k * (3 * d**3 + 1000 * k * k * d + 1e8))


def _cost(floats: float, flops: float, threads: int = 1) -> Cost:
    return Cost(_START_MB + 8e-6 * floats, flops / _FLOPS_A_MINUTE, threads)


def runtime(key: Key) -> int:
    """Whole minutes. They allow for starting up, which an evaluation shares with its solve."""
    return math.ceil(cost(key).minutes) + (key.rule != "evaluate")


def is_short(key: Key, timed: Container[str]) -> bool:
    """Whether a job takes under a minute, and its rule's time has not been set by the user."""
    short = cost(key).minutes < 1 and key.rule not in timed
    return short and (key.rule != "evaluate" or key.inside is None or is_short(key.inside, timed))


def check_memory(plan: Plan, limit_gb: float, set_by: str = "max_memory_gb") -> None:
    """Refuse, before any work, a mixture with a job that cannot fit."""
    for each in plan.experiments:
        data = each.experiment.mixture
        if data is None:
            continue
        results = [curve for _, curve in each.curves] + each.advice + each.maps
        jobs = [key for key in with_sources(results).values() if key.rule != "curve"]
        needed_gb = max(cost(job).mem_mb for job in jobs) / 1000
        if needed_gb <= limit_gb:
            continue
        remedy = "Make it smaller"
        if each.datasets:
            remedy += ", or set simulate: false"
        raise InputError(
            f"Experiment {each.experiment.name!r} (d = {data.d:,}, n = {data.n:,}, "
            f"k = {data.k:,}) needs about {needed_gb:,.1f} GB of memory a job; the limit is "
            f"{limit_gb:,.1f} GB, set by {set_by}. {remedy}. If the jobs run on a cluster, set "
            "max_memory_gb to what a node has."
        )
