"""Maps the cost of one bit and the reachable sparsity, over corruption and d/n."""

from dataclasses import asdict, dataclass
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.config.experiments import Study
from onebit.labels.noise import Sampling
from onebit.solvers.grids import AUTO_POINTS
from onebit.stages import figure, theory


@dataclass(frozen=True)
class Maps:
    """A mixture's parameters but for c, which the maps vary."""

    d: int
    n: int
    k: int
    r: float
    sigma: float
    sampling: Sampling
    target_error: float


def plan(study: Study) -> list[Job[object]]:
    figures: list[Job[object]] = []
    for experiment in study.experiments:
        mixture = experiment.mixture
        if mixture is None or not experiment.config.maps:
            continue
        settings = Maps(
            d=mixture.d,
            n=mixture.n,
            k=mixture.k,
            r=mixture.r,
            sigma=mixture.common_sigma,
            sampling=mixture.sampling,
            target_error=experiment.config.target_error,
        )
        cost = theory.drawing_cost(experiment.shape, AUTO_POINTS, with_moments=False)
        inputs = [(experiment.caption, planned(__name__, experiment.label, settings, cost=cost))]
        name = f"maps_{experiment.name}"
        figures += figure.of(study, name, "maps", inputs, mixture=mixture, targets=["advice"])
    return figures


def main(settings: Maps, maps: Path) -> None:
    from onebit.cache import storage
    from onebit.theory.advice import compression_maps

    parameters = asdict(settings)
    with storage.create(maps, "maps", parameters) as file:
        file.put(vars(compression_maps(**parameters)) | {"target_error": settings.target_error})
