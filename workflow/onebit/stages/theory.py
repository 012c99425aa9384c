"""Predicts one penalty's curves: of a mixture from its parameters, or of data from its moments."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onebit.cache.keys import Cost, Job, planned
from onebit.cache.predictions import Prediction
from onebit.common.arrays import Floats
from onebit.compression import usual_compressions
from onebit.config.experiments import Experiment, Lambdas
from onebit.datasets.kind import DataKind, NoMomentsError, Shape
from onebit.datasets.mixture import Mixture
from onebit.datasets.trials import SplitTrial
from onebit.solvers.grids import AUTO_POINTS
from onebit.solvers.theories import MOMENT, theories_for
from onebit.stages import dataset, grid
from onebit.stages.grid import lambdas_from

_MOST_WEIGHTS = 1e7  # past it, a theory is left out and the advice merges features
_MERGED_WEIGHTS = 2**22


@dataclass(frozen=True)
class Predict:
    data: DataKind
    penalty: str
    lambdas: tuple[float, ...] | None
    theories: tuple[str, ...]
    bits: tuple[int | str, ...] = ()
    compressions: tuple[str, ...] = ()
    most_draws: int = 1000


def wanted(experiment: Experiment, penalty: str, lambdas: Lambdas) -> Predict:
    """Every theory that applies to this curve, which may be none."""
    config = experiment.config
    theories: tuple[str, ...] = ()
    if config.has_theory():
        theories = theories_for(experiment.mixture, penalty, config.moment_theory)
    data = experiment.mixture or experiment.data
    return Predict(data, penalty, lambdas, theories, config.rounded(), config.compressions)


def of_the_papers_mixture(
    experiment: Experiment, penalty: str, lambdas: Lambdas
) -> list[Job[Predict]]:
    """These theories treat each λ alone, so they can follow the solves' parts of a grid."""
    settings = wanted(experiment, penalty, lambdas)
    theories = tuple(theory for theory in settings.theories if theory != MOMENT)
    if not theories:
        return []
    label = f"{experiment.label}-{penalty}"
    settings = replace(settings, theories=theories)
    return [planned(__name__, label, settings, cost=cost_of(experiment.shape, settings))]


def of_moments(experiment: Experiment, penalty: str) -> list[Job[Predict]]:
    settings = wanted(experiment, penalty, experiment.lambdas[penalty])
    if MOMENT not in settings.theories:
        return []
    settings = replace(settings, theories=(MOMENT,))
    label = f"{experiment.label}-{penalty}-moment"
    cost = cost_of(experiment.shape, settings)
    if experiment.mixture:
        return [planned(__name__, label, settings, cost=cost)]
    first = dataset.blocks(experiment)[0]
    sources = [first, *grid.needed(experiment, penalty), *dataset.downloads(experiment)]
    cost = cost._replace(mem_mb=cost.mem_mb + first.cost.mem_mb)
    reads = experiment.data.moment_files()
    return [planned(__name__, label, settings, gathers=sources, reads=reads, cost=cost)]


def cost_of(shape: Shape, settings: Predict) -> Cost:
    return drawing_cost(
        shape, len(settings.lambdas or range(AUTO_POINTS)), MOMENT in settings.theories
    )


def drawing_cost(shape: Shape, lambdas: int, with_moments: bool) -> Cost:
    """The moment theory holds matrices of d × d, and the others only drawn weights."""
    _, d, k = shape
    if with_moments and d <= 2000 and k <= 100:
        return Cost.of(
            min(6 * k * d * d, 3e8) + 25 * d * k * (k + lambdas), lambdas * k * (3 * d**3 + 1e8)
        )
    weights = d * k
    if with_moments or weights > _MOST_WEIGHTS:
        weights = min(weights, _MERGED_WEIGHTS)
    return Cost.of(25 * weights, 1e4 * weights * k * lambdas)


def main(
    settings: Predict,
    dataset: Path | None,
    grid: Path | None,
    originals: Path | None,
    prediction: Path,
) -> None:
    if dataset is None:
        predicted = predict_mixture(settings)
        parameters = settings.data.settings()
    else:
        predicted = _predict_data(
            settings, dataset, lambdas_from(settings.lambdas, grid), originals
        )
        parameters = {"dataset": str(dataset)}
    predicted.write(prediction, parameters | {"penalty": settings.penalty})


def predict_mixture(settings: Predict) -> Prediction:
    from onebit.theory import predict_columns
    from onebit.theory.finite_size import finite_size_fits
    from onebit.theory.moments import moments_fit

    mixture = settings.data
    assert isinstance(mixture, Mixture)
    compressions = usual_compressions(settings.penalty, settings.bits, settings.compressions)
    lambdas = np.array(settings.lambdas)
    theories = {}
    notes = []
    for theory in settings.theories:
        if theory == "finite_size" and not finite_size_fits(mixture.d, mixture.k):
            notes.append("The finite-size theory is left out: the mixture is too large for it.")
        elif theory == MOMENT and not moments_fit(mixture.d, mixture.k):
            notes.append(_too_large_for_moments())
        else:
            theories[theory] = predict_columns(
                mixture, settings.penalty, lambdas, theory, compressions, settings.most_draws
            )
    if MOMENT in theories:
        notes += _on_unreliable(settings.penalty, theories[MOMENT])
    return Prediction(theories, notes)


def _predict_data(
    settings: Predict, dataset: Path, lambdas: Floats, originals: Path | None
) -> Prediction:
    """For training sets like the first trial's. The weights are scored on its test rows."""
    from onebit.cache import storage
    from onebit.cache.datasets import first_trial
    from onebit.theory.moments import data_columns, moments_fit

    data = settings.data
    with storage.read(dataset) as file:
        trial = first_trial(file)
        k = len(file["classes"])
        labels = file["labels"] if "labels" in file.names() else None
    if not moments_fit(trial.feature_count, k):
        return Prediction(notes=[_too_large_for_moments()])
    try:
        moments = data.moments(trial, labels, [originals] if originals else data.moment_files())
    except NoMomentsError as reason:
        return Prediction(notes=[f"The moment theory is left out: {reason}."])
    compressions = usual_compressions(settings.penalty, settings.bits, settings.compressions)
    test = trial.test() if isinstance(trial, SplitTrial) else None
    columns = {"lambda": lambdas} | data_columns(
        moments, settings.penalty, lambdas, compressions, test
    )
    return Prediction({MOMENT: columns}, _on_unreliable(settings.penalty, columns))


def _too_large_for_moments() -> str:
    from onebit.theory.moments import LIMITS

    return f"The moment theory is left out: it needs {LIMITS}."


def _on_unreliable(penalty: str, columns: dict[str, Floats]) -> list[str]:
    left_out = columns["lambda"][np.isnan(columns["error"])]
    if not len(left_out):
        return []
    return [
        f"The moment theory of {penalty} leaves out {len(left_out)} values of λ, up to "
        f"{left_out[-1]:g}, where the weights nearly interpolate the labels and it is not reliable."
    ]
