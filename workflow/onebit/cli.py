"""The `onebit` command. Each subcommand imports only what it needs, to start quickly."""

from __future__ import annotations  # `inspect` would otherwise look up the lazy imports

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onebit import __version__
from onebit.common.locations import ROOT, SNAKEFILE
from onebit.errors import InputError, OnebitError

if TYPE_CHECKING:
    from onebit.features.labelled import Labelled

_INTERRUPTED = 130  # the status that a shell gives for Ctrl-C
_TABLE = "a CSV, TSV, xlsx, Parquet, .npy, .npz or LIBSVM file; text may be gzipped"


def _print(text: str) -> None:
    """Unbuffered, Python would let a short write pass, as on a full disk."""
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        output.write(text.encode())


def _run(options: list[str]) -> None:
    """Become Snakemake, on the workflow that came with the package."""

    def located(option: str) -> str:
        flag, equals, value = option.rpartition("=")
        shipped = value.startswith("profiles/") and not Path(value).exists()
        return f"{flag}{equals}{ROOT / value}" if shipped and (ROOT / value).is_dir() else option

    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(SNAKEFILE)]
    os.execv(sys.executable, [*command, *map(located, options)])


def _read_labelled(given: argparse.Namespace) -> Labelled:
    from onebit.readers.files import is_sparse
    from onebit.readers.labelled import read_labelled
    from onebit.readers.reading import Reading
    from onebit.readers.sparse_labelled import SparseFile, read_sparse_labelled

    reading = Reading(
        label=given.label,
        ignore=tuple(given.ignore),
        categorical=tuple(given.categorical),
        keep=tuple(given.keep),
        header=given.header,
        decimal=given.decimal,
        group=given.group,
        first_index=given.first_index,
        width=given.width,
    )
    if given.test_labels and not given.test:
        raise InputError("--test-labels is only for --test.")
    if is_sparse(given.table):
        test = SparseFile(given.test, given.test_labels) if given.test else None
        return read_sparse_labelled(SparseFile(given.table, given.labels), test, reading)
    for name in ("labels", "test_labels", "first_index", "width"):
        if getattr(given, name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is only for sparse data, and {given.table} is no "
                "LIBSVM file or sparse archive. --label names a table's column of classes."
            )
    return read_labelled([given.table], [given.test] if given.test else [], reading)


def _fit(given: argparse.Namespace) -> None:
    from onebit.classifier.holdout import Holdout
    from onebit.classifier.own_files import check_replaceable
    from onebit.classifier.summary import describe, doubtful_csv, progress, summarise
    from onebit.common.atomic import atomic
    from onebit.common.sizes import Budget
    from onebit.common.threads import one_blas_thread

    bits = int(given.bits) if given.bits.isdigit() else given.bits
    budget = Budget(bits, given.nonzeros, given.max_bytes, max_operations=given.max_operations)
    files = (given.table, given.test, given.labels, given.test_labels)
    inputs = [path.resolve() for path in files if path]
    if given.output.resolve() in inputs or given.output.suffix != ".npz":
        raise InputError(f"-o {given.output} must end in .npz, and not be one of the data files.")
    if given.folds and given.test:
        raise InputError("Give --folds or --test, since each says which rows to hold out.")
    check_replaceable(given.output, "model")
    if given.doubtful:
        if given.doubtful.resolve() in inputs or given.doubtful.suffix.lower() != ".csv":
            raise InputError(
                f"--doubtful {given.doubtful} must end in .csv, and not be one of the data files."
            )
        check_replaceable(given.doubtful, "list of doubtful rows")
    table = _read_labelled(given)
    class_weight = "balanced" if given.balanced else None
    holdout = Holdout(table, budget, class_weight, progress(), given.folds)
    with one_blas_thread():
        fitted, fit, assessment = holdout.fit_and_assess()
        fitted.model.save(given.output)
        check = fit.check_labels(fitted.trainer)
    if given.doubtful:
        with atomic(given.doubtful) as scratch:
            scratch.write_bytes(doubtful_csv(table, check).encode())
    summary = summarise(table, fitted.model, fit, assessment, check, given.output)
    _print(json.dumps(summary, ensure_ascii=False) + "\n" if given.json else describe(summary))


