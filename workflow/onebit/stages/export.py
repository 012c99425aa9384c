"""Writes one chosen model as a plain archive."""

from onebit import storage
from onebit.atomic import write_npz


def run(output: str, *, selection: str, model: str) -> None:
    with storage.read(selection) as file:
        write_npz(output, file.group(f"models/{model}").arrays())
