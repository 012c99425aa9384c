"""The cost of one bit and the reachable sparsity, over corruption and d/n."""

from typing import Any

from onebit import storage
from onebit.theory.advice import compression_maps


def run(output: str, **settings: Any) -> None:
    with storage.create(output, "maps", settings) as file:
        file.put(vars(compression_maps(**settings)) | {"target_error": settings["target_error"]})
