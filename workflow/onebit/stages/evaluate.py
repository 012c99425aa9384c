"""Compresses and scores a block's weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onebit.cache.keys import Cost, Job, planned
from onebit.common.arrays import Floats
from onebit.compression import usual_compressions
from onebit.config.experiments import Experiment
from onebit.datasets.trials import MixtureTrial, SplitTrial, Trial
from onebit.solvers.grids import AUTO_POINTS
from onebit.stages.solve import Solve


@dataclass(frozen=True)
class Score:
    """The weights are also scored when rounded to each of `bits`, and after `compressions`."""

    penalty: str
    bits: tuple[int | str, ...] = ()
    compressions: tuple[str, ...] = ()


def of(experiment: Experiment, solve: Job[Solve], theories: Sequence[Job[object]]) -> Job[Score]:
    """Sparsifying keeps the share of weights that one of the `theories` predicts, if any does."""
    config = experiment.config
    solved = solve.settings
    settings = Score(solved.penalty, config.rounded(), config.compressions)
    compressions = usual_compressions(settings.penalty, (), settings.compressions)
    is_sparsified = any(each.needs_predicted_share for each in compressions)
    n, d, k = experiment.shape
    lambdas = len(solved.lambdas or range(AUTO_POINTS))
    # It shares a submission with its solve, so it counts as short only if that is.
    cost = Cost.of(3 * n * d + 8 * lambdas * d * k, 1e6 * k**2 * lambdas + n * d * k * lambdas)
    cost = cost._replace(minutes=max(cost.minutes, min(solve.cost.minutes, 1)))
    return planned(
        __name__,
        "scores",
        settings,
        inside=solve,
        gathers=theories if is_sparsified else (),
        cost=cost,
        wildcards={"solver": solved.solver},
    )


def main(
    settings: Score, dataset: Path, weights: Path, prediction: Path | None, evaluation: Path
) -> None:
    from onebit.cache import storage
    from onebit.cache.datasets import read_trials

    with storage.read(dataset) as data, storage.read(weights) as solved:
        lambdas = solved["lambdas"]
        numbers = solved.group("trials").names()
        trials = (trial for _, trial in read_trials(data, drawn_rows=False))
        matrices = (solved[f"trials/{number}/weights"] for number in numbers)
        share = _predicted_share(prediction, lambdas) if prediction else None
        scored = zip(matrices, solved["intercepts"], trials, strict=False)
        quantities = list(_measured(settings, scored, share))
        certificates = [
            {name: solved[f"trials/{number}/{name}"] for name in ("gap", "objective")}
            for number in numbers
        ]
        with storage.create(evaluation, "evaluation", solved.parameters) as file:
            file.put({"lambdas": lambdas, "trials": np.array(numbers, dtype=int)})
            file.put({"classes": data["classes"]})
            file.put_rows("certificate", certificates)
            file.put_rows("quantities", quantities)


def _predicted_share(prediction: Path, lambdas: Floats) -> Floats | None:
    from onebit.cache.predictions import Prediction

    paper = Prediction.read(prediction).theories["paper"]
    if "nonzero_share" not in paper:
        return None
    return paper["nonzero_share"][np.searchsorted(paper["lambda"], lambdas)]


def _measured(
    settings: Score, solved: Iterable[tuple[Floats, Floats, Trial]], share: Floats | None
) -> Iterator[dict[str, Floats]]:
    from onebit.metrics.evaluation import on_mixture, on_test_set

    compressions = usual_compressions(settings.penalty, settings.bits, settings.compressions)
    previous: SplitTrial | None = None
    for W, intercept, trial in solved:
        if isinstance(trial, MixtureTrial):
            yield on_mixture(W, trial.gaussians(), compressions, share)
            continue
        # Trials often share their test rows, which are slow to prepare.
        if previous is None or not trial.has_test_of(previous):
            previous = trial
            X, labels = trial.test()
        yield on_test_set(W, X, labels, intercept, compressions)
