"""`onebit clean`: removes the cached files that no study uses."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from onebit.errors import OnebitError
from onebit.pipeline.folder import unused
from onebit.pipeline.locations import CACHE


def clean(directory: Path, dry_run: bool) -> str:
    """Returns the list of the files, for the terminal."""
    if any((directory / ".snakemake" / "locks").glob("*")):
        raise OnebitError("A run is in progress here. If it was killed, run snakemake --unlock.")
    paths = unused(directory)
    cache = directory / CACHE
    size = sum(path.stat().st_size for path in paths)
    if not dry_run:
        for path in paths:
            path.unlink()
            # A key's folder goes with its last file.
            with suppress(OSError):
                for folder in takewhile(lambda folder: cache in folder.parents, path.parents):
                    folder.rmdir()
    done = f"{'Would remove' if dry_run else 'Removed'} {len(paths)} files, {size / 1e6:.1f} MB."
    return "".join(f"{line}\n" for line in [*paths, done])
