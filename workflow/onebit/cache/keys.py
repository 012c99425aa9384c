"""Jobs and their keys. A key is a hash of a job's settings, its code, its data and its sources."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import NamedTuple

from onebit.cache.code import code_digest
from onebit.common.locations import STATE
from onebit.common.memo import remembered

Wildcards = frozenset[tuple[str, str]]

_START_MB = 600  # the interpreter, the libraries and Numba's compiler
_OPERATIONS_A_MINUTE = 6e10  # a slow core on memory-bound work


class Cost(NamedTuple):
    """What a job asks a scheduler for. It need only be rough, since each retry doubles it."""

    mem_mb: float = 1000
    minutes: float = 0.5
    threads: int = 1

    @classmethod
    def of(cls, floats: float, operations: float, threads: int = 1) -> Cost:
        return cls(_START_MB + 8e-6 * floats, operations / _OPERATIONS_A_MINUTE, threads)


@dataclass(frozen=True, eq=False)
class Job[Settings]:
    """`planned` makes one, and describes its fields. `reads` has each data file's digest."""

    stage: str
    rule: str
    wildcards: Mapping[str, str]
    settings: Settings
    key: str
    inside: Job[object] | None
    gathers: Sequence[Job[object]]
    reads: Mapping[Path, str]
    code: frozenset[str]
    cached: bool
    cost: Cost
    targets: Sequence[str]

    @property
    def sources(self) -> list[Job[object]]:
        return [self.inside, *self.gathers] if self.inside else [*self.gathers]


def planned[Settings](
    module: str,
    label: str,
    settings: Settings,
    *,
    inside: Job[object] | None = None,
    gathers: Sequence[Job[object]] = (),
    reads: Sequence[Path] = (),
    cost: Cost = Cost(),
    targets: Sequence[str] = (),
    rule: str = "",
    wildcards: Mapping[str, str] = {},
) -> Job[Settings]:
    """A job of the stage in `module`. Its wildcard, named as the stage, holds `label` and its key.

    Its result lies `inside` the folder of another job's, `gathers` the results of more, and
    `reads` data files. If it is part of any `targets`, it is published in the study's folder under
    its label alone, and its log holds the key. `rule` is the stage's name by default.
    """
    stage = module.rpartition(".")[2]
    modules = {f"{module}.main"}
    described = _described(settings, modules)
    code = frozenset(modules)
    contents = {path: content_digest(path) for path in reads}
    data = [(contents[path], path.suffix) for path in reads]
    sources = [source.key for source in (inside, *gathers) if source]
    key = digest_of([code_digest(code), described, sources, data])
    outer = inside.wildcards if inside else {}
    return Job(
        stage=stage,
        rule=rule or stage,
        wildcards={**outer, **wildcards, stage: label if targets else f"{label}-{key}"},
        settings=settings,
        key=key,
        inside=inside,
        gathers=tuple(gathers),
        reads=contents,
        code=code,
        cached=not targets,
        cost=cost,
        targets=tuple(targets),
    )


def digest_of(value: object) -> str:
    return hashlib.sha256(_described(value, set()).encode()).hexdigest()[:16]


def _described(value: object, classes: set[str]) -> str:
    """Settings as JSON. The names of their classes, whose code counts too, go into `classes`."""

    def plain(each: object) -> object:
        if isinstance(each, Path):
            return None  # a file counts by its content
        if not is_dataclass(each):
            raise TypeError(f"Settings must be dataclasses or plain values, not {type(each)}")
        classes.add(f"{type(each).__module__}.{type(each).__name__}")
        return [type(each).__name__, {f.name: getattr(each, f.name) for f in fields(each)}]

    return json.dumps(value, default=plain)


def with_sources(jobs: Iterable[Job[object]]) -> dict[Wildcards, Job[object]]:
    """The jobs and all that they rest on, by their wildcards, in the order of the data flow."""
    found: dict[Wildcards, Job[object]] = {}

    def visit(job: Job[object]) -> None:
        wildcards = frozenset(job.wildcards.items())
        if wildcards not in found:
            for source in job.sources:
                visit(source)
            found[wildcards] = job

    for job in jobs:
        visit(job)
    return found


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_of(path: Path) -> str:
    """Changes whenever the file is written, even if its content and its date are put back."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def content_digest(path: Path) -> str:
    """A large file is hashed again only if the file system says that it may have changed."""
    memo = STATE / "digests" / digest_of(str(path))
    return remembered(memo, stamp_of(path), lambda: file_digest(path))
