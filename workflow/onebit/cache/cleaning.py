"""`onebit clean`: removes the cached files that no study uses."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from onebit.cache import locks, register
from onebit.cache.folder import files_in_use
from onebit.cache.logs import read_log
from onebit.common.atomic import SCRATCH_NAME
from onebit.common.locations import CACHE, RESULTS
from onebit.errors import OnebitError


def clean(directory: Path, dry_run: bool) -> str:
    """Returns the list of the files, for the terminal."""
    cache = directory / CACHE
    if not cache.is_dir():
        return _listing([], dry_run)
    with ExitStack() as stack:
        try:
            if not dry_run:
                stack.enter_context(locks.held(cache, "clean"))
            locks.check_free(cache, "run")
            paths = _unused(directory)
        except (OSError, OnebitError) as error:
            raise OnebitError(f"Nothing was removed. {error}") from error
        listing = _listing(paths, dry_run)
        if not dry_run:
            _remove(paths, directory)
    return listing


def _listing(paths: list[Path], dry_run: bool) -> str:
    size = sum(path.stat().st_size for path in paths)
    verb = "Would remove" if dry_run else "Removed"
    lines = [*paths, f"{verb} {len(paths)} files, {size / 1e6:.1f} MB."]
    return "".join(f"{line}\n" for line in lines)


def _unused(directory: Path) -> list[Path]:
    """What our jobs wrote into the cache and no study uses, and what killed jobs left behind."""
    used: set[Path] = set()
    for results in register.users(directory / RESULTS):
        used |= _used_by(results)
    found: set[Path] = set()
    for folder in _folders(directory / RESULTS, skip=None):
        found.update(path for path in folder.glob(".part-*") if SCRATCH_NAME.fullmatch(path.name))
    for path in (directory / CACHE).rglob("*.log"):
        log = read_log(path)
        if log is None or not used.isdisjoint(log.outputs):
            continue
        # A job's log lies beside its outputs, and is the proof that they are ours.
        outputs = [directory / output for output in log.outputs]
        if {output.parent for output in outputs} == {path.parent}:
            found.update([path, *outputs])
    return sorted(path for path in found if path.is_file())


def _used_by(results: Path) -> set[Path]:
    used: set[Path] = set()
    for folder in _folders(results, skip=results / CACHE.name):
        used |= files_in_use(folder)
    return used


def _folders(top: Path, skip: Path | None) -> Iterator[Path]:
    """Follows links, as to a study on another disk. An unreadable folder is an error."""
    waiting = [top]
    seen = set()
    while waiting:
        folder = waiting.pop()
        real = folder.resolve()
        if folder == skip or real in seen:
            continue
        seen.add(real)
        yield folder
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir() and not entry.name.startswith((".", "lost+found")):
                    waiting.append(folder / entry.name)


def _remove(paths: list[Path], directory: Path) -> None:
    cache = directory / CACHE
    for path in paths:
        path.unlink(missing_ok=True)
        # A key's folder goes with its last file.
        with suppress(OSError):
            for folder in path.parents:
                if cache not in folder.parents:
                    break
                folder.rmdir()
    locks.remove_abandoned(cache)
    register.prune(directory / RESULTS, in_use=bool(_used_by(directory / RESULTS)))
