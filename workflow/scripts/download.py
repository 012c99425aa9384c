from pathlib import Path

from onebit.common.atomic import write_npz
from onebit.pipeline.job import script
from onebit.readers.originals import read_originals


@script
def main(originals: str, folder: Path, mirrors: list[str]) -> None:
    write_npz(originals, read_originals(folder, mirrors))
