"""For each kind of data: its size, its trials and the job that makes a block of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onebit.config.data import Data, Idx, Mixture, Mnist, Npz, Table
from onebit.config.study import Study
from onebit.errors import InputError
from onebit.locations import DOWNLOADS, MNIST_SUBSET
from onebit.planning.jobs import DataFile, Job, Needs
from onebit.planning.resources import Size
from onebit.readers.idx import IDX_FILES, find
from onebit.readers.limits import check_file_size

# A dense file's bytes per value, at the least.
_BYTES_PER_CELL = {".csv": 2.0, ".tsv": 2.0, ".txt": 2.0, "": 1.0}
_PACKED_BYTES_PER_CELL = 0.2


@dataclass(frozen=True)
class Recipe:
    stage: str
    label: str
    arguments: dict[str, Any]
    size: Size
    is_random: bool
    usual_trials: int = 20

    def block(self, seed: int, trials: range) -> Job:
        arguments = self.arguments | {"seed": seed, "trials": list(trials)}
        label = f"{self.label}-t{trials.start}"
        return Job("dataset", self.stage, label, arguments, self.size.dataset(len(trials)))


def mnist_originals(study: Study) -> Job:
    """Checksums fix the content, so where it comes from is no part of the key."""
    folder = study.mnist_folder or DOWNLOADS
    mirrors = [] if study.mnist_folder else study.mnist_mirrors
    context = {"folder": str(folder), "mirrors": mirrors}
    return Job("download", "download", "mnist", {}, Needs(minutes=30), context, ".npz")


def _mnist(data: Mnist, study: Study) -> Recipe:
    committed = max(data.digits) <= 4 and data.per_class <= 100
    images = DataFile(MNIST_SUBSET) if committed else mnist_originals(study)
    k = len(data.digits)
    return Recipe(
        "mnist",
        f"mnist{'-gaussian' * data.gaussian}-n{k * data.per_class}-c{data.c:g}",
        data.model_dump(exclude={"kind"}) | {"images": images},
        Size(k * data.per_class, 784, k),
        is_random=data.c > 0 or data.gaussian,
    )


def _idx_files(folder: Path, part: str) -> list[Path]:
    found = [find(folder, name) for name in IDX_FILES[part]]
    if part == "test" and not any(found):
        return []
    for name, path in zip(IDX_FILES[part], found, strict=True):
        if path is None:
            raise InputError(f"{folder} holds neither {name} nor {name}.gz.")
    return [path for path in found if path]


def _own(data: Table | Npz | Idx) -> Recipe:
    if isinstance(data, Idx):
        train, test = _idx_files(data.folder, "train"), _idx_files(data.folder, "test")
    else:
        train, test = [data.train], [data.test] if data.test else []
    cells = 0.0
    for path in train + test:
        check_file_size(path)
        cells += path.stat().st_size / _BYTES_PER_CELL.get(path.suffix, _PACKED_BYTES_PER_CELL)
    files = {"train": [DataFile(p) for p in train], "test": [DataFile(p) for p in test]}
    # The files are not parsed while planning, so assume a thousand features and ten classes.
    return Recipe(
        "own_data",
        f"{data.kind}-c{data.c:g}",
        data.model_dump(exclude={"folder"}) | files,
        Size(int(cells / 1000) + 1, 1000, 10),
        is_random=data.c > 0 or data.n is not None or not test,
        usual_trials=5,
    )


def recipe(data: Data, study: Study) -> Recipe:
    if isinstance(data, Mixture):
        label = f"gmm-d{data.d}-n{data.n}-k{data.k}-c{data.c:g}"
        size = Size(data.n, data.d, data.k)
        return Recipe("mixture", label, data.model_dump(exclude={"kind"}), size, is_random=True)
    return _mnist(data, study) if isinstance(data, Mnist) else _own(data)
