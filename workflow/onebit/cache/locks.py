"""Keeps `onebit clean` and the runs that use a cache apart, in whichever folders they work.

Each puts a lock file of its own in the cache, and only then looks for the other's. The system
frees the lock of a killed process. Where locks do not work, the file itself is the sign.
"""

import fcntl
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from onebit.errors import OnebitError

Holder = Literal["run", "clean"]
_NAMES = {"run": "A run", "clean": "onebit clean"}


@contextmanager
def held(cache: Path, holder: Holder) -> Iterator[None]:
    """Raises OSError if the cache cannot be written."""
    path = cache.absolute() / f".{holder}-{secrets.token_hex(6)}.lock"
    with path.open("xb", buffering=0) as file:
        try:
            # The file stays empty unless it is locked, so that it is never taken for abandoned.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
                file.write(_host())
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def check_free(cache: Path, holder: Holder) -> None:
    """Refuse if such a holder is at work, or may be."""
    for path in cache.glob(f".{holder}-*.lock"):
        state = _state(path)
        if state == "held":
            raise OnebitError(f"{_NAMES[holder]} is using {cache}. Try again when it has ended.")
        if state == "unknown":
            raise OnebitError(
                f"{_NAMES[holder]} may be using {cache}, from another machine or without a lock. "
                f"If it has ended, delete {path} and try again."
            )


def remove_abandoned(cache: Path) -> None:
    for holder in _NAMES:
        for path in cache.glob(f".{holder}-*.lock"):
            if _state(path) == "free":
                with suppress(OSError):
                    path.unlink()


def _state(path: Path) -> Literal["held", "free", "unknown"]:
    try:
        with path.open("rb") as file:
            host = file.read()
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return "free"
    except BlockingIOError:
        return "held"
    except OSError:
        return "unknown"
    # Some network file systems show a lock only on the machine that took it.
    if host != _host():
        return "unknown"
    return "free"


def _host() -> bytes:
    return f"{socket.gethostname()}\n".encode()
