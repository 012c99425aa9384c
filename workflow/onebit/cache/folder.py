"""Guards a study's folder, and records which files it uses, so that nobody's work is lost."""

import csv
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from onebit.cache.logs import ListedFile, read_log
from onebit.common.atomic import atomic
from onebit.errors import InputError, OnebitError

FILE_LIST = "tables/files.csv"
# Snakemake deletes an output before it makes it again, so the last good run's list has a copy.
_LAST_GOOD_LIST = ".keys/files.csv"
_LAST_PLAN = ".keys/plan.json"


@dataclass(frozen=True)
class Claim:
    """The config files of a run, a digest of its experiments and their data, and its files."""

    configs: list[str]
    digest: str
    files: list[str]


def check_owner(folder: Path, claim: Claim, named: bool) -> None:
    """Refuse a config that would overwrite another's results. `named` says that it sets `study`."""
    if not (folder / _LAST_PLAN).exists():
        return
    owner = _read_claim(folder / _LAST_PLAN)
    if claim.configs == owner.configs or claim.digest == owner.digest:
        return
    if named and _is_gone(owner):
        return
    refusal = (
        f"{folder} holds the results of {' and '.join(owner.configs) or 'the default config'}, "
        "which this run would overwrite. Give this config a folder of its own, with the key "
        "study: NAME or with --config study=NAME."
    )
    if _is_gone(owner):
        refusal += f" If it is that config, moved and edited, set study: {folder.name}."
    raise InputError(refusal)


def follow_moved_config(folder: Path, claim: Claim) -> None:
    """The folder's owner is this config, if it is the same as the last one and that is gone."""
    if (folder / _LAST_PLAN).exists():
        owner = _read_claim(folder / _LAST_PLAN)
        if claim.digest == owner.digest and _is_gone(owner):
            with suppress(OnebitError):
                record_plan(folder, replace(owner, configs=claim.configs))


def _is_gone(owner: Claim) -> bool:
    return not all(Path(config).exists() for config in owner.configs)


def record_plan(folder: Path, claim: Claim) -> None:
    _update(folder / _LAST_PLAN, json.dumps(asdict(claim)))


def record_success(folder: Path, files: Iterable[ListedFile], planned: Iterable[str]) -> bool:
    """List the study's files, and set aside what it no longer makes. True if the list changed."""
    wanted = set(map(Path, planned))
    logs = {path: log for path in (folder / "logs").rglob("*.log") if (log := read_log(path))}
    made = {output for log in logs.values() for output in log.outputs}
    if (folder / _LAST_GOOD_LIST).exists():
        made |= _listed(folder / _LAST_GOOD_LIST)
    for path in sorted(made - wanted):
        if path.is_relative_to(folder) and path.exists():
            _set_aside(path, folder / "outdated" / path.relative_to(folder))
    for path, log in logs.items():
        if wanted.isdisjoint(log.outputs):
            path.unlink()
    text = list_as_csv(files)
    _update(folder / _LAST_GOOD_LIST, text)
    return _update(folder / FILE_LIST, text)


def list_as_csv(files: Iterable[ListedFile]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["experiment", "penalty", "rule", "file"])
    writer.writerows((each.experiment, each.penalty, each.rule, each.file) for each in files)
    return text.getvalue()


def files_in_use(folder: Path) -> set[Path]:
    """What a study's last good run used and its latest config needs. Other folders use nothing."""
    used: set[Path] = set()
    for name in (FILE_LIST, _LAST_GOOD_LIST):
        with suppress(FileNotFoundError, NotADirectoryError):
            used |= _listed(folder / name)
    with suppress(FileNotFoundError, NotADirectoryError):
        used.update(map(Path, _read_claim(folder / _LAST_PLAN).files))
    return used


def _set_aside(path: Path, wanted: Path) -> None:
    names = (wanted.with_stem(f"{wanted.stem}.{n}") if n > 1 else wanted for n in count(1))
    aside = next(name for name in names if not name.exists())
    aside.parent.mkdir(parents=True, exist_ok=True)
    path.replace(aside)
    print(f"Moved {path} to {aside}, since the study no longer makes it.", flush=True)


def _update(path: Path, text: str) -> bool:
    if changed := not (path.exists() and path.read_bytes() == text.encode()):
        with atomic(path) as scratch:
            scratch.write_bytes(text.encode())
    return changed


def _listed(path: Path) -> set[Path]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file)
        if "file" not in (rows.fieldnames or ()):
            raise OnebitError(f"{path} is damaged. Delete it and run its study again.")
        return {Path(row["file"] or "") for row in rows}


def _read_claim(path: Path) -> Claim:
    try:
        return Claim(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise OnebitError(f"{path} is damaged. Delete it and run its study again.") from error
