import json
from dataclasses import asdict
from pathlib import Path

from onebit.datasets.own import own_trial
from onebit.datasets.parameters import OwnData
from onebit.pipeline.datasets import write_dataset
from onebit.pipeline.job import script
from onebit.pipeline.settings import Block
from onebit.readers.labelled import read_labelled


@script
def main(files: list[Path], dataset: str, block: Block[OwnData]) -> None:
    data = block.data
    table = read_labelled(*data.parts(files), data.reading, data.classes)
    write_dataset(
        dataset,
        block,
        (own_trial(table, data, block.seed, trial) for trial in block.trials),
        classes=table.classes,
        features=table.columns.names,
        levels=[json.dumps(table.columns.levels)],
        labels=table.labels,
        row_numbers=table.numbers,
        training_rows=table.given,
        notes=[json.dumps([asdict(note) for note in table.notes])],
    )
