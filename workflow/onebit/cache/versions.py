"""Tells the user when cached results came from other versions of the libraries."""

import atexit
import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from onebit.cache.keys import stamp_of
from onebit.common.atomic import atomic
from onebit.common.locations import STATE
from onebit.errors import OnebitError

# Our code is in the keys, jobs under conda have their own Python, and Snakemake computes nothing.
_NOT_LIBRARIES = ("onebit", "Python", "snakemake")


class Record(NamedTuple):
    """The `versions` that a file held when the file system gave it this `stamp`."""

    stamp: str
    versions: dict[str, str]


def warn_at_exit(study: str, cached: Sequence[str]) -> None:
    """Snakemake calls no handler when it has nothing to do."""
    # The files are read now, since h5py crashes if it is first imported at exit.
    found = recorded(study, cached)
    atexit.register(lambda: print(warning(found), end="", file=sys.stderr))


def recorded(study: str, cached: Sequence[str]) -> dict[str, Record]:
    """The record of each HDF5 file that exists. Only a new or changed file is opened."""
    memo = STATE / "versions" / f"{study}.json"
    before = _read_memo(memo)
    now = {}
    for path in map(os.path.abspath, cached):
        stamp = _stamp(path)
        if path in before and before[path].stamp == stamp:
            now[path] = before[path]
        elif stamp:
            # A job that needs a damaged file will say so.
            with suppress(OnebitError):
                now[path] = Record(stamp, _read_versions(path))
    if now != before:
        with suppress(OnebitError), atomic(memo) as scratch:
            scratch.write_text(json.dumps(now))
    return now


def warning(records: Mapping[str, Record]) -> str:
    """Empty if the installed libraries computed these files, or have since replaced them."""
    others: dict[str, set[str]] = defaultdict(set)
    affected = 0
    for path, (stamp, versions) in records.items():
        differing = [name for name in versions if versions[name] != _installed(name)]
        if not differing or _stamp(path) != stamp:
            continue
        affected += 1
        for name in differing:
            others[name].add(versions[name])
    if not affected:
        return ""
    changes = ", ".join(
        f"{name} {' and '.join(sorted(numbers))} (now {_installed(name)})"
        for name, numbers in others.items()
    )
    return (
        f"{affected:,} of this study's cached results came from other versions: {changes}. "
        "To recompute them, run the same command with --forceall.\n"
    )


def _stamp(path: str) -> str | None:
    try:
        return stamp_of(Path(path))
    except OSError:
        return None


def _read_memo(memo: Path) -> dict[str, Record]:
    try:
        return {path: Record(*fields) for path, fields in json.loads(memo.read_bytes()).items()}
    except OSError, ValueError, TypeError, AttributeError:
        return {}


def _read_versions(path: str) -> dict[str, str]:
    from onebit.cache import storage

    with storage.read(path) as file:
        versions = file.versions
    return {name: number for name, number in versions.items() if name not in _NOT_LIBRARIES}


@cache
def _installed(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"
