"""One job as a worker runs it: calls the stage's `main`, keeps the log, and explains a failure."""

import importlib
import inspect
import io
import logging
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from onebit.cache.keys import Cost, file_digest, stamp_of
from onebit.cache.logs import FAILURE, ListedFile, first_line
from onebit.errors import OnebitError
from onebit.runner.usage import Meter

# Threaded BLAS rounds differently with each thread count, so a job's threads go to its classes.
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "RAYON")}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"

# How the words of a shell command become an argument of each type.
_READERS: dict[object, Callable[[list[str]], object]] = {
    Path: lambda words: Path(*words),
    Path | None: lambda words: Path(*words) if words else None,
    list[Path]: lambda words: [Path(word) for word in words],
    int: lambda words: int(words[0]),
}


@dataclass(frozen=True)
class Task:
    """`arguments` are from the rule's command. `code` and `data` have the digests in the key."""

    stage: str
    rule: str
    key: str
    settings: object
    arguments: dict[str, list[str]]
    outputs: list[str]
    code: Mapping[Path, str]
    data: Mapping[Path, str]
    cost: Cost
    listing: list[ListedFile]

    def run(self) -> None:
        """A failure ends the process, so that nothing it left behind can reach another job."""
        meter = Meter()
        with Path(*self.arguments["log"]).open("w", encoding="utf-8", buffering=1) as log:
            print(first_line(self.rule, self.key, self.outputs), file=log)
            try:
                with _logging_to(log), self._as_planned():
                    main = importlib.import_module(f"onebit.stages.{self.stage}").main
                    main(self.settings, **self._arguments_for(main))
            except Exception as error:
                message = f"{FAILURE}{self.outputs[0]}:\n{_cause(error)}"
                print(message, file=log)
                sys.exit(message)
            print(meter.read().line(), file=log)

    def _arguments_for(self, main: Callable[..., None]) -> dict[str, object]:
        _, *parameters = inspect.signature(main).parameters.values()
        given: dict[str, object] = {}
        for each in parameters:
            if each.annotation == list[ListedFile]:
                given[each.name] = self.listing
            elif each.name in self.arguments:
                given[each.name] = _READERS[each.annotation](self.arguments[each.name])
        return given

    @contextmanager
    def _as_planned(self) -> Iterator[None]:
        """A result made from other code or data than its key says would stay stale for good."""
        stamps = _stamps(self.data)
        for path, digest in {**self.code, **self.data}.items():
            if not path.exists() or file_digest(path) != digest:
                raise _changed(path)
        yield
        for path, stamp in _stamps(self.data).items():
            if stamp != stamps[path]:
                for output in self.outputs:
                    Path(output).unlink(missing_ok=True)
                raise _changed(path)


def _stamps(files: Mapping[Path, str]) -> dict[Path, str | None]:
    return {path: stamp_of(path) if path.exists() else None for path in files}


def _changed(path: Path) -> OnebitError:
    return OnebitError(f"{path} changed after this run was planned. Start it again.")


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job."
    return str(error) if isinstance(error, OnebitError) else traceback.format_exc()


@contextmanager
def _logging_to(log: TextIO) -> Iterator[None]:
    """Python shows a warning only once, unless its filters are set anew."""
    logging.basicConfig(stream=log, format="%(asctime)s %(message)s", force=True)
    logging.getLogger("onebit").setLevel(logging.INFO)
    with warnings.catch_warnings():
        logging.captureWarnings(True)
        try:
            yield
        finally:
            logging.captureWarnings(False)


def pickled(value: object) -> bytes:
    """For any supported Python. Each version pickles a path under a module of its own."""
    stream = io.BytesIO()
    _Pickler(stream, protocol=5).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (_path, (str(value),)) if isinstance(value, Path) else NotImplemented


def _path(text: str) -> Path:
    return Path(text)
