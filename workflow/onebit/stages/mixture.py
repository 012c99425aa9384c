"""A block of trials of a Gaussian mixture."""

from typing import Any

import numpy as np

from onebit import storage
from onebit.datasets.mixture import draw_mixture


def run(output: str, *, trials: list[int], **mixture: Any) -> None:
    with storage.create(output, "dataset", mixture | {"trials": trials}) as file:
        file.put({"classes": np.arange(mixture["k"]).astype(str)})
        for trial in trials:
            file.put({"trials": {str(trial): vars(draw_mixture(**mixture, trial=trial))}})
