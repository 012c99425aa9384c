"""Files that appear whole or not at all."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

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
