"""Lists a study's files, and sets aside those of its outputs that it no longer makes."""

from pathlib import Path

from onebit import manifest


def run(output: str, *, rows: list[list[str]]) -> None:
    folder = Path(output).parents[1]
    # Snakemake has deleted the previous list by now, so a copy of it is kept with the keys.
    previous = folder / ".keys" / "files.csv"
    if previous.exists():
        for path in manifest.listed(previous) - {Path(row[-1]) for row in rows}:
            if path.is_relative_to(folder) and path.exists():
                aside = folder / "outdated" / path.relative_to(folder)
                aside.parent.mkdir(parents=True, exist_ok=True)
                path.replace(aside)
    for path in (previous, Path(output)):
        manifest.write(path, rows)
