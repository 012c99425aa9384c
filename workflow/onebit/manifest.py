"""A study's list of its files, and the removal of cached files that no study lists."""

import csv
from pathlib import Path

from onebit.atomic import atomic
from onebit.errors import OnebitError
from onebit.locations import CACHE, MANIFEST, RESULTS


def listed(manifest: Path) -> set[Path]:
    with manifest.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        if "file" not in (rows.fieldnames or ()):
            raise OnebitError(f"{manifest} is damaged. Delete it and run its study again.")
        return {Path(row["file"]) for row in rows}


def write(manifest: Path, rows: list[list[str]]) -> None:
    with atomic(manifest) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerows([["experiment", "penalty", "rule", "file"], *rows])


def unused(directory: Path) -> list[Path]:
    """Cached files and logs that no study uses, and what killed jobs left half written."""
    used = set()
    for keys in (directory / RESULTS).glob("*/.keys"):
        if not (manifest := keys.parent / MANIFEST).exists():
            raise OnebitError(f"{manifest} is missing. Run that study again, or delete its folder.")
        used |= {directory / path.with_suffix("") for path in listed(manifest)}
    cached = {path for path in (directory / CACHE).rglob("*") if path.is_file()}
    leftovers = set((directory / RESULTS).rglob(".part-*"))
    return sorted({path for path in cached if path.with_suffix("") not in used} | leftovers)
