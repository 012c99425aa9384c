"""Files that appear whole or not at all, and that are named if they are damaged later."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from onebit.errors import OnebitError

SCRATCH_NAME = re.compile(r"\.part-[0-9a-f]{12}\.[a-z0-9]+")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Give a scratch path with the same suffix, and rename it to `path` on success."""
    path = Path(path)
    # A name of its own, since the job of a killed run may still be writing the same result.
    scratch = path.with_name(f".part-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        # Windows flushes only a file that is open for writing.
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OnebitError(f"Could not write {path}: {error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_npz(path: str | Path, arrays: Mapping[str, Any]) -> None:
    # Given a name, NumPy would add ".npz" to it.
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


@contextmanager
def naming_damage(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, ValueError, BadZipFile, ZlibError) as error:
        raise OnebitError(
            f"{path} is damaged or missing ({error}). "
            "Delete it and run again: the workflow will rebuild it."
        ) from error


def read_npz(path: str | Path) -> dict[str, NDArray]:
    with naming_damage(path), np.load(path) as archive:
        return dict(archive)
