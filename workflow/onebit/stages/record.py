"""Records what it takes to hand a study on: its config, its code, and its tables' checksums."""

import hashlib
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from onebit.cache.folder import FILE_LIST, list_as_csv
from onebit.cache.keys import Job, content_digest, file_digest, planned
from onebit.cache.logs import ListedFile
from onebit.common.atomic import atomic
from onebit.common.locations import ROOT
from onebit.config.data import keys_of
from onebit.config.experiments import Study
from onebit.datasets.own import OwnData

# They say where and how it ran, and change no result.
_OF_THE_MACHINE = {"max_memory_gb", "mnist_folder", "mnist_mirrors"}


@dataclass(frozen=True)
class Record:
    """`config` is YAML, and `data` has the SHA-256 of each of the user's files."""

    config: str
    data: tuple[tuple[str, str], ...]


def of(study: Study, contents: Sequence[Job[object]]) -> Job[Record]:
    own = [each.data for each in study.config.experiments if isinstance(each.data, OwnData)]
    digests = {(path.name, content_digest(path)) for data in own for path in data.files()}
    settings = Record(_resolved(study), tuple(sorted(digests)))
    return planned(__name__, "record", settings, gathers=contents, targets=["all"])


def _resolved(study: Study) -> str:
    """With every default. Files go by their names, so that no folder of the user's is published."""
    config = study.config
    keys = config.model_dump(by_alias=True, exclude={"experiments", *_OF_THE_MACHINE})
    keys["style"] = config.matplotlib_style()
    keys["experiments"] = [
        each.model_dump(by_alias=True, exclude={"data"}) | {"data": keys_of(each.data)}
        for each in config.experiments
    ]
    plain = json.loads(json.dumps(keys, default=lambda path: path.name))
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, default_flow_style=None)


def main(
    settings: Record,
    tables: list[Path],
    config: Path,
    provenance: Path,
    checksums: Path,
    listing: list[ListedFile],
) -> None:
    folder = config.parents[1]
    sums = {path.relative_to(folder): file_digest(path) for path in tables if path.suffix == ".csv"}
    # The list of files is written last of all, but its text is known.
    sums[Path(FILE_LIST)] = hashlib.sha256(list_as_csv(listing).encode()).hexdigest()
    cached = dict.fromkeys(row.file for row in listing if row.file.endswith(".h5"))
    made_with = {
        **_commit(),
        "versions": _versions(cached),
        "data": [{"file": name, "sha256": digest} for name, digest in settings.data],
    }
    texts = {
        config: settings.config,
        provenance: json.dumps(made_with, indent=1, ensure_ascii=False) + "\n",
        checksums: "".join(f"{sums[path]}  {path.as_posix()}\n" for path in sorted(sums)),
    }
    for path, text in texts.items():
        with atomic(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def _commit() -> dict[str, Any]:
    """Of the checkout that holds this code. An installed package has only its version."""
    if not (ROOT / ".git").exists():
        return {"commit": None, "edited": None}
    try:
        commit = _git("rev-parse", "HEAD")
        changes = _git("status", "--porcelain", "--", "workflow", "data", "Snakefile")
    except OSError, subprocess.CalledProcessError:
        return {"commit": None, "edited": None}
    return {"commit": commit, "edited": bool(changes)}


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(ROOT), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _versions(cached: Iterable[str]) -> dict[str, list[str]]:
    """Those that computed the results, which need not be those that are installed now."""
    from onebit.cache import storage

    versions = defaultdict(set)
    for path in cached:
        with storage.read(path) as file:
            for name, number in file.versions.items():
                versions[name].add(number)
    return {name: sorted(numbers) for name, numbers in versions.items()}
