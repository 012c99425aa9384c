import numpy as np

from onebit.datasets.mixture import mixture_trial
from onebit.datasets.parameters import Mixture
from onebit.pipeline.datasets import write_dataset
from onebit.pipeline.job import script
from onebit.pipeline.settings import Block


@script
def main(dataset: str, block: Block[Mixture]) -> None:
    trials = (mixture_trial(block.data, block.seed, trial) for trial in block.trials)
    write_dataset(dataset, block, trials, classes=np.arange(block.data.k).astype(str))
