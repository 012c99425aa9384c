from pathlib import Path

from onebit.datasets.own import own_trial
from onebit.datasets.parameters import OwnData
from onebit.pipeline.datasets import write_dataset
from onebit.pipeline.job import script
from onebit.pipeline.settings import Block
from onebit.readers.labelled import read_labelled


@script
def main(files: list[Path], dataset: str, block: Block[OwnData]) -> None:
    read = read_labelled(block.data, *block.data.parts(files))
    trials = (
        own_trial(read.X, read.labels, read.given, read.classes, block.data, block.seed, trial)
        for trial in block.trials
    )
    write_dataset(dataset, block, trials, classes=read.classes, features=read.features)
