"""A job, and the key that changes exactly when its result would."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from onebit.atomic import atomic
from onebit.locations import CACHE, STATE
from onebit.tracking import code_digest, file_digest, text_digest, tracked_modules


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Needs:
    mem_mb: float = 600
    minutes: float = 5
    threads: int = 1


@dataclass(frozen=True)
class DataFile:
    """A file that the workflow does not make. Its content counts, not its name or date."""

    path: Path

    @cached_property
    def digest(self) -> str:
        status = self.path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "
        memo = STATE / "digests" / _hash(str(self.path))
        if not (memo.exists() and memo.read_text().startswith(stamp)):
            with atomic(memo) as scratch:
                scratch.write_text(stamp + file_digest(self.path))
        return memo.read_text().removeprefix(stamp)


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `onebit.stages.<stage>.run`.

    Jobs and data files among the `arguments` are its inputs, and reach the stage as paths.
    `context` reaches the stage too, but must not change the result, so it is not in the key.
    """

    rule: str
    stage: str
    label: str
    arguments: Mapping[str, Any]
    needs: Needs = Needs()
    context: Mapping[str, Any] = field(default_factory=dict)
    suffix: str = ".h5"

    @property
    def module(self) -> str:
        return f"onebit.stages.{self.stage}"

    @cached_property
    def key(self) -> str:
        def identity(item: Job | DataFile) -> Any:
            return item.key if isinstance(item, Job) else [item.digest, item.path.suffix]

        return _hash(json.dumps([code_digest(self.module), self.arguments], default=identity))

    @property
    def name(self) -> str:
        """The value of its rule's wildcard."""
        return f"{self.label}-{self.key}"

    @cached_property
    def outputs(self) -> list[str]:
        return [f"{CACHE}/{self.rule}/{self.name}{self.suffix}"]

    @property
    def log(self) -> str:
        return f"{CACHE}/{self.rule}/{self.name}.log"

    @cached_property
    def sources(self) -> list["Job | DataFile"]:
        return list(_sources(self.arguments))

    @property
    def upstream(self) -> list["Job"]:
        return [source for source in self.sources if isinstance(source, Job)]

    @cached_property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(path for job in self.upstream for path in job.outputs))

    def description(self) -> dict[str, Any]:
        """All that `python -m onebit.stages` needs to run it."""
        modules = tracked_modules(self.module)
        return {
            "stage": self.stage,
            "outputs": self.outputs,
            "arguments": {**self.arguments, **self.context},
            "code": {"modules": modules, "digest": text_digest(modules)},
            "files": {str(s.path): s.digest for s in self.sources if isinstance(s, DataFile)},
        }

    def to_json(self) -> str:
        def path(item: Job | DataFile) -> str:
            return item.outputs[0] if isinstance(item, Job) else str(item.path)

        return json.dumps(self.description(), default=path)


@dataclass(frozen=True, eq=False, kw_only=True)
class Published(Job):
    """A job whose files have fixed names in a study's folder, so that its key is kept beside."""

    folder: Path
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.label

    @cached_property
    def outputs(self) -> list[str]:
        return [f"{self.folder}/{file}" for file in self.files]

    @property
    def log(self) -> str:
        return f"{self.folder}/logs/{self.rule}/{self.name}.log"

    @property
    def receipt(self) -> Path:
        return self.folder / ".keys" / self.rule / self.name

    def is_current(self) -> bool:
        files = [self.receipt, *map(Path, self.outputs)]
        return all(map(Path.exists, files)) and self.receipt.read_text() == self.key

    def description(self) -> dict[str, Any]:
        return super().description() | {"receipt": {"path": str(self.receipt), "key": self.key}}


def _sources(value: Any) -> Iterator[Job | DataFile]:
    if isinstance(value, Job | DataFile):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sources(item)