def _classify(given: argparse.Namespace) -> None:
    from onebit.classifier.answers import classify_file
    from onebit.readers.reading import Reading

    reading = Reading(header=given.header, decimal=given.decimal, first_index=given.first_index)
    answers, notes = classify_file(given.model, given.table, reading, given.probabilities)
    for note in notes:
        print(f"onebit: {note}", file=sys.stderr)
    _print(answers)


def _export(given: argparse.Namespace) -> None:
    from onebit.classifier.export.files import export_floats, export_integers
    from onebit.readers.reading import Reading

    if given.integer:
        reading = Reading(header=given.header, decimal=given.decimal, first_index=given.first_index)
        _print(export_integers(given.model, given.output, given.data, reading))
    elif given.data:
        raise InputError("--data is only for --integer.")
    else:
        _print(export_floats(given.model, given.output))


def _clean(given: argparse.Namespace) -> None:
    from onebit.cache.cleaning import clean

    _print(clean(given.directory, given.dry_run))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="onebit", description="Sparse and one-bit classifiers (arXiv 2402.10474)."
    )
    parser.add_argument("--version", action="version", version=f"onebit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's options")

    def command(function: Any, about: str) -> Any:
        added = commands.add_parser(function.__name__[1:], help=about, description=about)
        added.set_defaults(command=function)
        return added.add_argument

    fit = command(_fit, "train a small classifier of a table, and say how good it is")
    fit("table", type=Path, help=_TABLE)
    fit("--label", metavar="COLUMN", help="the column of classes; an .npz has y instead")
    fit("-o", "--output", type=Path, required=True, metavar="MODEL.npz")
    fit("--test", type=Path, metavar="FILE", help="measure the error on these rows")
    fit("--folds", type=int, choices=range(1, 6), help="or on so many fifths, at a fit each")
    fit("--labels", type=Path, metavar="FILE", help="a sparse archive's: .npy, text or a table")
    fit("--test-labels", type=Path, metavar="FILE", help="the same, for --test")
    fit("--width", type=int, metavar="N", help="a LIBSVM file's number of features")
    fit("--group", metavar="COLUMN", help="hold out a person's or a recording's rows together")
    fit("--doubtful", type=Path, metavar="FILE.csv", help="list the rows whose labels seem wrong")
    fit("--bits", default="auto", choices=["auto", "1", "ternary", "2", "4", "8", "32"])
    fit("--max-bytes", type=int, metavar="N", help="give the most accurate model that fits")
    fit("--max-operations", type=int, metavar="N", help="the most work that a prediction may take")
    fit("--nonzeros", type=int, metavar="N", help="the most non-zero weights")
    fit("--balanced", action="store_true", help="count every class equally, however rare")
    for name, about in {
        "--ignore": "leave these columns out",
        "--categorical": "read these columns as categories",
        "--keep": "use these columns, though they look like ids or free text",
    }.items():
        fit(name, nargs="+", action="extend", default=[], metavar="COLUMN", help=about)
    fit("--json", action="store_true", help="print the summary as one JSON object")

    classify = command(_classify, "print a model's label for each row of a table")
    classify("model", type=Path, help="an exported .npz model")
    classify("table", type=Path, help=f"{_TABLE}; or idx images")
    classify("--probabilities", action="store_true", help="print CSV, with each class's chance")

    export = command(_export, "write a model as a C header or an ONNX file")
    export("model", type=Path, help="an exported .npz model")
    export("output", type=Path, help="NAME.h or NAME.onnx")
    export("--integer", action="store_true", help="C with 16-bit inputs, and no floats")
    export("--data", type=Path, metavar="TABLE", help="compare its answers on these rows")

    for option in (fit, classify, export):
        option("--no-header", dest="header", action="store_false", help="columns are named 0, 1, …")
        option("--decimal", choices=["point", "comma"], help="the decimal mark, if it is in doubt")
        option("--first-index", type=int, choices=[0, 1], help="of a LIBSVM file's features")

    clean = command(_clean, "remove cached files that no study uses")
    clean("-n", "--dry-run", action="store_true", help="only list them")
    clean("-d", "--directory", type=Path, default=Path(), help="the folder that holds results/")
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        _run(sys.argv[2:])
    given = _parser().parse_args()
    try:
        given.command(given)
    except BrokenPipeError:
        pass  # whoever reads has seen enough
    except KeyboardInterrupt:
        print("onebit: interrupted.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    except MemoryError:
        sys.exit("onebit: there is not enough memory for this data.")
    except (OnebitError, OSError) as error:
        sys.exit(f"onebit: {error}")
