"""MNIST's four original files, checked against their sums, as one archive."""

from pathlib import Path

from numpy.typing import NDArray

from onebit.atomic import write_npz
from onebit.readers.idx import IDX_FILES, read_array
from onebit.readers.originals import original


def run(output: str, *, folder: str, mirrors: list[str]) -> None:
    arrays: dict[str, NDArray] = {}
    for part, names in IDX_FILES.items():
        X, y = (read_array(original(name, Path(folder), mirrors)) for name in names)
        arrays |= {f"X_{part}": X.reshape(len(X), -1), f"y_{part}": y}
    write_npz(output, arrays)
