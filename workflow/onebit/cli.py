"""The `onebit` command."""

import argparse
import os
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from onebit import __version__
from onebit.errors import OnebitError
from onebit.pipeline.locations import CACHE, ROOT, SNAKEFILE


def _run(options: list[str]) -> None:
    """Become Snakemake, on the workflow that came with the package."""

    def located(option: str) -> str:
        flag, equals, value = option.rpartition("=")
        shipped = value.startswith("profiles/") and not Path(value).exists()
        return f"{flag}{equals}{ROOT / value}" if shipped and (ROOT / value).is_dir() else option

    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(SNAKEFILE)]
    os.execv(sys.executable, [*command, *map(located, options)])


def _classify(model: Path, table: Path) -> None:
    from onebit.classifier.model import Model
    from onebit.readers.features import read_features

    classifier = Model.load(model)
    labels = classifier.predict(read_features(table, classifier.features))
    sys.stdout.buffer.write("".join(f"{label}\n" for label in labels.tolist()).encode())


def _clean(directory: Path, dry_run: bool) -> None:
    from onebit.pipeline.folder import unused

    if any((directory / ".snakemake" / "locks").glob("*")):
        raise OnebitError("A run is in progress here. If it was killed, run snakemake --unlock.")
    paths = unused(directory)
    size = sum(path.stat().st_size for path in paths)
    for path in paths:
        print(path)
        if not dry_run:
            path.unlink()
            # A key's folder goes with its last file.
            with suppress(OSError):
                for folder in takewhile(
                    lambda folder: directory / CACHE in folder.parents, path.parents
                ):
                    folder.rmdir()
    print(f"{'Would remove' if dry_run else 'Removed'} {len(paths)} files, {size / 1e6:.1f} MB.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="onebit", description="Sparse and one-bit classifiers (arXiv 2402.10474)."
    )
    parser.add_argument("--version", action="version", version=f"onebit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's options")

    classify = commands.add_parser("classify", help="print a model's label for each row of a table")
    classify.add_argument("model", type=Path, help="an exported .npz model")
    classify.add_argument("table", type=Path, help="a CSV, TSV, Parquet, .npz or idx file")
    classify.set_defaults(command=_classify)

    clean = commands.add_parser("clean", help="remove cached files that no study uses")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only list them")
    clean.add_argument(
        "-d", "--directory", type=Path, default=Path(), help="the folder that holds results/"
    )
    clean.set_defaults(command=_clean)
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        _run(sys.argv[2:])
    arguments = vars(_parser().parse_args())
    try:
        arguments.pop("command")(**arguments)
    except OnebitError as error:
        sys.exit(f"onebit: {error}")
