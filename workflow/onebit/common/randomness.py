"""One generator for each source of chance, so that changing one setting disturbs no other."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    MEANS = 0
    NOISE = 1
    CORRUPTION = 2
    SPLIT = 3
    SUBSAMPLE = 4
    FOLDS = 5
    TEST_SET = 6
    CLASSES = 7
    RANDOM_FEATURES = 8
    BASIS = 9


def generator(seed: int, trial: int, stream: Stream) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(trial, stream)))
