from pathlib import Path

from onebit.datasets.mnist import mnist_trials
from onebit.datasets.parameters import Mnist
from onebit.pipeline.datasets import write_dataset
from onebit.pipeline.job import script
from onebit.pipeline.settings import Block
from onebit.pipeline.storage import read_npz


@script
def main(originals: list[str], subset: Path, dataset: str, block: Block[Mnist]) -> None:
    images = read_npz(originals[0] if originals else subset)
    trials = mnist_trials(images, block.data, block.seed, block.trials)
    write_dataset(dataset, block, trials, classes=list(map(str, block.data.digits)))
