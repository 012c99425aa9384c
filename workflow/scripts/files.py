from pathlib import Path

from onebit.pipeline.folder import record_success
from onebit.pipeline.job import script


@script
def main(csv: str, rows: list[tuple[str, ...]]) -> None:
    record_success(Path(csv).parents[1], rows, [csv, *(row[-1] for row in rows)])
