"""Tells the files that onebit wrote from all others, which it never replaces."""

from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from onebit.errors import InputError

HEADER_START = "/* A classifier made by onebit"
# An ONNX file starts with its version, in two bytes, and then its producer's name.
_ONNX_PRODUCER = b"\x12\x06onebit"
_DOUBTFUL_HEADER = b"row,label,predicted,doubt\n"
_MODEL_MEMBERS = {"format_version.npy", "kind.npy", "classes.npy", "bias.npy"}


def check_replaceable(path: Path, kind: str) -> None:
    """`kind` is "model", "C header", "ONNX file" or "list of doubtful rows"."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and path.stat().st_size and not _IS_OURS[kind](path):
        raise InputError(
            f"{path} exists, and is no {kind} that onebit wrote. Choose another name, or delete it."
        )


def _is_model(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return set(archive.namelist()) >= _MODEL_MEMBERS
    except BadZipFile:
        return False


def _is_header(path: Path) -> bool:
    return _start(path).startswith(HEADER_START.encode())


def _is_onnx(path: Path) -> bool:
    return _start(path)[2:].startswith(_ONNX_PRODUCER)


def _is_doubtful_list(path: Path) -> bool:
    return _start(path).startswith(_DOUBTFUL_HEADER)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


_IS_OURS: dict[str, Callable[[Path], bool]] = {
    "model": _is_model,
    "C header": _is_header,
    "ONNX file": _is_onnx,
    "list of doubtful rows": _is_doubtful_list,
}
