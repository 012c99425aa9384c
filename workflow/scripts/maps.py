from typing import Any

from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.settings import Advise
from onebit.theory.advice import compression_maps


@script
def main(maps: str, advise: Advise) -> None:
    kept = ("d", "n", "k", "r", "sigma", "sampling")
    parameters: dict[str, Any] = {name: getattr(advise.mixture, name) for name in kept}
    parameters["target_error"] = advise.target_error
    with storage.create(maps, "maps", parameters) as file:
        file.put(vars(compression_maps(**parameters)) | {"target_error": advise.target_error})
