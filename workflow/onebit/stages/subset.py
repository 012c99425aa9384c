"""The paper's cut of MNIST, as committed in data/mnist_subset.npz."""

import numpy as np

from onebit.atomic import write_npz
from onebit.datasets.mnist import cut


def run(output: str, *, originals: str) -> None:
    with np.load(originals) as archive:
        write_npz(output, cut(dict(archive), digits=range(5), per_class=100))
