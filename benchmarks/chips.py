"""The C headers on an emulated Cortex-M0 and ATmega328P, beside their peers at equal flash.

Each ARCHIVE has X, y, X_test and y_test, and may have groups. MNIST is a folder of its four
original files. Fitted models are kept in MODELS and used again. It needs the compilers and
simavr that docs/microcontrollers.md names, and writes benchmarks/results/chips.csv.

uv run --group peers python benchmarks/chips.py MODELS ARCHIVE ... [--mnist MNIST]
"""

import argparse
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
import pandas as pd

import chip_peers
from emulators import ANSWER, SCORES, link_for_m0, on_avr, on_m0
from onebit.classifier import CompactClassifier, IntegerModel, load
from onebit.classifier.export.c_header import c_header, integer_header
from onebit.classifier.model import Model
from onebit.classifier.operations import operations
from onebit.readers.idx import part_files, read_array

RESULTS = Path(__file__).parent / "results"
BUDGETS = {
    "default": {},
    "1000 bytes": {"max_bytes": 1000},
    "1000 bytes, 5000 operations": {"max_bytes": 1000, "max_operations": 5000},
}
COUNTED_ROWS = 5
# An emulator is slow, so costly models run on only as many test rows as take this much work.
MOST_OPERATIONS = 2 * 10**7
MOST_COUNTED_OPERATIONS = 200_000  # in floats, which take many more instructions

Data = dict[str, np.ndarray]
Row = dict[str, Any]


def fitted(path: Path, data: Data, options: dict[str, int]) -> Model:
    if not path.exists():
        estimator = CompactClassifier(**options)
        estimator.fit(data["X"], data["y"], groups=data.get("groups")).save(path)
    return load(path)


def with_floats(model: Model, data: Data, folder: Path) -> Row:
    (folder / "m.h").write_text(c_header(model, "m"))
    X = data["X_test"][:COUNTED_ROWS]
    counted = min(COUNTED_ROWS, MOST_COUNTED_OPERATIONS // operations(model))
    run = on_m0(folder, ANSWER, X.astype(model.input_type), counted=counted)
    assert np.array_equal(model.classes_[run.outputs[:, 0]], model.predict(X))
    error = np.mean(model.predict(data["X_test"]) != data["y_test"])
    most = max(run.work, default=None)
    return {"method": "float", "error": error, "flash": run.flash, "instructions": most}


def with_integers(model: Model, data: Data, folder: Path) -> Row:
    """Python gives the error on all the test rows, and the chips must give Python's answers."""
    integer = IntegerModel(model)
    (folder / "m.h").write_text(integer_header(integer, "m"))
    Q = integer.quantise(data["X_test"])
    scores = integer.scores(Q)
    answers = model.classes_[scores.argmax(axis=1)]

    emulated = Q[: MOST_OPERATIONS // operations(model)]
    m0 = on_m0(folder, ANSWER, emulated, counted=COUNTED_ROWS)
    assert np.array_equal(m0.outputs[:, 0], scores[: len(emulated)].argmax(axis=1))
    avr = on_avr(folder, SCORES, Q[:COUNTED_ROWS], scores.shape[1])
    assert np.array_equal(avr.outputs, scores[:COUNTED_ROWS])
    return {
        "method": "integer",
        "error": np.mean(answers != data["y_test"]),
        "flash": m0.flash,
        "instructions": m0.work.max(),
        "changed_answers": np.sum(answers != model.predict(data["X_test"])),
        "test_rows": len(Q),
        "emulated_rows": len(emulated),
        "avr_flash": avr.flash,
        "avr_ram": avr.ram,
        "avr_cycles": avr.work.max(),
    }


def peers(data: Data, limit: int, folder: Path) -> Iterator[Row]:
    """Their errors are those of the emulated chip, on all the test rows."""

    def flash(header: str) -> int:
        (folder / "m.h").write_text(header)
        return link_for_m0(folder, ANSWER, np.int16)

    classes, y = np.unique(data["y"], return_inverse=True)
    Q = chip_peers.standardised(data["X"], data["X"])
    Q_test = chip_peers.standardised(data["X_test"], data["X"])
    for method, peer in {"int8 network": chip_peers.network, "trees": chip_peers.trees}.items():
        found = peer(Q, y, limit, flash)
        if not found:
            continue
        header, description = found
        (folder / "m.h").write_text(header)
        run = on_m0(folder, ANSWER, Q_test, counted=COUNTED_ROWS)
        yield {
            "method": method,
            "model": description,
            "error": np.mean(classes[run.outputs[:, 0]] != data["y_test"]),
            "flash": run.flash,
            "instructions": run.work.max(),
        }


def ours(model: Model, data: Data, folder: Path) -> list[Row]:
    description = f"bits {model.bits}, {model.hidden} random features"
    size = {"model": description, "bytes": model.nbytes_, "operations": operations(model)}
    return [size | measure(model, data, folder) for measure in (with_floats, with_integers)]


def mnist(folder: Path) -> Data:
    data = {}
    for part, suffix in (("train", ""), ("test", "_test")):
        images, labels = map(read_array, part_files(folder, part))
        data[f"X{suffix}"] = images.reshape(len(images), -1)
        data[f"y{suffix}"] = labels
    return data


def rows_of(given: argparse.Namespace, folder: Path) -> Iterator[Row]:
    for archive in given.archives:
        data = dict(np.load(archive))
        for budget, options in BUDGETS.items():
            model = fitted(given.models / f"{archive.stem}, {budget}.npz", data, options)
            rows = ours(model, data, folder)
            if "max_operations" not in options:
                rows += peers(data, rows[-1]["flash"], folder)
            for row in rows:
                yield {"data": archive.stem, "budget": budget} | row
    if given.mnist:
        data = mnist(given.mnist)
        model = fitted(given.models / "mnist.npz", data, {"max_bytes": 2500})
        for row in ours(model, data, folder):
            yield {"data": "mnist", "budget": "2500 bytes"} | row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("archives", type=Path, nargs="*")
    parser.add_argument("--mnist", type=Path)
    given = parser.parse_args()
    given.models.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")  # importing emlearn makes harmless underflow an error
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows_of(given, Path(scratch)):
            rows.append(row)
            table = pd.DataFrame(rows).convert_dtypes()
            table.to_csv(RESULTS / "chips.csv", index=False, float_format="%.4g")
    print(table.to_string())
