"""MNIST's original files, from a folder or from mirrors, and only if their sums are right."""

import gzip
import hashlib
import logging
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from numpy.typing import NDArray

from onebit.common.atomic import atomic
from onebit.errors import InputError
from onebit.readers.idx import IDX_FILES, find, read_array

log = logging.getLogger(__name__)

# Of the unpacked content, which is the same however a copy was packed.
MD5 = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}
_FAULTS = (OSError, EOFError, ValueError, HTTPException, zlib.error)


def _verify(name: str, content: bytes, packed: bool) -> None:
    unpacked = gzip.decompress(content) if packed else content
    if (found := hashlib.md5(unpacked, usedforsecurity=False).hexdigest()) != MD5[name]:
        raise ValueError(f"its MD5 sum is {found}, not {MD5[name]}")


def original(name: str, folder: Path, mirrors: list[str]) -> Path:
    """The verified file in `folder`, fetched from the first good mirror if it is not there."""
    if path := find(folder, name):
        try:
            _verify(name, path.read_bytes(), packed=path.suffix == ".gz")
        except _FAULTS as error:
            raise InputError(f"{path} is not MNIST's file: {error}. Replace it.") from error
        return path
    path, failures = folder / f"{name}.gz", ""
    for mirror in mirrors:
        url = f"{mirror.rstrip('/')}/{path.name}"
        log.info("Downloading %s", url)
        try:
            with urlopen(url, timeout=30) as response:
                content = response.read()
            _verify(name, content, packed=True)
        except _FAULTS as error:
            failures += f"\n  {url}: {error}"
            continue
        with atomic(path) as scratch:
            scratch.write_bytes(content)
        return path
    raise InputError(
        f"MNIST's {name} is missing. Put the four original files, packed or not, in "
        f"{folder.absolute()}, or set mnist_folder to where they are.{failures}"
    )


def read_originals(folder: Path, mirrors: list[str]) -> dict[str, NDArray]:
    """`X_train`, `y_train`, `X_test` and `y_test`, with the images flattened."""
    arrays: dict[str, NDArray] = {}
    for part, names in IDX_FILES.items():
        X, y = (read_array(original(name, folder, mirrors)) for name in names)
        arrays |= {f"X_{part}": X.reshape(len(X), -1), f"y_{part}": y}
    return arrays
