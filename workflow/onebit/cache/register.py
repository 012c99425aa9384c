"""A cache's register of the `results` folders that use it, since a link leaves no trace there."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from onebit.common.atomic import atomic
from onebit.common.locations import CACHE, RESULTS
from onebit.errors import OnebitError

# An empty folder, which says that no result in the cache is older than the register.
_COMPLETE = ".register-complete"


def enter(results: Path) -> None:
    """Record that this folder uses its cache."""
    results = results.resolve()
    cache = (results / CACHE.name).resolve()
    if _is_empty(cache):
        (cache / _COMPLETE).mkdir(exist_ok=True)
    entry = _entry(cache, results)
    text = json.dumps({"results": str(results), "holds_cache": cache.parent == results})
    if not entry.exists() or entry.read_bytes() != text.encode():
        with atomic(entry) as scratch:
            scratch.write_bytes(text.encode())


def prune(results: Path, in_use: bool) -> None:
    """Drop the entries of folders with another cache, and this folder's unless it is `in_use`."""
    cache = results / CACHE.name
    for entry in cache.glob(".user-*.json"):
        user, _ = _read(entry)
        has_left = user == results.resolve() and not in_use
        if has_left or _has_another_cache(user, cache):
            with suppress(OSError):
                entry.unlink()


def users(results: Path) -> set[Path]:
    """The folders that use this folder's cache, itself included. Refuses if some may be missing."""
    cache = results / CACHE.name
    if not (cache / _COMPLETE).exists() and not _is_empty(cache):
        raise OnebitError(
            f"{cache} was filled by an earlier version of onebit, which did not record the "
            "folders that use it. If other folders share it through a link, first run a study "
            "in each. Then, or if none does, confirm with: "
            f"mkdir {shlex.quote(str(cache / _COMPLETE))}"
        )
    found = {results.resolve(), *_registered(cache)}
    if holder := _holder(cache):
        found.add(holder)
    return found


def _registered(cache: Path) -> Iterator[Path]:
    for entry in cache.glob(".user-*.json"):
        results, held_cache = _read(entry)
        if results.is_dir():
            if not _has_another_cache(results, cache):
                yield results
        # A folder that was moved with the cache inside it is found as the holder.
        elif not (held_cache and _holder(cache)):
            raise OnebitError(
                f"{results} shares {cache}, but cannot be found. If it was moved, run a study "
                f"in its new place. Then, or if it is gone for good, delete {entry}."
            )


def _holder(cache: Path) -> Path | None:
    """The results folder that the cache really lies in, if it lies in one."""
    real = cache.resolve()
    if real.parent.name == RESULTS.name and real.name == CACHE.name:
        return real.parent
    return None


def _has_another_cache(results: Path, cache: Path) -> bool:
    """A copy of a cache has the original's register."""
    theirs = results / CACHE.name
    return theirs.exists() and not theirs.samefile(cache)


def _is_empty(cache: Path) -> bool:
    return all(path.name.startswith(".") for path in cache.iterdir())


def _entry(cache: Path, results: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(results)).hexdigest()
    return cache / f".user-{digest[:16]}.json"


def _read(entry: Path) -> tuple[Path, bool]:
    try:
        fields = json.loads(entry.read_bytes())
        return Path(fields["results"]), fields["holds_cache"]
    except (ValueError, LookupError, TypeError) as error:
        raise OnebitError(
            f"{entry} is damaged. Delete it, and run a study in each folder that shares the cache."
        ) from error
