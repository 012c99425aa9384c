"""What `onebit export` writes, and what it then says. Each export imports only what it needs."""

from pathlib import Path
from typing import Any

from onebit.classifier.model import Model, load
from onebit.classifier.own_files import check_replaceable
from onebit.common.atomic import atomic
from onebit.errors import InputError
from onebit.features.encoding import refuse_gaps
from onebit.readers.reading import Reading


def export_floats(model_path: Path, output: Path) -> str:
    model = load(model_path)
    if output.suffix == ".h":
        from onebit.classifier.export.c_header import c_header

        check_replaceable(output, "C header")
        content = c_header(model, output.stem).encode()
    elif output.suffix == ".onnx":
        from onebit.classifier.export.onnx_file import onnx_file

        check_replaceable(output, "ONNX file")
        content = onnx_file(model)
    else:
        raise InputError(f"{output} must end in .h, for C, or in .onnx.")
    report = _write(output, content)
    if model.input_type == "float64":
        report += "It takes 64-bit floats, since 32 bits cannot tell this model's inputs apart.\n"
    return report


def export_integers(model_path: Path, output: Path, data: Path | None, reading: Reading) -> str:
    """Its answers are compared with the model's on the rows of `data`, or else on random ones."""
    from onebit.classifier.export.agreement import Agreement, random_rows
    from onebit.classifier.export.c_header import integer_header
    from onebit.classifier.export.integer_model import IntegerModel

    model = load(model_path)
    if output.suffix != ".h":
        raise InputError(f"--integer writes C, so {output} must end in .h.")
    check_replaceable(output, "C header")
    if data:
        X = _features(model, data, reading)
        integer = IntegerModel(model, X)
        agreement = Agreement.on(integer, X).describe(f"rows of {data}")
    else:
        integer = IntegerModel(model)
        rows = "random rows within the training ranges; --data TABLE compares them on yours"
        agreement = Agreement.on(integer, random_rows(integer)).describe(rows)

    report = _write(output, integer_header(integer, output.stem).encode())
    converted = integer.inputs.converted
    if converted and model.takes_sparse_rows:
        report += f"Convert the values to integers: divide them by {integer.steps[0]}, and round.\n"
    elif converted:
        report += (
            f"Convert {converted:,} of the {model.feature_count:,} features to integers, "
            "by the offsets and steps that the header lists.\n"
        )
    else:
        report += "Pass the features as they are.\n"
    if "ranges" not in model.arrays:
        report += (
            f"The model stores no ranges, so they are those of {data}. "
            "Its rows must span the values that the chip will see.\n"
        )
    return report + agreement


def _features(model: Model, path: Path, reading: Reading) -> Any:
    from onebit.classifier.answers import read_for

    rows = read_for(model, path, reading)
    if rows.columns.is_sparse:
        return model.encode(rows.columns.X)
    table = rows.columns[~rows.blank]
    if not len(table.X):
        raise InputError(f"{path} has no rows.")
    if model.encoding.fill is None:
        refuse_gaps(table.X, table.names)
    return model.encoding.encode(table)


def _write(path: Path, content: bytes) -> str:
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return f"Wrote {path}, {len(content):,} bytes.\n"
