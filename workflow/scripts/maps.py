from typing import Any

from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.settings import Advise
from onebit.theory.advice import compression_maps


@script
def main(maps: str, advise: Advise) -> None:
    parameters: dict[str, Any] = vars(advise.mixture) | {"target_error": advise.target_error}
    del parameters["c"]
    with storage.create(maps, "maps", parameters) as file:
        file.put(vars(compression_maps(**parameters)) | {"target_error": advise.target_error})
