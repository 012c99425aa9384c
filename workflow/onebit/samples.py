"""One trial or fold of a dataset file, as the arrays that the numerics take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onebit.arrays import Floats
from onebit.datasets.preprocessing import Preprocessing
from onebit.storage import Store


@dataclass(frozen=True)
class Sample:
    """A mixture's trial holds its own X; any other names rows of the X that the file shares."""

    name: str
    group: Store
    shared: NDArray | None
    classes: NDArray[np.str_]

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(*(self.group[name] for name in ("offset", "scale", "intercept")))

    def raw(self, rows: str) -> NDArray:
        assert self.shared is not None
        return self.shared[self.group[rows]]

    def training(self) -> tuple[Floats, Floats]:
        """X, and the one-hot labels less the intercept."""
        Y = np.eye(len(self.classes))[self.group["labels"]]
        if self.shared is None:
            return self.group["X"], Y
        return self.preprocessing.apply(self.raw("rows")), Y - self.preprocessing.intercept

    def test(self) -> tuple[Floats, NDArray[np.int64]]:
        return self.preprocessing.apply(self.raw("test_rows")), self.group["test_labels"]


def samples(dataset: Store, part: str = "trials") -> Iterator[Sample]:
    shared = dataset["X"] if "X" in dataset.names() else None
    for name in dataset.group(part).names():
        yield Sample(name, dataset.group(f"{part}/{name}"), shared, dataset["classes"])
