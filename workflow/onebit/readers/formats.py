"""A file's format and compression, from its name in any case."""

from pathlib import Path
from typing import Literal

from onebit.errors import InputError

Format = Literal["text", "parquet", "xlsx", "npy", "npz", "idx", "libsvm"]

_FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".pqt": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".npy": "npy",
    ".npz": "npz",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
}
# Arrow's name for each.
_CODECS = {
    ".gz": "gzip",
    ".gzip": "gzip",
    ".bz2": "bz2",
    ".lz4": "lz4",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".br": "brotli",
    ".brotli": "brotli",
    ".snappy": "snappy",
}
_UNREAD = {
    ".7z",
    ".arff",
    ".dta",
    ".feather",
    ".h5",
    ".hdf5",
    ".json",
    ".jsonl",
    ".mat",
    ".numbers",
    ".ods",
    ".pickle",
    ".pkl",
    ".pt",
    ".rdata",
    ".rds",
    ".sav",
    ".tar",
    ".tgz",
    ".xls",
    ".xlsb",
    ".xz",
    ".zip",
}


def compression(path: Path) -> str | None:
    return _CODECS.get(path.suffix.lower())


def file_format(path: Path) -> Format:
    """Any name that says nothing else is that of a text file."""
    codec = compression(path)
    name = Path(path.name.lower())
    if codec:
        name = name.with_suffix("")
    if name.suffix in _UNREAD:
        raise InputError(
            f"{path}: {name.suffix} files are not read. Save it as CSV, xlsx or Parquet."
        )
    if name.name.endswith("-ubyte"):
        return "idx"
    found = _FORMATS.get(name.suffix, "text")
    # In a name such as t.parquet.gzip, the codec is that of the pages inside.
    if codec and found not in ("text", "libsvm", "parquet"):
        raise InputError(f"{path}: compressed {name.suffix} files are not read. Unpack it first.")
    return found
