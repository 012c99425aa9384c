"""Keys: each job's wildcard holds a readable label, and a hash of its settings and its code."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onebit.common.memo import remembered
from onebit.pipeline.code import code_digest, code_files
from onebit.pipeline.job import Planned, file_digest
from onebit.pipeline.locations import SCRIPTS, STATE

# A rule's wildcard and script have its own name, except where rules write the same kind of file.
DATASET_RULES, SOLVE_RULES = ("mixture", "mnist", "own_data"), ("path", "cvxpy")
_WILDCARDS = dict.fromkeys(DATASET_RULES, "data") | dict.fromkeys(SOLVE_RULES, "solve")


@dataclass(frozen=True, eq=False)
class Key:
    """A result lies `inside` the folder of one other, `gathers` more, and `reads` data files."""

    rule: str
    wildcards: dict[str, str]
    settings: Any
    digest: str
    inside: "Key | None"
    gathers: Sequence["Key"]
    reads: Sequence[Path]
    cached: bool

    @property
    def sources(self) -> list["Key"]:
        return [self.inside, *self.gathers] if self.inside else [*self.gathers]


def script_of(rule: str) -> Path:
    return SCRIPTS / f"{'solve' if rule in SOLVE_RULES else rule}.py"


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=vars).encode()).hexdigest()[:16]


def key(
    rule: str,
    label: str,
    settings: Any = None,
    gathers: Sequence[Key] = (),
    *,
    inside: Key | None = None,
    reads: Sequence[Path] = (),
    cached: bool = True,
    wildcards: Mapping[str, str] = {},
) -> Key:
    """A file that is not `cached` has a fixed name, so its log holds the hash instead."""
    sources = [source.digest for source in (inside, *gathers) if source]
    data = [(content_digest(path), path.suffix) for path in reads]
    digest = digest_of([code_digest(script_of(rule)), settings, sources, data])
    own = {_WILDCARDS.get(rule, rule): f"{label}-{digest}" if cached else label}
    nested = {**(inside.wildcards if inside else {}), **wildcards, **own}
    return Key(rule, nested, settings, digest, inside, gathers, reads, cached)


def planned(job: Key) -> Planned:
    files = code_files(script_of(job.rule)) | {path: content_digest(path) for path in job.reads}
    return Planned(job.settings, job.rule, job.digest, files)


def with_sources(keys: Iterable[Key], found: dict[Any, Key] | None = None) -> dict[Any, Key]:
    """The keys and all that they rest on, by their wildcards, in the order of the data flow."""
    found = {} if found is None else found
    for each in keys:
        if (wildcards := frozenset(each.wildcards.items())) not in found:
            with_sources(each.sources, found)[wildcards] = each
    return found


def content_digest(path: Path) -> str:
    """A large file is hashed again only if the file system says that it may have changed."""
    status = path.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return remembered(STATE / "digests" / digest_of(str(path)), stamp, lambda: file_digest(path))
